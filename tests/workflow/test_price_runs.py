"""The jobs of a price experiment, run in this process. The smoke test takes them through Snakemake."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from marketmood.pipeline.plan_study import plan_study
from marketmood.stages.runner import run_job

import marketmood as mm
from marketmood.core.archive import read_member
from marketmood.returns.herding.simulation import simulate_herding
from marketmood.study.loading import parse_study
from tests.workflow.harness import ROOT

NETWORK = ROOT / "config" / "example-network"


class Run:
    def __init__(self, folder, shard_size=2, **experiment):
        study = parse_study(
            {"seed": 1000, "shard_size": shard_size, "experiments": {"x": experiment}}, folder
        )
        self.plan = plan_study(study, folder / f"results-{shard_size}")[0]
        for task in self.plan.tasks.values():
            task.freeze(self.plan.work)

    def make(self, output):
        if not output.exists():
            task = self.plan.tasks[output.parent.relative_to(self.plan.work).as_posix()]
            for paths in task.inputs(self.plan.work, output.stem).values():
                for path in paths:
                    self.make(path)
            assert run_job(output) == 0
        return output

    def file(self, name):
        output, member = self.plan.published[name]
        return read_member(self.make(self.plan.work / output), member)

    def table(self, name):
        return pd.read_csv(BytesIO(self.file(f"tables/{name}.csv")))


def save_prices(path: Path, steps):
    prices = simulate_herding(steps, seed=1000, alpha=0.002, influence=0.03, beta=1.0, a0=0.3).prices
    pd.Series(prices, pd.bdate_range("2001-01-01", periods=steps + 1, name="Date"), name="<script>").to_csv(
        path
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prices")
    save_prices(folder / "long.csv", 300)
    save_prices(folder / "short.csv", 30)
    return folder


EXPERIMENT = {
    "prices": "long.csv",
    "models": {"ewma": {}, "paper_arch": {"particles": 20}, "paper_arch_sn": {"particles": 20}},
    "replicates": 3,
    "horizons": [1],
    "regimes": {"states": 2, "form": "volatility"},
    "stylised_facts": {"replicates": 2, "market": {"agents": 200, "steps": 100}},
    "network": {"holders": str(NETWORK / "made-up-holders.csv"), "counts": str(NETWORK / "counts.csv")},
}


@pytest.fixture(scope="module")
def run(folder):
    return Run(folder, **EXPERIMENT)


def test_table_1_is_what_the_library_gives_with_the_networks_values(run, folder):
    network, seeds = run.table("network").iloc[0], run.table("log_likelihood_seeds").set_index("model")
    options = {
        "particles": 20,
        "agents": int(network["agents"]),
        "degree": 2 * network["edges"] / network["agents"],
    }
    prices = mm.read_prices(folder / "long.csv")
    herd, plain = (
        np.array(
            [
                mm.forecast(prices, model, seed=seed, **given)["log_density"].sum()
                for seed in seeds.loc[model, "seed"]
            ]
        )
        for model, given in {"paper_arch_sn": options, "paper_arch": {"particles": 20}}.items()
    )
    row = run.table("log_likelihood").set_index("model").loc["paper_arch_sn"]
    expected = [3, herd.mean(), herd.std(ddof=1), (herd - plain).mean() / 60]
    assert row[["seeds", "log_likelihood", "sd", "gain"]].tolist() == pytest.approx(expected)
    assert row["sd"] > 0


def test_shards_change_no_table(run, folder):
    other = Run(folder, shard_size=1, **EXPERIMENT)
    for name in ("log_likelihood", "log_likelihood_seeds", "forecast_scores"):
        assert other.file(f"tables/{name}.csv") == run.file(f"tables/{name}.csv")


def test_the_report_has_every_part_and_keeps_text_as_text(run):
    page = run.file("report.html").decode()
    parts = (
        "Table 1",
        "Figure 1",
        "Figure 3",
        "share of buyers",
        "Calibration",
        "Value at risk",
        "Always-up",
    )
    assert not [part for part in (*parts, "Walk-forward", "Sentiment market", "N = 14") if part not in page]
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert all(run.file(name) for name in run.plan.published if name.startswith("prices/"))


def test_a_series_that_no_model_can_fit_is_shown_and_stops_nothing(folder):
    run = Run(
        folder,
        prices="short.csv",
        models=["herding", "paper_arch"],
        replicates=1,
        stylised_facts=EXPERIMENT["stylised_facts"],
    )
    assert "too few prices" in run.file("report.html").decode()
    assert run.table("log_likelihood_seeds")["status"].tolist() == ["failed"] * 2


def test_a_file_edited_after_planning_is_not_recorded(tmp_path, capsys):
    save_prices(tmp_path / "p.csv", 100)
    run = Run(tmp_path, prices="p.csv", models=["ewma"])
    save_prices(tmp_path / "p.csv", 101)
    (read,) = (task for name, task in run.plan.tasks.items() if name.startswith("read_prices"))
    assert run_job(run.plan.work / read.output()) == 1
    assert "p.csv changed after this run began" in capsys.readouterr().err
    assert not (run.plan.work / read.output()).exists()
