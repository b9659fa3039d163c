import pandas as pd

from tests.workflow.harness import Project


def test_series_share_one_estimator_and_only_an_edit_to_the_model_redoes_its_simulations(tmp_path):
    path = pd.DataFrame({"mood": [0.1, -0.1] * 50})
    path.to_csv(tmp_path / "mood.csv", index=False)
    market = {"priors": {"market.agents": [50, 90]}, "fixed": {"sentiment": {"file": "mood.csv"}}}
    mine = {"prices": ["sp500"], "calibrate": {"market": market | {"simulations": 1200, "steps": 5000}}}
    project = Project(tmp_path)
    project.study["experiments"] = {"mine": mine}

    def simulations():
        return {folder for folder in project.planned() if "/training_set/" in folder}

    alone = simulations()
    mine["prices"].append("nasdaq")
    jobs = project.pending()
    assert (jobs["training_set"], jobs["estimator"], jobs["calibrate"]) == (3, 1, 2)
    assert alone and simulations() == alone
    (-path).to_csv(tmp_path / "mood.csv", index=False)
    assert not simulations() & alone
