"""Fingerprints: hashes of all that decides a result, which are the same wherever the files lie."""

import hashlib
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from marketmood.core.files import file_digest
from marketmood.core.registry import Choice
from marketmood.core.sources import PACKAGE, code_digest, dependencies, imported_names
from marketmood.core.targets import Target, target_file

# Upgrading one of these cannot change a result.
_PLUMBING = {PACKAGE.name, "click", "filelock", "platformdirs", "pydantic", "threadpoolctl", "tqdm", "yaml"}


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def content_digest(path: Path) -> str | None:
    """Of what a Python file does, of another file's bytes, or of a folder's list of names."""
    if path.is_dir():
        return fingerprint(sorted(one.name for one in path.iterdir() if one.name != "__pycache__"))
    if not path.is_file():
        return None
    return code_digest(path) if path.suffix == ".py" else file_digest(path)


@dataclass
class Found:
    """The code and the user's files among a task's settings."""

    targets: list[str] = field(default_factory=list)
    files: set[Path] = field(default_factory=set)


class Hasher:
    """Reads each file once, so that all tasks of a plan see the same code and data."""

    def __init__(self, environment: str | None) -> None:
        """`environment` identifies the conda environment that jobs run in, if they do."""
        self.environment = environment
        self.content = cache(content_digest)
        self.raw = cache(file_digest)
        self.code = cache(self._code)
        self.sources = cache(self._sources)

    def described(self, value: Any, found: Found) -> Any:
        """Plain data for a setting, with a digest in place of each file's path."""
        if isinstance(value, Target):
            found.targets.append(value.name)
            return value.name.rpartition(":")[2]
        if isinstance(value, Choice):
            listed = {
                key: one for key, one in vars(value.listing).items() if key not in ("target", "light_options")
            }
            # A plug-in may write to a path among its options, so what it reads is noted when it runs.
            options = value.options if value.use else value.options.model_dump(mode="json")
            parts = {"class": Target(value.listing.target), **listed, "options": options}
            return self.described(parts, found)
        if isinstance(value, Path) and value.exists():
            files = sorted(filter(Path.is_file, value.rglob("*"))) if value.is_dir() else [value]
            found.files.update(files)
            return fingerprint(list(map(self.content, files)))
        if isinstance(value, BaseModel | Mapping):
            return {str(key): self.described(one, found) for key, one in dict(value).items()}
        if isinstance(value, list | tuple):
            return [self.described(one, found) for one in value]
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        return to_jsonable_python(value, serialize_unknown=True)

    def _sources(self, targets: tuple[str, ...], catalogs: bool) -> frozenset[Path]:
        files = frozenset[Path]().union(*(dependencies(target_file(target), catalogs) for target in targets))
        # A template or a file of weights that bears a module's name is part of its source.
        ours = (file for file in files if file.is_relative_to(PACKAGE))
        return files.union(
            filter(Path.is_file, (f.with_suffix(end) for f in ours for end in (".html", ".zip")))
        )

    def _code(self, targets: tuple[str, ...], catalogs: bool = False) -> str:
        """The fingerprint of the source files that the targets import, and of the packages that those do."""
        files = self.sources(targets, catalogs)
        theirs = [file for file in files if not file.is_relative_to(PACKAGE)]
        local = {name for file in theirs for name in (file.stem, file.parent.name)}
        outside = {name.partition(".")[0] for name in imports_of(files)} - sys.stdlib_module_names
        versions = self.environment or {name: _version(name) for name in outside - _PLUMBING - local}
        return fingerprint(sorted(str(self.content(file)) for file in files), versions)


@cache
def imports_of(files: frozenset[Path]) -> list[str]:
    return sorted({name for file in files if file.suffix == ".py" for name in imported_names(file)})


@cache
def _version(module: str) -> str:
    try:
        return version(module)
    except PackageNotFoundError:
        # Slow, and needed only where a package is installed under another name than it is imported by.
        return " ".join(map(version, _distributions().get(module, [])))


_distributions = cache(packages_distributions)
