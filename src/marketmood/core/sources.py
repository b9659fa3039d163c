"""Which source files and outside packages a piece of code depends on, read from its import statements."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from marketmood.core.cache_folder import cache_folder
from marketmood.core.files import file_digest

PACKAGE = Path(__file__).resolve().parents[1]
_PARSER = f"{sys.version} {file_digest(Path(__file__))}".encode()


def module_file(name: str, root: Path = PACKAGE.parent) -> Path | None:
    base = root.joinpath(*name.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


def syntax_tree(source: bytes) -> ast.Module:
    """The code without its docstrings. A file that does not parse counts as one string."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([ast.Expr(ast.Constant(source))], [])
    for node in _statements(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node, False):
            del node.body[0]
    return tree


def _statements(tree: ast.AST) -> Iterator[ast.AST]:
    """Every statement that can run, at any depth."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING":
            pending += node.orelse
        else:
            pending += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))


@cache
def _summary(source: bytes) -> tuple[frozenset[str], str]:
    """A file's imports and code digest. They are kept, since parsing the package takes most of a second."""
    name = hashlib.sha256(_PARSER + source).hexdigest()
    kept = (folder := _summaries()) and folder / name
    with suppress(OSError, ValueError, TypeError):
        imports, code = json.loads(kept.read_bytes() if kept else "")
        return frozenset(imports), code

    names: set[str] = set()
    for node in _statements(tree := syntax_tree(source)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = [node.module] if node.module else []
            names.update(prefix, (".".join([*prefix, alias.name]) for alias in node.names))
    code = hashlib.sha256(ast.dump(tree).encode()).hexdigest()
    if kept:
        with suppress(OSError):
            kept.parent.mkdir(exist_ok=True)
            kept.write_text(json.dumps([sorted(names), code]))  # A file that is cut short is no JSON.
    return frozenset(names), code


@cache
def _summaries() -> Path | None:
    return (root := cache_folder()) and root / "sources"


@cache
def imported_names(file: Path) -> frozenset[str]:
    """Every dotted name that the file may import, wherever the statement stands."""
    return _summary(file.read_bytes())[0]


@cache
def _imported_files(file: Path, folders: tuple[Path, ...]) -> frozenset[Path]:
    # Importing a module runs the packages that hold it.
    found = set(filter(Path.is_file, (folder / "__init__.py" for folder in folders[:-1])))
    for name in imported_names(file):
        roots = [PACKAGE.parent] if name.split(".")[0] == PACKAGE.name else folders
        found.update(filter(None, (module_file(name, root) for root in roots)))
    return frozenset(found)


@cache
def dependencies(file: Path, catalogs: bool = True) -> frozenset[Path]:
    """The file and all it imports, directly or not, from this package or, for a user's file, beside it.

    Without `catalogs`, the package's lists of names are left out, so that a new entry changes nothing.
    """
    found, pending = {file}, [file]
    while pending:
        current = pending.pop()
        above = () if current.is_relative_to(PACKAGE) else current.parents
        for path in (
            _imported_files(current, tuple(f for f in above if f.is_relative_to(file.parent))) - found
        ):
            if catalogs or not (path.is_relative_to(PACKAGE) and path.stem in ("catalog", "__init__")):
                found.add(path)
                pending.append(path)
    return frozenset(found)


def code_digest(file: Path) -> str:
    """A hash of what the file does, which its comments, docstrings and layout do not change."""
    return _summary(file.read_bytes())[1]


def digest(files: Iterable[Path]) -> str:
    """A hash of the files' contents that is the same wherever they are installed."""
    return hashlib.sha256("".join(sorted(map(file_digest, files))).encode()).hexdigest()[:16]
