"""A user's text file: its bytes as text, and its lines as cells."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from charset_normalizer import from_path

from marketmood.core.errors import InputError

# Latin-1 fits any bytes. It garbles the names of other code pages, but not their digits.
ENCODINGS = ("ascii", "utf_8", "utf_16", "utf_32", "cp1252", "latin_1")
SEPARATORS = "\t;|,"


def decoded(path: Path, encoding: str | None = None) -> str | None:
    """None for a file that is not text."""
    allowed = [codecs.lookup(encoding).name.removesuffix("-sig")] if encoding else list(ENCODINGS)
    # Names look like noise to the library, so it is given no say: the first encoding that fits is taken.
    match = from_path(
        path, steps=1, chunk_size=1, threshold=100, cp_isolation=allowed, preemptive_behaviour=False
    ).best()
    return None if match is None or "\0" in (text := str(match)) else text


def read_text(path: Path) -> str:
    if (text := decoded(path)) is None:
        raise InputError(f"{path} is not text in a known encoding; save it as UTF-8")
    return text


def find_separator(lines: Sequence[str], score: Callable[[list[list[str]]], float]) -> str:
    """The one that Excel's `sep=` line states, else the one whose rows of cells score best.

    The caller knows what its cells look like. `csv.Sniffer` falls for titles and decimal commas.
    """
    if lines and (stated := re.match(r'"?sep=([\t -~])', lines[0], re.IGNORECASE)):
        return stated[1]
    return max(SEPARATORS, key=lambda separator: score(split_lines(lines, separator)))


def split_lines(lines: Iterable[str], separator: str) -> list[list[str]]:
    """Line by line, so that a stray quote in a title cannot swallow the table."""
    try:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
    except csv.Error:
        raise InputError("it has a cell far too long for a table; export it as CSV") from None
    return [[cell.strip() for cell in row] for row in rows]
