"""Loading code by name: `module:Name` in this package, or `file.py:Name` in a user's file."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any
from zlib import crc32

from marketmood.core.errors import InputError, users_error
from marketmood.core.files import file_digest
from marketmood.core.sources import PACKAGE, dependencies, module_file

_offered: dict[Path, str] = {}  # the user's files whose folders are on the path
loaded: set[str] = set()  # every target that was asked for, since no import statement shows them


@dataclass(frozen=True)
class Target:
    """A setting that names code."""

    name: str


def is_users(target: str) -> bool:
    return target.rpartition(":")[0].endswith(".py")


def target_file(target: str) -> Path:
    home = target.rpartition(":")[0]
    return Path(home) if is_users(target) else module_file(home) or Path(home)


def load_target(target: str) -> Any:
    loaded.add(target)
    home, _, name = target.rpartition(":")
    module = _run_file(Path(home)) if is_users(target) else import_module(home)
    if not hasattr(module, name):
        raise InputError(f"{home} defines nothing called '{name}'")
    return getattr(module, name)


def call_typed(function: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
    """Call with plain data, which is converted as the function's annotations say."""
    from pydantic import ConfigDict, validate_call

    return validate_call(function, config=ConfigDict(arbitrary_types_allowed=True))(**arguments)  # type: ignore[call-overload]


def _offer_neighbours(path: Path) -> None:
    """Let the file import what lies beside it, and not another method's helper of the same name."""
    for earlier in [other for other in _offered if other.parent != path.parent]:
        theirs = {str(file) for file in dependencies(earlier) if not file.is_relative_to(PACKAGE)} - {
            str(earlier)
        }
        for name, module in list(sys.modules.items()):
            if getattr(module, "__dict__", {}).get("__file__") in theirs:
                del sys.modules[name]
        sys.path.remove(_offered.pop(earlier))
    _offered[path] = str(path.parent)
    sys.path.append(_offered[path])


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    name = f"marketmood_user_{crc32(bytes(path)):x}_{file_digest(path)[:16]}"
    if name in sys.modules:
        return sys.modules[name]
    spec = spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    _offer_neighbours(path)
    try:
        # Compiled from source, because cached bytecode misses a same-length edit made within a second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)
    except Exception as error:
        del sys.modules[name]
        sys.path.remove(_offered.pop(path))
        raise users_error(error, str(path), str(path)) from None
    return module
