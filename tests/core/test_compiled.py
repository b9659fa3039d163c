import os
import subprocess
import sys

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


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert printed(start(tmp_path, 3, tmp_path / "file" / "cache")) == ["3", "0"]
    assert not list(tmp_path.rglob("*.nbi"))
