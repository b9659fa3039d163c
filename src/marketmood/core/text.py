"""A user's text file: UTF-8, or else what Windows programs save."""

from pathlib import Path

from charset_normalizer import from_path

from marketmood.core.errors import InputError

_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]


def decoded(path: Path) -> str | None:
    """None for a file that is not text."""
    # Names look like noise to the library, so it is given no say: the first encoding that fits is taken.
    match = from_path(
        path, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    return None if match is None or "\0" in (text := str(match)) else text


def read_text(path: Path) -> str:
    if (text := decoded(path)) is None:
        raise InputError(f"{path} is not text in a known encoding; save it as UTF-8")
    return text
