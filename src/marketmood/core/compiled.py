"""numba compilation with a cache that is never stale, never required and safe to share between jobs.

numba's own cache misses edits to a kernel's callees in other files, stops at a damaged file, and has an index
that a failed write can leave pointing at another signature's machine code. Here there is no index. Each file
holds one signature's code, with its key and a checksum, and a file that fails either check is compiled anew.
"""

import hashlib
import os
import pickle
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from marketmood.core.cache_folder import cache_folder
from marketmood.core.files import write_whole
from marketmood.core.sources import dependencies, digest

Function = TypeVar("Function", bound=Callable[..., Any])

# One version of the package fills a few dozen folders, one for each source file with kernels.
MOST_FOLDERS = 200
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with the project's cache. Division by zero follows NumPy, so that loops vectorise."""

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(**{"error_model": "numpy", "nogil": True, **options})(function)
        dispatcher._cache = _KernelCache(function)
        return cast(Function, dispatcher)

    return compile_lazily


class _KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Named on import, so that a later edit cannot file this code under the new source.
        self._folder = _folder_name(function.__code__.co_filename)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if not (root := cache_folder()):
            return None
        key = self._key(signature, context.codegen())
        file = root / self._folder / _file_name(key)
        try:
            stored = file.read_bytes()
        except OSError:
            return None
        checksum, body = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(body).digest() != checksum:
            return None
        stored_key, code = pickle.loads(body)
        if stored_key != key:
            return None
        with suppress(OSError):
            os.utime(file.parent)  # folders in use are the last to be deleted
        return CompileResult._rebuild(context, *code)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Code that holds an address is only valid in this process.
        if compiled.library.has_dynamic_globals or compiled.lifted or not (root := cache_folder()):
            return
        key, folder = self._key(signature, compiled.codegen), root / self._folder
        body = dumps((key, compiled._reduce()))
        # A full disk costs a recompilation next time, never the job.
        with suppress(OSError):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                _delete_least_used(root)
            write_whole(folder / _file_name(key), hashlib.sha256(body).digest() + body)

    def _key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        function = self._function
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        return (
            function.__qualname__,
            function.__module__,
            function.__code__.co_firstlineno,
            hashlib.sha256(dumps(enclosed)).hexdigest() if enclosed else "",
            signature,
            codegen.magic_tuple(),  # the processor
        )


def _file_name(key: tuple[Any, ...]) -> str:
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", repr(key))
    return f"{key[0].rpartition('.')[2]}-{_short_hash(text)}.nbc"


@cache
def _folder_name(source: str) -> str:
    settings: Any = numba.config
    tools = sys.version, numba.__version__, llvmlite.__version__, np.__version__, settings.BOUNDSCHECK
    sources = digest(dependencies(Path(source).resolve(), catalogs=False))
    return f"{Path(source).stem}-{_short_hash(repr(tools) + sources)}"


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _delete_least_used(root: Path) -> None:
    for folder in sorted(root.iterdir(), key=lambda folder: folder.stat().st_mtime)[:-MOST_FOLDERS]:
        shutil.rmtree(folder, ignore_errors=True)
