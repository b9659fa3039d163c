"""Which source files and outside packages a piece of code depends on, read from its import statements."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from marketmood.core.files import file_digest

PACKAGE = Path(__file__).resolve().parents[1]


def module_file(name: str, root: Path = PACKAGE.parent) -> Path | None:
    base = root.joinpath(*name.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


@cache
def imported_names(file: Path) -> frozenset[str]:
    """Every dotted name that the file may import, wherever the statement stands."""
    names: set[str] = set()
    pending: list[ast.AST] = [ast.parse(file.read_bytes())]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = [node.module] if node.module else []
            names.update(prefix, (".".join([*prefix, alias.name]) for alias in node.names))
        elif not isinstance(node, ast.expr):
            pending.extend(ast.iter_child_nodes(node))
    return frozenset(names)


@cache
def dependencies(file: Path) -> frozenset[Path]:
    """The file and all it imports, directly or not, from this package or, for a user's file, beside it."""
    found = {file}
    pending = [file]
    while pending:
        current = pending.pop()
        folders = (
            []
            if current.is_relative_to(PACKAGE)
            else [f for f in current.parents if f.is_relative_to(file.parent)]
        )
        # Importing a module runs the packages that hold it.
        packages = set(filter(Path.is_file, (folder / "__init__.py" for folder in folders[:-1]))) - found
        found |= packages
        pending += packages
        for name in imported_names(current):
            for root in [PACKAGE.parent] if name.split(".")[0] == PACKAGE.name else folders:
                if (path := module_file(name, root)) and path not in found:
                    found.add(path)
                    pending.append(path)
    return frozenset(found)


def digest(files: Iterable[Path]) -> str:
    """A hash of the files' contents that is the same wherever they are installed."""
    return hashlib.sha256("".join(sorted(map(file_digest, files))).encode()).hexdigest()[:16]
