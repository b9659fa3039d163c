"""A price experiment, run once through Snakemake."""

import numpy as np
import pandas as pd
import pytest
from arch.data import sp500

import marketmood as mm
from marketmood.core.archive import archive_bytes, write_archive
from marketmood.papers.herding_jobs import forecast_page
from marketmood.prices.jobs import read_prices
from marketmood.prices.sources import File
from marketmood.returns.garch.models import Ewma
from marketmood.returns.jobs import forecast
from marketmood.returns.particles.filter import PaperArch
from marketmood.returns.path.model import PathDependent
from marketmood.returns.scoring.jobs import score
from tests.workflow.harness import ROOT, Project

pytestmark = pytest.mark.filterwarnings("ignore::marketmood.DataErrorWarning")

NETWORK = ROOT / "config" / "example-network"
OWN_MODEL = """
import marketmood as mm

class Steady(mm.Forecaster):
    sd: float = 1.0

    def predict(self, parameters, returns):
        return mm.Predictive.student(0, self.sd)
"""
EXPERIMENT = {
    "prices": {"file": "long.csv", "column": "<script>", "data_errors": ["2002-02-25"]},
    "models": {
        "ewma": {},
        "paper_arch": {"particles": 20},
        "paper_arch_sn": {"particles": 20},
        "mine": {"file": "steady.py", "class": "Steady", "sd": 2},
    },
    "replicates": 3,
    "horizons": [1],
    "regimes": {"states": 2, "form": "volatility", "covariates": ["fear"]},
    "stylised_facts": {"replicates": 2, "market": {"agents": 200, "steps": 100}},
    "network": {"holders": str(NETWORK / "made-up-holders.csv"), "counts": str(NETWORK / "counts.csv")},
}


def save_prices(path, steps):
    """With one misprint, and a last price that cannot be judged."""
    prices = mm.simulate_herding(
        steps, seed=1000, alpha=0.002, influence=0.03, beta=1.0, a0=0.3
    ).prices.copy()
    prices[steps // 2] *= 100
    prices[-1] /= 7.5
    table = {"<script>": prices, "fear": np.random.default_rng(1000).normal(size=steps + 1)}
    pd.DataFrame(table, pd.bdate_range("2001-01-01", periods=steps + 1, name="Date")).to_csv(path)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("prices"))
    save_prices(project.folder / "long.csv", 300)
    (project.folder / "steady.py").write_text(OWN_MODEL)
    project.study = {"seed": 1000, "shard_size": 2, "experiments": {"x": EXPERIMENT}}
    project.run()
    return project


def table(project, name):
    return pd.read_csv(project.results / "tables" / f"{name}.csv")


def test_table_1_is_what_the_library_gives_with_the_networks_values(project):
    network, seeds = (
        table(project, "network").iloc[0],
        table(project, "log_likelihood_seeds").set_index("model"),
    )
    options = {"agents": int(network["agents"]), "degree": 2 * network["edges"] / network["agents"]}
    prices = mm.read_prices(project.folder / "long.csv", "<script>")

    def totals(model, **given):
        given |= {"particles": 20, "data_errors": "2002-02-25"}
        runs = [mm.forecast(prices, model, seed=seed, **given) for seed in seeds.loc[model, "seed"]]
        return np.array([run["log_density"].sum() for run in runs])

    herd, plain = totals("paper_arch_sn", **options), totals("paper_arch")
    row = table(project, "log_likelihood").set_index("model").loc["paper_arch_sn"]
    expected = [3, herd.mean(), herd.std(ddof=1), (herd - plain).mean() / 59]
    assert row[["seeds", "log_likelihood", "sd", "gain"]].tolist() == pytest.approx(expected)
    assert row["sd"] > 0


def test_no_table_holds_the_data_errors_and_a_users_model_gets_its_options(project):
    risk = table(project, "forecast_risk").query("level == 0.05").set_index("model")["value_at_risk"]
    assert risk["mine"] == pytest.approx(2 * 1.64485, rel=0.01)
    assert risk["ewma"] < 4
    assert table(project, "stylised_facts").query("source == 'observed' and fact == 'sd'")["value"].item() < 3


def test_the_report_has_every_part_and_keeps_text_as_text(project):
    page = (project.results / "report.html").read_text()
    parts = [
        "Table 1",
        "Figure 1",
        "Figure 3",
        "share of buyers",
        "Calibration",
        "Value at risk",
        "Always-up",
    ]
    parts += ["Walk-forward", "Sentiment market", "N = 14", "data error, at 2001-07-30", "&lt;script&gt;"]
    assert not [part for part in parts if part not in page]
    assert "<script>" not in page
    assert "fear" in (project.results / "prices/x/long/effects.csv").read_text()


def test_shards_change_no_table(tmp_path):
    save_prices(tmp_path / "long.csv", 300)
    source = File(file=tmp_path / "long.csv", column="<script>", real_moves="all")
    write_archive(prices := tmp_path / "prices.zip", read_prices(source))

    def tables(*shards):
        paths = [tmp_path / f"{shard.start}-{shard.stop}.zip" for shard in shards]
        for path, shard in zip(paths, shards, strict=True):
            write_archive(path, forecast(prices, PaperArch(particles=20), [], 0.8, [1, 5], 1000, shard))
        return archive_bytes(score({"a": paths}, {"a": {"use": "paper_arch"}}, ["a"], 3))

    assert tables(range(3)) == tables(range(1), range(1, 2), range(2, 4))


def test_a_files_bars_reach_the_models(tmp_path):
    sp500.load()[:400].to_csv(tmp_path / "bars.csv")
    write_archive(tmp_path / "prices.zip", read_prices(File(file=tmp_path / "bars.csv")))
    stored = forecast(tmp_path / "prices.zip", PathDependent(), [], 0.8, [], 0, range(0))
    expected = mm.forecast(mm.read_bars(tmp_path / "bars.csv"), "path")
    assert stored["0/outcome.json"]["parameters"]["inputs"] == "close range volume"
    pd.testing.assert_frame_equal(stored["0/held_out.parquet"], expected)


def test_an_unclear_move_is_refused_with_its_file(project):
    with pytest.raises(mm.InputError, match=r"long\.csv: cannot tell .*real_moves=\['2002-02-25'\]"):
        read_prices(File(file=project.folder / "long.csv", column="<script>"))


def test_a_series_that_no_model_can_fit_is_a_failure_and_stops_nothing(tmp_path):
    save_prices(tmp_path / "short.csv", 30)
    source = File(file=tmp_path / "short.csv", column="<script>", real_moves="all")
    write_archive(tmp_path / "prices.zip", read_prices(source))
    write_archive(tmp_path / "ewma.zip", forecast(tmp_path / "prices.zip", Ewma(), [], 0.8, [1], 0, range(0)))
    scores = score({"ewma": tmp_path / "ewma.zip"}, {"ewma": {"use": "ewma"}}, ["ewma"], 1)
    write_archive(tmp_path / "scores.zip", scores)
    page = forecast_page(tmp_path / "prices.zip", tmp_path / "scores.zip", [], "short")
    assert "too few prices" in scores["failures.json"][0]["why"]
    assert b"too few prices" in page["forecast.html"]
