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
