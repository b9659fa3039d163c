"""numba compilation with a cache that is never stale, never required and safe to share.

numba's own cache misses edits to a kernel's callees in other files, fails on a read-only install, and lets
two writers corrupt an index.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

from marketmood.core.sources import dependencies, digest

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with the project's cache. Division by zero follows NumPy, so that loops vectorise."""

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(**{"error_model": "numpy", "nogil": True, **options})(function)
        if folder := _cache_folder(function.__code__.co_filename):
            settings: Any = numba.config
            previous, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
            try:
                dispatcher._cache = _SharedCache(function)
            finally:
                settings.CACHE_DIR = previous
        return cast(Function, dispatcher)

    return compile_lazily


class _SharedCache(FunctionCache):
    def save_overload(self, signature: Any, compiled: Any) -> None:
        from filelock import FileLock

        # A full disk or a busy lock costs a recompilation next time, never the job.
        with suppress(OSError, NotImplementedError), FileLock(Path(self.cache_path) / "lock", timeout=10):
            super().save_overload(signature, compiled)


@cache
def _cache_folder(source: str) -> Path | None:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("marketmood"))
    folder = root / f"{Path(source).stem}-{digest(dependencies(Path(source).resolve()))}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None
