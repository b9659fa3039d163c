"""A model file opens as it was saved, or is refused with a message."""

import json
import os
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import marketmood as mm
from marketmood.core.archive import Archive, archive_bytes, write_archive
from marketmood.regimes import estimators

FORMAT_1 = sorted((Path(__file__).parents[1] / "stored" / "format-1").glob("*.zip"))
PRICES = 100 + np.sin(np.arange(60))
LABELS = np.digitize(PRICES, [99.5, 100.5])
ESTIMATORS = {
    "pipeline": make_pipeline(StandardScaler(), LogisticRegression()),
    "forest": RandomForestClassifier(3),
    "boosting": GradientBoostingClassifier(n_estimators=2),
    "histogram boosting": HistGradientBoostingClassifier(max_iter=2),
    "mixture": GaussianMixture(3),
    "foreign": make_pipeline(FunctionTransformer(inverse_func=os.getcwd), LogisticRegression()),
}


class Learner(mm.Method):
    role = "supervised"
    kind: str

    def fit(self, sample):
        estimator = ESTIMATORS[self.kind].fit(sample.prices[:, None], sample.labels)
        return mm.Fit({"one": estimator, "several": [estimator], "weight": 0.5})

    def filter(self, parameters, prices):
        both = parameters["one"], *parameters["several"]
        return sum(parameters["weight"] * each.predict_proba(prices[:, None]) for each in both)


def alterations(contents):
    """The contents, with one member or one entry of the header missing, mistyped or misshapen."""
    header = contents["model.json"]
    for key in header:
        yield contents | {"model.json": {k: v for k, v in header.items() if k != key}}
        for value in None, "text", -1, [[]], {"a": 1}:
            if value != header[key]:
                yield contents | {"model.json": header | {key: value}}
    yield contents | {"model.json": header | {"states": header["states"] + 1}}
    for name, array in contents.items():
        if name.endswith(".npy"):
            yield {k: v for k, v in contents.items() if k != name}
            yield contents | {name: b"\x93NUMPY\x01\x00"}
            for value in array.astype(str), np.full(array.shape, np.nan):
                yield contents | {name: value}
            for value in (array[None], array.ravel()[:-1]) if name != "log_likelihood.npy" else ():
                yield contents | {name: value}
    yield contents | {"model.json": b"[" * 100_000}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("stored", FORMAT_1, ids=lambda path: path.stem)
def test_an_altered_model_is_refused(stored, version, tmp_path):
    with Archive(stored) as archive:
        contents = dict(archive)
    if version == 2:
        contents = mm.Model.from_contents(contents).contents()
    for altered in alterations(contents):
        (tmp_path / "m.zip").write_bytes(archive_bytes(altered))
        with pytest.raises(mm.InputError, match=r"m\.zip"):
            mm.load(tmp_path / "m.zip")


def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path):
    model, path = mm.fit(PRICES, "majority", labels=LABELS), tmp_path / "model.zip"
    model.save(path)
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x49]) + whole[at + 1 :])
        try:
            loaded = mm.load(path)
        except mm.InputError:
            continue
        assert loaded.contents()["model.json"] == model.contents()["model.json"]


def test_a_changed_number_is_refused(tmp_path):
    contents = mm.fit(PRICES, "majority", labels=LABELS).contents()
    write_archive(tmp_path / "m.zip", contents | {"frequencies.npy": np.array([0.2, 0.3, 0.5])})
    with pytest.raises(mm.InputError, match="checksum"):
        mm.load(tmp_path / "m.zip")


def test_paths_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    model = mm.fit(PRICES, "majority", labels=LABELS)
    model.save("~/m.zip")
    assert json.loads(ZipFile(tmp_path / "m.zip").read("model.json"))["format_version"] == 2
    assert mm.load("~/m.zip").name == "majority"
    with pytest.raises(mm.InputError, match="cannot write"):
        model.save("~/m.zip/inside.zip")


@pytest.mark.parametrize("kind", list(ESTIMATORS)[:-1])
def test_an_estimator_is_kept_whole(tmp_path, kind):
    model = mm.fit(PRICES, Learner, labels=LABELS, kind=kind)
    model.save(tmp_path / "m.zip")
    np.testing.assert_array_equal(mm.load(tmp_path / "m.zip", Learner).filter(PRICES), model.filter(PRICES))


def test_other_code_is_neither_saved_nor_loaded(tmp_path, monkeypatch):
    model = mm.fit(PRICES, Learner, labels=LABELS, kind="foreign")
    with pytest.raises(mm.InputError, match="getcwd"):
        model.save(tmp_path / "m.zip")
    with monkeypatch.context() as lenient:
        lenient.setattr(estimators, "_trusted_types", lambda raw, key: [])
        model.save(tmp_path / "m.zip")
    with pytest.raises(mm.InputError, match="getcwd"):
        mm.load(tmp_path / "m.zip", Learner)
