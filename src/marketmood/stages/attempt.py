"""Telling a method's failures from the machine's."""

import traceback
from collections.abc import Callable
from typing import TypeVar

from marketmood.core.errors import MachineError

Result = TypeVar("Result")


def attempt(work: Callable[[], Result]) -> Result | str:
    """The result or, where the method fails, why. Trouble that may pass fails the job, and is not stored."""
    try:
        return work()
    except (OSError, MemoryError, ImportError, MachineError):
        raise
    except Exception as error:
        if "allocate memory" in str(error) or "out of memory" in str(error):  # PyTorch's RuntimeErrors
            raise
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"[:300]
