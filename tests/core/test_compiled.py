import os
import subprocess
import sys
from runpy import run_path

import pytest

from marketmood.core import compiled
from marketmood.core.cache_folder import cache_folder

CALLER = """
from callee import inner
from marketmood.core.compiled import kernel

@kernel()
def outer():
    return inner()

print(outer(), len(outer.stats.cache_hits))
"""


def start(folder, value, cache):
    source = f"from marketmood.core.compiled import kernel\n@kernel()\ndef inner():\n    return {value}\n"
    for name, text in (("callee.py", source), ("caller.py", CALLER)):
        if not (folder / name).exists() or (folder / name).read_text() != text:
            (folder / name).write_text(text)
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.Popen(
        [sys.executable, "-B", "caller.py"], cwd=folder, env=env, stdout=subprocess.PIPE, text=True
    )


def printed(process):
    return process.communicate()[0].split()


def test_the_cache_is_shared_safely_and_sees_an_edit_to_a_callee_in_another_file(tmp_path):
    rivals = [start(tmp_path, 1, tmp_path / "cache") for _ in range(2)]
    assert [printed(process)[0] for process in rivals] == ["1", "1"]
    assert printed(start(tmp_path, 1, tmp_path / "cache")) == ["1", "1"]
    assert printed(start(tmp_path, 2, tmp_path / "cache")) == ["2", "0"]


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Gives a kernel as a new process would find it, with the cache in `tmp_path`."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "parent" / "cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))

    def halve(name="halving"):
        file = tmp_path / f"{name}.py"
        file.write_text("from marketmood.core.compiled import kernel\n@kernel()\ndef f(x): return x / 2")
        return run_path(str(file), run_name="__main__")["f"]

    return halve


def answer_and_hits(function, x):
    return function(x), len(function.stats.cache_hits)


def test_a_damaged_or_misplaced_file_is_compiled_anew(fresh, tmp_path):
    fresh()(3)
    (for_ints,) = tmp_path.rglob("*.nbc")
    fresh()(3.0)
    (file,) = set(tmp_path.rglob("*.nbc")) - {for_ints}
    whole = file.read_bytes()
    flipped = whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]
    for damaged in b"", whole[:-1], flipped, for_ints.read_bytes():
        file.write_bytes(damaged)
        assert answer_and_hits(fresh(), 3.5) == (1.75, 0)
        assert answer_and_hits(fresh(), 3.5) == (1.75, 1)


def test_kernels_run_where_no_cache_can_be_written(fresh, tmp_path):
    (tmp_path / "parent").touch()
    (tmp_path / "home").touch()
    assert [answer_and_hits(fresh(), 3) for _ in range(2)] == [(1.5, 0)] * 2


@pytest.mark.parametrize("level", [0, 1, 2], ids=["the folder", "its parent", "further up"])
def test_a_folder_that_others_can_write_is_passed_over(fresh, tmp_path, level):
    fresh()(3)
    first = cache_folder()
    opened = [first, *first.parents][level]
    opened.chmod(0o777)
    assert answer_and_hits(fresh(), 3) == (1.5, 0)
    assert cache_folder().is_relative_to(tmp_path / "home")
    opened.chmod(0o1777)
    assert (cache_folder() == first) == (level > 0)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
@pytest.mark.parametrize(("owner", "group", "mode"), [(12345, 0, 0o755), (0, 12345, 0o775)])
def test_a_parent_of_another_user_or_group_is_passed_over(fresh, tmp_path, owner, group, mode):
    first = cache_folder()
    os.chown(tmp_path / "parent", owner, group)
    (tmp_path / "parent").chmod(mode)
    assert cache_folder() != first


def test_a_link_in_place_of_the_folder_is_passed_over(fresh, tmp_path):
    first = cache_folder()
    first.rename(tmp_path / "elsewhere")
    first.symlink_to(tmp_path / "elsewhere")
    assert cache_folder().is_relative_to(tmp_path / "home")


def test_the_folders_used_longest_ago_are_deleted(fresh, monkeypatch):
    monkeypatch.setattr(compiled, "MOST_FOLDERS", 2)
    for age, name in enumerate(["used", "unused"]):
        fresh(name)(3)
        os.utime(next(cache_folder().glob(f"{name}-*")), (age, age))
    fresh("used")(3)
    fresh("new")(3)
    assert sorted(folder.name.split("-")[0] for folder in cache_folder().iterdir()) == ["new", "used"]
