"""`mm.open_results` gives what was scored, from folders of every format."""

import shutil

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from tests.workflow.harness import ROOT, marketmood


def scored(results, one, method, mode, split):
    rows = results.tables["scores"].query("replicate == @one.number and method == @method and mode == @mode")
    return rows[(rows["split"] == split) & (rows["market.agents"] == one.grid["market.agents"])].squeeze()


def test_a_replicate_is_as_it_was_simulated_and_scored(reference):
    results = mm.open_results(reference.results)
    one, run = results.replicate("mine", 2), mm.simulate({"agents": 100, "steps": 120}, seed=7, replicate=2)
    pd.testing.assert_frame_equal(one.run.to_frame(), run.to_frame())
    assert list(one.models) == ["majority", "sign"]
    for method in one.models:
        row, rows = scored(results, one, method, "causal", "all"), one.probabilities[method]["causal"]
        assert np.array_equal(one.models[method].filter(one.run.prices), rows)
        assert (one.paths[method]["causal"] == run.states).mean() == pytest.approx(row["accuracy"])
        assert -np.log(rows[np.arange(120), run.states]).mean() == pytest.approx(row["log_loss"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("mien", 0), "did you mean 'mine'"),
        (("mine", 3), "replicates 0 to 2, not 3"),
        (("mine", 0, {"market.agent": 100}), "did you mean 'market.agents'"),
        (("mine", 0, {"market.agents": 5}), r"choose from \[100\]"),
    ],
)
def test_a_replicate_that_does_not_exist_is_named(reference, arguments, message):
    with pytest.raises(mm.InputError, match=message):
        mm.open_results(reference.results).replicate(*arguments)


def test_a_model_is_not_rebuilt_with_edited_code(copied):
    copied.run()
    with (copied.folder / "own.py").open("a") as source:
        source.write("SURE = 1\n")
    one = mm.open_results(copied.results).replicate("mine", 0)
    assert one.probabilities["sign"]["causal"].max() == pytest.approx(0.5 + 0.5 / 3)
    with pytest.raises(mm.InputError, match="moved or changed"):
        one.models["sign"]


def test_a_folder_of_format_1_opens_and_reruns(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "stored" / "format-1" / "sweep", tmp_path / "results")
    results = mm.open_results(folder)
    with pytest.raises(mm.InputError, match="has a grid"):
        results.replicate("stored", 1)
    one = results.replicate("stored", 1, {"market.agents": 200.0})
    for method, mode in (("paper_hmm", "hindsight"), ("net", "causal")):
        accuracy = (one.paths[method][mode] == one.run.states)[:54].mean()
        assert accuracy == pytest.approx(scored(results, one, method, mode, "train")["accuracy"])

    before = results.tables["scores"].query("method == 'paper_hmm'").reset_index(drop=True)
    (folder / "tables" / "fits.csv").write_text("mine")
    config = "experiments: {stored: {replicates: 2, market: {steps: 60}, train: 0.9, methods: [paper_hmm], "
    (tmp_path / "c.yaml").write_text(config + "grid: {market.agents: [100, 200]}}}")
    run = marketmood("run", "c.yaml", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    pd.testing.assert_frame_equal(mm.open_results(folder).tables["scores"][list(before)], before, atol=1e-4)
    assert [path.read_text() for path in folder.rglob("*.edited-*")] == ["mine"]
    assert marketmood("prune", folder).returncode == 0
    assert not (folder / "work" / "viterbi").exists()
