"""Files stored by each released format still open, whole. Never regenerate those of a released format."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from marketmood.study.export import export_runs
from marketmood.study.loading import load_study

STORED = Path(__file__).with_name("stored")
FORMATS = sorted(STORED.glob("format-*"))
MODELS = sorted(STORED.glob("format-*/*.zip"))  # A format holds only the methods of its time.


@pytest.mark.parametrize("file", MODELS, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_a_stored_model_gives_the_probabilities_that_it_gave(file):
    expected = np.load(file.with_name("filtered.npz"))
    assert mm.load(file).filter(expected["prices"]) == pytest.approx(expected[file.stem], abs=1e-4)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_output_folder_gives_its_runs_and_config(folder, tmp_path):
    shutil.copytree(folder / "output", tmp_path / "output")
    assert export_runs(tmp_path / "output", "stored", tmp_path / "runs.csv", None) == 60
    assert pd.read_csv(tmp_path / "runs.csv")["price"].to_numpy() == pytest.approx(
        np.load(folder / "filtered.npz")["prices"]
    )
    assert load_study(tmp_path / "output" / "run" / "config.yaml").experiments["stored"].market.steps == 60


def test_a_stored_replicate_and_forecaster_of_format_2_give_what_they_gave():
    folder = STORED / "format-2"
    results, prices = mm.open_results(folder / "output"), np.load(folder / "filtered.npz")["prices"]
    one, scores = results.replicate("stored", 0), results.tables["scores"].set_index("mode")
    path = one.models["switching"].filter(prices).argmax(axis=1)
    assert (path == one.run.states).mean() == pytest.approx(scores.loc["causal", "accuracy"])

    outlook = mm.load_forecaster(folder / "forecaster" / "ensemble.zip").outlook(prices, horizons=(1,))[1]
    assert outlook.quantiles([0.01, 0.5]) == pytest.approx(np.load(folder / "forecaster" / "quantiles.npy"))
