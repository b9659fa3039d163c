import pandas as pd
import pytest

from marketmood.core.files import write_whole
from marketmood.core.tables import csv_bytes


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")

    def write(file):
        file.write(b"half")
        raise OSError("full")

    with pytest.raises(OSError, match="full"):
        write_whole(tmp_path / "a", write)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_text_cannot_become_a_formula_and_numbers_stay_numbers():
    table = pd.DataFrame({"=1+1": ["@x", "a,b", None], "n": [-1.5, None, 2]})
    assert csv_bytes(table).decode() == "'=1+1,n\n'@x,-1.5\n\"a,b\",\n,2\n"
