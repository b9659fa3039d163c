"""What a single cell looks like. The layout of a file is inferred from a sample of these."""

import re
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

Kind = Literal["date", "clock", "number", "text", "empty"]

MISSING = ["", ".", "..", "-", "--", "–", "—", "null", "NULL", "None", "nan", "NaN", "NaT"]
MISSING += ["NA", "N/A", "n/a", "#N/A", "#N/A N/A", "ND"]

_CURRENCY = r"(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3}|USDT|zł|kr\.?|Kč|Ft|lei|TL|Fr\.|Rs\.?|Rp|руб\.?|円|元|원)"
CURRENCY = rf"^\s*([-−(]?)\s*{_CURRENCY}|{_CURRENCY}\s*$"
GROUPING = r"[\s\p{Zs}'’]"

_WORD = r"[^\W\d_]{3,12}\.?"
_DAY = rf"""
    \d{{1,4}} (?P<mark>[-/.]) \ ? \d\d? (?P=mark) \ ? (?:\d\d?|\d{{4}}) \.?
  | \d{{4}} \ ?[年년] .*
  | \d\d? (?:st|nd|rd|th|er)? [-/.\ ]* (?:de\ )? {_WORD} [-/,\ ]* (?:de\ )? '?(?:\d\d|\d{{4}}) (?:\ ?[гr]\.)?
  | {_WORD} [-/\ ]* \d\d? (?:st|nd|rd|th)? [-/,\ ]+ (?:\d\d|\d{{4}})
  | \d{{4}} [-/.\ ]+ {_WORD} [-/\ ]+ \d\d? \.?
  | \d{{4}} [-/m] \d\d? | \d\d? [-/] \d{{4}} | {_WORD} [-\ ] (?:\d\d|\d{{4}}) | \d{{4}} [-\ ]? q[1-4]
"""
_CLOCK = r"\d\d?:\d\d[\d:.,]*\s?(?:[ap]m)?\s?[a-z]{0,4}\s?(?:[-+][\d:]+)?"
_DATE = re.compile(
    rf"(?:{_WORD},?\ )?(?:{_DAY})(?:[\ T,_]+{_CLOCK}|\ \d\d-[ap]m)? | \d{{8}}[\ T]+(?:\d{{6}}Z?|{_CLOCK})",
    re.VERBOSE | re.IGNORECASE,
)
_IS_CLOCK = re.compile(_CLOCK, re.IGNORECASE)
_NUMBER = re.compile(r"[-+−(]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?[KMB%)]?")


def kinds_of(rows: list[list[str]]) -> list[list[Kind]]:
    cells = list({cell for row in rows for cell in row})
    bare = without_decoration(pa.array(cells, pa.string())).to_pylist()
    kinds = {cell: _kind(cell, digits) for cell, digits in zip(cells, bare, strict=True)}
    return [[kinds[cell] for cell in row] for row in rows]


def without_decoration(cells: pa.Array) -> pa.Array:
    """Numbers without their currency, and without spaces or apostrophes between the thousands."""
    return pc.replace_substring_regex(pc.replace_substring_regex(cells, CURRENCY, r"\1"), GROUPING, "")


def matches(cells: pa.Array, pattern: str) -> Any:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def is_text(cells: pa.Array) -> bool:
    return bool(pa.types.is_string(cells.type))


def _kind(cell: str, digits: str) -> Kind:
    if cell in MISSING:
        return "empty"
    if len(cell) > 64:
        return "text"
    if _DATE.fullmatch(cell) and not re.fullmatch(r"[A-Z]{3} \d+", cell):  # "USD 25" is no month
        return "date"
    if _IS_CLOCK.fullmatch(cell):
        return "clock"
    return "number" if _NUMBER.fullmatch(digits) else "text"
