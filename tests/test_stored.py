"""Files stored by each released format still open, whole. Never regenerate those of a released format."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from marketmood.regimes.catalog import METHODS
from marketmood.study.export import export_runs
from marketmood.study.loading import load_study

STORED = Path(__file__).with_name("stored")
FORMATS = sorted(STORED.glob("format-*"))


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("method", METHODS)
def test_a_stored_model_gives_the_probabilities_that_it_gave(folder, method):
    expected = np.load(folder / "filtered.npz")
    model = mm.load(folder / f"{method}.zip")
    assert model.filter(expected["prices"]) == pytest.approx(expected[method], abs=1e-4)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_output_folder_gives_its_runs_and_config(folder, tmp_path):
    shutil.copytree(folder / "output", tmp_path / "output")
    assert export_runs(tmp_path / "output", "stored", tmp_path / "runs.csv", None) == 60
    assert pd.read_csv(tmp_path / "runs.csv")["price"].to_numpy() == pytest.approx(
        np.load(folder / "filtered.npz")["prices"]
    )
    assert load_study(tmp_path / "output" / "run" / "config.yaml").experiments["stored"].market.steps == 60
