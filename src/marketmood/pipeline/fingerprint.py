"""What a stage's result depends on besides its settings: source files and library versions."""

import hashlib
import json
import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path
from typing import Any, NamedTuple

from marketmood.core.sources import PACKAGE, dependencies, file_digest, imported_names
from marketmood.core.targets import is_users, target_file

# Upgrading one of these cannot change a result.
_PLUMBING = {PACKAGE.name, "click", "filelock", "platformdirs", "pydantic", "threadpoolctl", "tqdm", "yaml"}


class Code(NamedTuple):
    digests: dict[str, str]  # by absolute path
    versions: dict[str, str]
    imports: list[str]  # what a warm worker may load ahead of the job


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


class CodeReader:
    """Reads each file once, so that all tasks of a plan see the same code."""

    def __init__(self) -> None:
        self.digest = cache(file_digest)
        self.code = cache(self._code)

    def _code(self, targets: tuple[str, ...]) -> Code:
        named = frozenset().union(*(dependencies(target_file(target)) for target in targets))
        ours = {file for file in named if file.is_relative_to(PACKAGE)}
        theirs = named - ours
        if any(map(is_users, targets)):
            # A user's method may reach any built-in one by name, through `mm.fit`.
            ours_by_name = map(dependencies, (PACKAGE / "regimes").glob("*/[!f]*.py"))
            named = named.union(*ours_by_name)
        local = {file.stem for file in theirs} | {file.parent.name for file in theirs}
        outside = _top_names(named) - sys.stdlib_module_names - _PLUMBING - local
        # Where a user's file imports the whole package, preloading all that it could reach would be waste.
        ahead = frozenset().union(*(dependencies(target_file(t)) for t in targets if not is_users(t)))
        # A module's template, which bears its name, is part of its source.
        templates = filter(Path.is_file, (file.with_suffix(".html") for file in ours))
        return Code(
            {str(file): self.digest(file) for file in sorted(named.union(templates))},
            {name: _version(name) for name in sorted(outside)},
            sorted({name for file in ahead for name in imported_names(file)})
            + [target.partition(":")[0] for target in targets if not is_users(target)],
        )


def _top_names(files: frozenset[Path]) -> set[str]:
    return {name.partition(".")[0] for file in files for name in imported_names(file)}


@cache
def _version(module: str) -> str:
    try:
        return version(module)
    except PackageNotFoundError:
        # Slow, and needed only where a package is installed under another name than it is imported by.
        return " ".join(map(version, _distributions().get(module, [])))


_distributions = cache(packages_distributions)
