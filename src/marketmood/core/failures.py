"""Telling a method's failures, which are results, from the machine's, which may pass."""

import re
import traceback
from collections.abc import Callable
from pickle import UnpicklingError
from typing import TypeVar
from zipfile import BadZipFile

from marketmood.core.errors import MachineError

Result = TypeVar("Result")

_MACHINE_ERRORS = (OSError, MemoryError, ImportError, EOFError, UnpicklingError, BadZipFile, MachineError)
# PyTorch and JAX report a device's faults as a plain RuntimeError.
_MACHINE_WORDS = re.compile(
    r"allocate memory|out of memory|start new thread|RESOURCE_EXHAUSTED|NVIDIA|NCCL|\bMPS\b|\bHIP\b"
    r"|(?i:cuda|cudnn|cublas)"
)


def attempt(work: Callable[[], Result]) -> Result | str:
    """The result or, where the method fails, why. A fault of the machine is raised, so it is never stored."""
    try:
        return work()
    except Exception as error:
        if _is_the_machines(error):
            raise
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"[:300]


def _is_the_machines(error: BaseException | None) -> bool:
    if error is None:
        return False
    return (
        isinstance(error, _MACHINE_ERRORS)
        or bool(_MACHINE_WORDS.search(f"{type(error).__name__} {error}"))
        or _is_the_machines(error.__cause__)
    )
