"""Loading code by name: `module:Name` in this package, or `file.py:Name` in a user's file."""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import Any

from marketmood.errors import InputError
from marketmood.sources import file_digest, module_file


def is_users(target: str) -> bool:
    return target.rpartition(":")[0].endswith(".py")


def target_file(target: str) -> Path:
    home = target.rpartition(":")[0]
    return Path(home) if is_users(target) else module_file(home) or Path(home)


def load_target(target: str) -> Any:
    home, _, name = target.rpartition(":")
    module = _run_file(Path(home)) if is_users(target) else import_module(home)
    if not hasattr(module, name):
        raise InputError(f"{home} defines nothing called '{name}'")
    return getattr(module, name)


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    name = f"marketmood_user_{file_digest(path)[:16]}"
    if name in sys.modules:
        return sys.modules[name]
    spec = spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    # The file may import its neighbours, as it could when run as a script.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Compiled from source, because cached bytecode misses a same-length edit made within a second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)
    except Exception as error:
        del sys.modules[name]
        lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from None
    return module
