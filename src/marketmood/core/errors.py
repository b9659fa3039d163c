"""The errors that users are meant to see, and the common parts of their messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from traceback import extract_tb


class InputError(ValueError):
    """Raised for bad input. It is a `ValueError`, and its message names the cause and the place."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known name, or else all of them."""
    names = list(known)
    nearest = get_close_matches(word, names, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(names)}"


class MachineError(InputError):
    """A request that this machine cannot meet, though another might. A sweep stops and stores nothing."""


def users_error(error: Exception, file: str, otherwise: str) -> InputError:
    """Names the last line of a user's `file` that the error passed through, or `otherwise` if none."""
    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == file]
    place = f"{file}, line {lines[-1]}" if lines else otherwise
    return InputError(f"{place}: {type(error).__name__}: {error}")
