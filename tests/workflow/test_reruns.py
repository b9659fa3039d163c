"""Reruns are never stale and never wasteful."""

import os
import shutil

import pandas as pd
import pytest

from tests.workflow.harness import ROOT, heavy, marketmood


def test_a_copy_only_records_its_new_place_and_reordered_keys_do_nothing(copied):
    assert copied.run() == {"record": 1, "publish": 1}
    copied.study = {"experiments": {"mine": dict(reversed(copied.mine.items()))}, "shard_size": 2.0}
    assert copied.run() == {}


def test_an_option_reruns_its_method_alone_and_reverting_refits_nothing(copied, reference):
    copied.mine["methods"]["sign"]["lag"] = 5
    # Even when only a stable name is asked for, and Snakemake has no record of the earlier run.
    assert heavy(copied.run("--", "results/tables/scores.csv")) == {"fit": 2, "decode": 2}
    assert copied.tables()["scores.csv"] != reference.tables()["scores.csv"]

    del copied.mine["methods"]["sign"]["lag"]
    assert heavy(copied.run()) == {}
    assert copied.tables() == reference.tables()

    notes = next(copied.results.glob("work/mine/sign/fit/*")) / "notes.txt"
    notes.write_text("mine")
    assert marketmood("prune", copied.results).returncode == 0
    kept = [len(list(one.results.rglob("*.zip"))) for one in (copied, reference)]
    assert kept[0] == kept[1]
    assert notes.exists()
    assert copied.pending() == {}


def test_more_replicates_and_grid_values_keep_finished_shards(copied):
    copied.mine["replicates"] = 4
    assert heavy(copied.pending()) == {"simulate": 1, "fit": 2, "decode": 2}
    copied.mine |= {"replicates": 3, "grid": {"market.agents": [50, 100]}}
    assert heavy(copied.pending()) == {"simulate": 2, "fit": 4, "decode": 4}


@pytest.mark.parametrize("file", ["own.py", "own_helper.py"])
def test_editing_a_users_method_reruns_it_alone(copied, file):
    with (copied.folder / file).open("a") as source:
        source.write("EDITED = True\n")
    assert heavy(copied.pending()) == {"fit": 2, "decode": 2}


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("report/style.py", {}),
        ("report/page.html", {}),
        ("regimes/catalog.py", {}),
        ("regimes/scoring/states.py", {"decode": 4}),
        ("market/auction.py", {"simulate": 2, "fit": 4, "decode": 4}),
    ],
)
def test_editing_the_library_reruns_what_uses_that_file(copied, tmp_path, file, expected):
    shutil.copytree(ROOT / "src", tmp_path / "src")
    with (tmp_path / "src" / "marketmood" / file).open("a") as source:
        source.write("EDITED = True\n")
    copied.env = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
    jobs = copied.pending()
    assert heavy(jobs) == expected
    assert jobs["report"] == jobs["publish"] == 1


def test_comments_and_docstrings_rerun_nothing(copied, tmp_path):
    copied.run()
    shutil.copytree(ROOT / "src", tmp_path / "src")
    for file in [copied.folder / "own.py", *(tmp_path / "src").rglob("*.py")]:
        file.write_text("# A comment.\n\n" + file.read_text().replace('"""', '"""Reworded. ', 1))
    copied.env = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
    assert copied.pending() == {}


def test_adding_a_method_or_restyling_refits_nothing_else(copied):
    copied.mine["methods"]["oracle"] = {}
    copied.study["figures"] = {"width": 3.3, "formats": ["svg"]}
    assert heavy(copied.pending()) == {"baum_welch": 2, "viterbi": 2}


READS_FROM_ELSEWHERE = """
import pathlib, sys
HERE = pathlib.Path(__file__).parent
sys.path.append(str(HERE.parent / "lib"))
import pyarrow.parquet
from far_away import FACTOR
SURE = FACTOR * float((HERE / "sure.txt").read_text())
SURE *= pyarrow.parquet.read_table(HERE.parent / "lib" / "share.parquet")["share"][0].as_py()
"""


def test_what_a_plug_in_imports_and_opens_is_tracked(copied, reference):
    (lib := copied.folder.parent / "lib").mkdir()
    (lib / "far_away.py").write_text("FACTOR = 1\n")
    pd.DataFrame({"share": [1.0]}).to_parquet(lib / "share.parquet")
    (copied.folder / "sure.txt").write_text("0.5")
    (copied.folder / "own_helper.py").write_text(READS_FROM_ELSEWHERE)
    copied.run()
    assert copied.tables() == reference.tables()

    edits = {lib / "far_away.py": b"FACTOR = 0.5\n", copied.folder / "sure.txt": b"0.7"}
    edits[lib / "share.parquet"] = pd.DataFrame({"share": [0.5]}).to_parquet()
    for file, edit in edits.items():
        before = file.read_bytes()
        file.write_bytes(edit)
        assert heavy(copied.pending()) == {"fit": 2, "decode": 2}, file.name
        file.write_bytes(before)

    (copied.folder / "sure.txt").write_text("0.7")
    copied.run()
    assert copied.tables()["scores.csv"] != reference.tables()["scores.csv"]
    assert marketmood("prune", copied.results).returncode == 0
    (lib / "far_away.py").write_text("FACTOR = 1  # a comment\n")
    assert copied.pending() == {}


def test_a_removed_experiment_leaves_nothing_behind_but_the_users_files(copied):
    own = [copied.results / name for name in ("notes.txt", "figures/sketch.png", "figures/mine_grid.pdf")]
    for path in own:
        path.write_text("mine")
    copied.study["experiments"] = {"renamed": copied.mine | {"replicates": 1}}
    assert heavy(copied.run()) == {}

    assert not (copied.results / "figures" / "mine_grid.png").exists()
    assert [path.read_text() for path in own] == ["mine"] * 3
    scores = pd.read_csv(copied.results / "tables" / "scores.csv")
    assert set(zip(scores["experiment"], scores["replicate"], strict=True)) == {("renamed", 0)}


def test_an_edited_result_is_made_again_and_the_edit_is_kept(copied, reference):
    copied.run()
    (copied.results / "tables" / "scores.csv").write_text("mine")
    assert copied.run() == {"tables": 1, "record": 1, "publish": 1}
    (kept,) = copied.results.glob("tables/scores.edited-*.csv")
    assert kept.read_text() == "mine"
    assert copied.tables()["scores.csv"] == reference.tables()["scores.csv"]


def test_a_users_file_under_one_of_our_names_is_not_replaced(fresh):
    fresh.results.mkdir()
    (fresh.results / "report.html").write_text("mine")
    fresh.save()
    refused = marketmood("run", "study.yaml", cwd=fresh.folder)
    assert refused.returncode == 1
    assert "report.html was not written by this workflow" in refused.stderr
    assert (fresh.results / "report.html").read_text() == "mine"
