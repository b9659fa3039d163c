"""The commands and the workflow never lose the user's bytes, nor a result that has no replacement yet."""

import json
import shutil

import pytest

from marketmood import InputError
from marketmood.cli.result_folder import Series, write_results
from marketmood.core.failures import attempt
from marketmood.core.folder import replace_files


def texts(folder):
    return sorted(path.read_text() for path in folder.glob("[!.]*"))


@pytest.fixture
def series(tmp_path):
    (tmp_path / "a.csv").write_text("a")
    return Series(tmp_path / "a.csv")


def test_an_edited_file_is_kept_whether_it_is_replaced_or_dropped(series, tmp_path):
    out = write_results("forecast", series, tmp_path / "out", {"x.csv": "1", "y.csv": "1", "z.csv": "1"})
    (out / "x.csv").write_text("my x")
    (out / "y.csv").write_text("my y")
    write_results("forecast", series, out, {"x.csv": "2"})
    assert texts(out) == ["2", "my x", "my y"]
    assert (out / "x.csv").read_text() == "2"


def test_another_series_results_are_not_replaced(series, tmp_path):
    out = write_results("forecast", series, tmp_path / "out", {"x.csv": "1"})
    with pytest.raises(InputError, match=r"results of another series .*a\.csv"):
        write_results("forecast", series._replace(symbol="B"), out, {"x.csv": "2"})
    assert texts(out) == ["1"]


def test_a_folder_that_moves_with_its_file_is_still_its_own(series, tmp_path, tmp_path_factory):
    write_results("forecast", series, tmp_path / "out", {"x.csv": "1"})
    moved = shutil.copytree(tmp_path, tmp_path_factory.mktemp("moved"), dirs_exist_ok=True)
    assert texts(write_results("forecast", Series(moved / "a.csv"), moved / "out", {"x.csv": "2"})) == ["2"]


def test_a_folder_of_format_1_is_rerun_and_loses_nothing(series, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "same.csv").write_text("same")
    (out / "x.csv").write_text("perhaps edited")
    record = {"series": [str(series.path), None, None, None], "files": ["same.csv", "x.csv"]}
    (out / ".marketmood-forecast.json").write_text(json.dumps(record))
    write_results("forecast", series, out, {"same.csv": "same", "x.csv": "2"})
    assert texts(out) == ["2", "perhaps edited", "same"]


def test_no_file_changes_until_all_are_whole(tmp_path):
    def full(file):
        raise OSError("full")

    replace_files(tmp_path, tmp_path / ".receipt", 1, {"a": "old", "b": "old", "c": "old"})
    with pytest.raises(OSError, match="full"):
        replace_files(tmp_path, tmp_path / ".receipt", 2, {"a": "new", "b": full})
    assert texts(tmp_path) == ["old"] * 3
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize(
    "fault",
    [
        RuntimeError("CUDA error: unspecified launch failure"),
        RuntimeError("cuDNN error: CUDNN_STATUS_NOT_INITIALIZED"),
        EOFError("Ran out of input"),
        MemoryError(),
    ],
    ids=repr,
)
def test_a_fault_of_the_machine_is_no_failure_of_the_method(fault):
    def fit():
        raise fault

    with pytest.raises(type(fault)):
        attempt(fit)
    assert attempt(lambda: 1 / 0) == "ZeroDivisionError: division by zero"
