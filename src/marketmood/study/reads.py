"""What a job turned out to depend on: code that it loaded by name, and files that a plug-in opened.

No plan can know these in advance. So each job notes them beside its output, and the next plan gives the task
another fingerprint if one of them has changed since.
"""

import ast
import json
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from marketmood.core import targets
from marketmood.core.files import write_whole
from marketmood.core.sources import PACKAGE, imported_names, syntax_tree
from marketmood.study.fingerprint import Hasher
from marketmood.study.task import WORK, Task, changed_during_run

SUFFIX = ".reads.json"
_MODULE = "import "
# These open files without telling Python, so a plug-in that imports one is searched for file names.
_NATIVE_READERS = {"duckdb", "h5py", "lightgbm", "netCDF4", "onnxruntime", "polars", "pyarrow", "safetensors"}
_NATIVE_READERS |= {"tables", "xarray", "xgboost"}

Reads = dict[str, str | None]  # by module, or by path from the plug-in's folder: its digest, if it exists


def current(name: str, plugins: list[str], hasher: Hasher) -> str | None:
    if name.startswith(_MODULE):
        path = targets.target_file(f"{name.removeprefix(_MODULE)}:")
    else:
        path = Path(plugins[0]).parent.joinpath(name).resolve()
    return hasher.code((f"{path}:",)) if path.suffix == ".py" and path.is_file() else hasher.content(path)


def noted(folder: Path) -> Iterator[Reads]:
    """What each finished job of a task read."""
    for path in folder.glob(f"*{SUFFIX}"):
        try:
            yield dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError):  # The output is of no use without it.
            path.with_name(path.name.replace(SUFFIX, ".zip")).unlink(missing_ok=True)
            path.unlink()


@contextmanager
def noting_reads(task: Task, output: Path, out: Path) -> Iterator[None]:
    targets.loaded.clear()
    watch = _Watch()
    if task.plugins:
        sys.addaudithook(watch.hear)
    yield
    watch.on = False

    names = {
        _MODULE + target.rpartition(":")[0]
        for target in targets.loaded
        if not targets.is_users(target) and str(targets.target_file(target)) not in task.sources
    }
    if task.plugins:
        files = {path for path in watch.files(task, out) if str(path) not in task.sources}
        names |= {os.path.relpath(path, Path(task.plugins[0]).parent) for path in files}
    hasher = Hasher(task.environment)
    reads = {name: current(name, task.plugins, hasher) for name in sorted(names)}
    for others in noted(output.parent) if reads else ():
        if differing := [name for name in reads.keys() & others.keys() if reads[name] != others[name]]:
            raise changed_during_run(differing[0])
    if reads:
        write_whole(output.with_suffix(SUFFIX), json.dumps(reads, indent=1))


class _Watch:
    """Hears of each file that Python opens and each folder that it lists."""

    def __init__(self) -> None:
        self.on = True
        self._read: dict[str, object] = {}
        self._written: set[str] = set()
        self._writable: set[str] = set()
        self._modules = set(sys.modules)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.rename" and self.on:
            self._written.add(os.path.realpath(os.fsdecode(arguments[1])))
        if event not in ("open", "sqlite3.connect", "os.listdir", "os.scandir") or not self.on:
            return
        # The import system lists every folder on the path. The modules that it finds are taken apart.
        if isinstance(arguments[0], int | None) or "importlib" in sys._getframe(1).f_code.co_filename:
            return
        path = os.path.realpath(os.fsdecode(arguments[0]))
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT):
            self._written.add(path)
        elif path not in self._read:
            self._read[path] = _stamp(path)
        if event == "sqlite3.connect" or (event == "open" and arguments[2] & os.O_RDWR):
            self._writable.add(path)

    def files(self, task: Task, out: Path) -> set[Path]:
        installed = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
        system = ["/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share", "/run"]
        caches = [os.environ.get("NUMBA_CACHE_DIR"), *map(user_cache_path, ("marketmood", "matplotlib"))]
        places = [Path(one).resolve() for one in (*installed, *system, *caches, PACKAGE, out / WORK) if one]

        def is_users(path: Path) -> bool:
            packaged = {"site-packages", "dist-packages", "__pycache__"} & {*path.parts}
            return not (packaged or any(map(path.is_relative_to, places)))

        read = set()
        for name, before in self._read.items():
            if name in self._written or not is_users(Path(name)):
                continue
            if (now := _stamp(name)) == before:
                read.add(Path(name))
            elif now and name not in self._writable:  # A file that is gone was a temporary one.
                raise changed_during_run(name)
        modules = (getattr(sys.modules[name], "__dict__", {}) for name in sys.modules.keys() - self._modules)
        code = {Path(file).resolve() for module in modules if (file := module.get("__file__"))}
        code = {path for path in code if path.is_file() and is_users(path)}
        return {*read, *code, *_named_files(code, task.params)}


def _stamp(path: str) -> object:
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            return (status := Path(path).stat()).st_mtime_ns, status.st_size
    return None


def _named_files(code: set[Path], params: Mapping[str, Any]) -> Iterator[Path]:
    code = {file for file in code if file.suffix == ".py"}
    if not {name.partition(".")[0] for file in code for name in imported_names(file)} & _NATIVE_READERS:
        return
    trees = [ast.parse(repr(params)), *(syntax_tree(file.read_bytes()) for file in code)]
    texts = {n.value for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Constant)}
    names = [text for text in texts if isinstance(text, str) and text.isprintable() and 0 < len(text) < 200]
    # A path is often written in pieces, as in `HERE / "data" / "weights.parquet"`.
    folders = {above for file in code for above in file.parents[:2]}
    folders |= {folder / name for folder in folders for name in names if (folder / name).is_dir()}
    yield from ((f / name).resolve() for f in folders for name in names if (f / name).is_file())
