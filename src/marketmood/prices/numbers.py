"""Prices written for people: decimal commas, grouped thousands and currency signs."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from marketmood.core.arrays import Floats
from marketmood.prices.cells import CURRENCY, GROUPING, cast_whole, is_text, matches, spread
from marketmood.prices.refusal import Refusal, Way

_MARKS = {"point": (".", ","), "comma": (",", ".")}
# Groups of two are India's lakhs and crores.
_FORMS = {
    name: rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{group}]\d{{3}})*|(?:[{group}]\d\d)+)[{group}]\d{{3}})"
    rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?$"
    for name, (mark, group) in _MARKS.items()
}
_UNTELLING = r"^-?(?:\d+|[1-9]\d{0,2}[.,]\d{3})$"


def read_numbers(cells: pa.Array, decimal: str | None, neighbours: list[str], separator: str) -> Floats:
    """NaN where a cell is no number. `neighbours`, cells of other columns, share the decimal mark."""
    if not is_text(cells):
        return _floats(cells)
    if (whole := cast_whole(cells, pa.int64())) is not None:
        return _floats(whole)
    return _convert(cells, decimal or _decimal_mark(cells, neighbours, separator))


def read_amounts(cells: pa.Array, decimal: str | None, neighbours: list[str], separator: str) -> Floats:
    """As `read_numbers`, for columns such as volume, where 1.2M is a number too."""
    if not is_text(cells):
        return _floats(cells)
    sizes = np.select([matches(cells, rf"\d ?{letter}\s*$") for letter in "KMB"], [1e3, 1e6, 1e9], 1)
    bare = pc.replace_substring_regex(cells, r"(\d) ?[KMB]\s*$", r"\1") if (sizes > 1).any() else cells
    return sizes * read_numbers(bare, decimal, neighbours, separator)


def sample_values(cells: list[str]) -> Floats:
    """A rough reading, good enough to compare columns."""
    array = pa.array(cells, pa.string())
    return _convert(array, _majority(_bare(array)) or "point")


def _decimal_mark(cells: pa.Array, neighbours: list[str], separator: str) -> str:
    if mark := _majority(_bare(spread(cells))):
        return mark
    bare = _bare(cells)
    untelling = matches(bare, _UNTELLING)
    beside = pc.utf8_rtrim(_bare(pa.array(neighbours, pa.string())), "KMB%")
    if mark := _majority(bare.filter(~untelling)) or _majority(beside):
        return mark
    marked = untelling & matches(bare, "[.,]")
    if not marked.any():
        return "point"
    # Every price is like 1,234 or 999. If both occur, one reading may jump a thousandfold.
    if (untelling & ~marked).any():
        jumps = {name: _largest_jump(_convert(bare, name)) for name in _MARKS}
        if min(jumps.values()) < np.log(10) and max(jumps.values()) > np.log(100):
            return min(jumps, key=jumps.__getitem__)
    row = int(marked.argmax())
    text = bare[row].as_py()
    # A separator comes with its own decimal mark, so that mark is no grouping.
    usual = "comma" if separator == ";" else "point"
    if _MARKS[usual][0] in text:
        return usual
    fraction = text.replace(",", ".")
    raise Refusal(
        f"'{cells[row].as_py()}' can be {fraction} or {fraction.replace('.', '')}, and no other cell "
        "tells which",
        "",
        Way("name the decimal mark with", "decimal", list(_MARKS), shown=2),
        row=row,
    )


def _majority(bare: pa.Array) -> str | None:
    point, comma = (int(matches(bare, form).sum()) for form in _FORMS.values())
    return None if point == comma else "point" if point > comma else "comma"


def _largest_jump(values: Floats) -> float:
    return float(np.abs(np.diff(np.log(values[values > 0]))).max(initial=0))


def _bare(cells: pa.Array) -> pa.Array:
    """Without currency, spaces or apostrophes, and with a plain minus. Only cells that need it pay for it."""
    dressed = matches(cells, r"[^-\d.,]")
    if not dressed.any():
        return cells
    rest = cells.filter(dressed)
    for pattern, replacement in {CURRENCY: r"\1", GROUPING: "", r"^−(.*)|^\((.*)\)$": r"-\1\2"}.items():
        rest = pc.replace_substring_regex(rest, pattern, replacement)
    return pc.replace_with_mask(cells, pa.array(dressed), rest)


def _convert(cells: pa.Array, decimal: str) -> Floats:
    mark, group = _MARKS[decimal]

    def pointed(numbers: pa.Array) -> pa.Array:
        return numbers if mark == "." else pc.replace_substring(numbers, mark, ".")

    trimmed = pc.ascii_trim(cells, " $")
    if mark == "." or not pc.any(pc.match_substring(trimmed, group)).as_py():
        plain = cast_whole(pointed(trimmed), pa.float64())
        if plain is not None:
            return _floats(plain)
    bare = _bare(trimmed)
    valid = pc.if_else(matches(bare, _FORMS[decimal]), bare, None)
    return _floats(pointed(pc.replace_substring(valid, group, "")))


def _floats(cells: pa.Array) -> Floats:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
