"""What a single cell looks like. The layout of a file is inferred from a sample of these."""

import re
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Kind = Literal["date", "clock", "number", "text", "empty"]

MISSING = ["", ".", "..", "-", "--", "–", "—", "null", "NULL", "None", "nan", "NaN", "NaT"]
MISSING += ["NA", "N/A", "n/a", "#N/A", "#N/A N/A", "ND"]

# These two patterns serve both `re` and pyarrow.
_SIGN = "[$¢-¥₠-₿฿￥]"
_CURRENCY = rf"(?:[A-Z]{{0,3}}{_SIGN}|USDT|[A-Z]{{3}}|zł|kr\.?|Kč|Ft|lei|TL|Fr\.|Rs\.?|Rp|руб\.?|円|元|원)"
CURRENCY = rf"^\s*([-−(]?)\s*{_CURRENCY}|{_CURRENCY}\s*$"
GROUPING = "[ \t\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'’]"

_WORD = r"[^\W\d_]{3,12}\.?"
_DAY = rf"""
    \d{{1,4}} (?P<mark>[-/.]) \ ? \d\d? (?P=mark) \ ? (?:\d\d?|\d{{4}}) \.?
  | \d{{4}} \ ?[年년] .*
  | \d\d? (?:st|nd|rd|th|er)? [-/.\ ]* (?:de\ )? {_WORD} [-/,\ ]* (?:de\ )? '?(?:\d\d|\d{{4}}) (?:\ ?[гr]\.)?
  | {_WORD} [-/\ ]* \d\d? (?:st|nd|rd|th)? [-/,\ ]+ (?:\d\d|\d{{4}})
  | \d{{4}} [-/.\ ]+ {_WORD} [-/\ ]+ \d\d? \.?
  | \d{{4}} (?:[-/:]|[-\ ]?m) \d\d? | \d{{4}} [-/\ ] (?-i:(?![A-Z]{{3}}$)) {_WORD}
  | \d\d? [-/] \d{{4}} | {_WORD} [-\ ] (?:\d\d|\d{{4}}) | \d{{4}} [-\ ]? q[1-4]
"""
_CLOCK = r"\d\d?:\d\d[\d:.,]*\s?(?:[ap]m)?\s?(?:[a-z]+/\w+|[a-z]{0,4})\s?(?:[-+][\d:]+)?"
_DATE = re.compile(
    rf"(?:{_WORD},?\ )?(?:{_DAY})(?:[\ T,_]+{_CLOCK}|\ \d\d-[ap]m)? | \d{{8}}[\ T]+(?:\d{{6}}Z?|{_CLOCK})",
    re.VERBOSE | re.IGNORECASE,
)
_IS_CLOCK = re.compile(_CLOCK, re.IGNORECASE)
_NUMBER = re.compile(r"[-+−(]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?[KMB%)]?")
_PLAIN_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")


def kind_of(cell: str) -> Kind:
    if _PLAIN_NUMBER.fullmatch(cell):
        return "number"
    if cell in MISSING:
        return "empty"
    if len(cell) > 64:
        return "text"
    # "USD 25" is no month.
    if _DATE.fullmatch(" ".join(cell.split())) and not re.fullmatch(r"[A-Z]{3} \d+", cell):
        return "date"
    if _IS_CLOCK.fullmatch(cell):
        return "clock"
    return "number" if _NUMBER.fullmatch(re.sub(GROUPING, "", re.sub(CURRENCY, r"\1", cell))) else "text"


def kinds_of(rows: list[list[str]]) -> list[list[Kind]]:
    return [list(map(kind_of, row)) for row in rows]


def matches(cells: pa.Array, pattern: str) -> Any:
    if not len(cells):  # a pattern with letters takes long to compile
        return np.zeros(0, bool)
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def is_text(cells: pa.Array) -> bool:
    return bool(pa.types.is_string(cells.type))


def spread(cells: pa.Array) -> pa.Array:
    """A few hundred cells from all over a column."""
    return cells.take(np.arange(0, len(cells), max(len(cells) // 300, 1))).drop_null()


def cast_whole(cells: pa.Array, target: pa.DataType) -> pa.Array | None:
    """None unless every cell converts. A failing cell is slow, so a few are tried first."""
    try:
        spread(cells).cast(target)
        return cells.cast(target)
    except pa.ArrowInvalid:
        return None
