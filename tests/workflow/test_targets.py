"""Each published file is a target of its own."""

import re

import pandas as pd

from tests.workflow.harness import ROOT, heavy, marketmood


def test_figure_1_needs_two_jobs(fresh):
    fresh.study = {}
    assert fresh.run("--dry-run", "--", "results/figures/figure1.pdf") == {"simulate": 1, "figure": 1}


def test_paths_name_the_experiment_and_the_method_as_they_were_typed(fresh):
    text = "seed: 010\nexperiments: {no: {replicates: 1}, 1.10: {replicates: 2, methods: [lstm]}}"
    fresh.save = lambda: (fresh.folder / "study.yaml").write_text(text)
    folders = {folder.rpartition("/")[0] for folder in fresh.planned()}
    assert {"1.10/simulate", "1.10/lstm/rnn_train", "no/switching/viterbi", "no/aggregate"} <= folders


def test_a_changed_experiment_leaves_the_others_figures_untouched(copied):
    copied.study["experiments"]["other"] = {"replicates": 1, "market": {"steps": 50}, "methods": []}
    copied.study["figures"] = {"formats": ["svg"]}
    assert heavy(copied.run()) == {"simulate": 1}
    times = {path.name: path.stat().st_mtime_ns for path in (copied.results / "figures").iterdir()}
    assert times.keys() == {"mine_grid.svg", "other_run.svg"}

    copied.study["experiments"]["other"]["market"]["steps"] = 60
    assert copied.run() == {"simulate": 1, "figure": 1, "report": 1, "record": 1, "publish": 1}
    assert (copied.results / "figures" / "mine_grid.svg").stat().st_mtime_ns == times["mine_grid.svg"]
    assert (copied.results / "figures" / "other_run.svg").stat().st_mtime_ns > times["other_run.svg"]


def test_a_table_of_runs_is_made_on_request_and_then_kept_up_to_date(copied, tmp_path):
    table = copied.results / "runs" / "mine.parquet"
    assert copied.run("--", "results/runs/mine.parquet") == {"export": 1}
    assert (
        marketmood("export", "mine", tmp_path / "runs.parquet", "--results", copied.results).returncode == 0
    )
    pd.testing.assert_frame_equal(pd.read_parquet(table), pd.read_parquet(tmp_path / "runs.parquet"))

    copied.mine["replicates"] = 2
    copied.run()
    assert pd.read_parquet(table)["replicate"].max() == 1


def test_both_snakefiles_hold_the_same_rules():
    root, inner = ((ROOT / name).read_text() for name in ("Snakefile", "workflow/Snakefile"))
    assert re.sub(r"#.*\n|workflow/", "", root) == inner
