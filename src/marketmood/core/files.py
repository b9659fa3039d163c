"""Writing that leaves either the whole file or none of it."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL_SUFFIX = ".marketmood-partial"

# A function writes a file that is too large to hold in memory.
Content = bytes | str | Callable[[BinaryIO], object]


@contextmanager
def staged(path: Path, content: Content) -> Iterator[Path]:
    """A whole file beside `path`, under a hidden name. It is deleted unless the block renames it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(6).hex()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            if callable(content):
                content(file)
            else:
                file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: Content) -> None:
    with staged(path, content) as partial:
        partial.replace(path)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
