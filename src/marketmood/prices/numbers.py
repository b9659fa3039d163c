"""Prices written for people: decimal commas, grouped thousands and currency signs."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from marketmood.arrays import Floats
from marketmood.config.reading_options import option
from marketmood.errors import InputError
from marketmood.prices.cells import is_text, matches, without_decoration

_MARKS = {"point": (".", ","), "comma": (",", ".")}
# Groups of two are India's lakhs and crores.
_FORMS = {
    name: rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{group}]\d{{3}})*|(?:[{group}]\d\d)+)[{group}]\d{{3}})"
    rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?$"
    for name, (mark, group) in _MARKS.items()
}
_SAMPLE = 2_000


class CellProblem(InputError):
    """A problem in one row of a column. The reader knows its line."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def read_numbers(cells: pa.Array, decimal: str | None, neighbours: list[str], separator: str) -> Floats:
    """NaN where a cell is no number. `neighbours` are cells of other columns, which share the decimal mark."""
    if not is_text(cells):
        return _floats(cells)
    decimal = decimal or _decimal_mark(cells, neighbours, separator)
    return _convert(cells, decimal)


def sample_values(cells: list[str]) -> Floats:
    """A rough reading, good enough to compare columns."""
    array = pa.array(cells, pa.string())
    return _convert(array, _majority(_bare(array)) or "point")


def _decimal_mark(cells: pa.Array, neighbours: list[str], separator: str) -> str:
    spread = cells.take(np.arange(0, len(cells), max(len(cells) // _SAMPLE, 1)))
    if mark := _majority(_bare(spread)):
        return mark
    bare = _bare(cells)
    beside = pc.utf8_rtrim(_bare(pa.array(neighbours, pa.string())), "KMB%")
    if mark := _majority(bare) or _majority(beside):
        return mark
    marked = matches(bare, r"^-?\d+[.,]\d{3}$")
    if not marked.any():
        return "point"
    # Every price is like 1,234 or 999. If both occur, one reading jumps a thousandfold.
    jumps = {name: _largest_jump(_convert(bare, name)) for name in _MARKS}
    if min(jumps.values()) < np.log(10) and max(jumps.values()) > np.log(100):
        return min(jumps, key=jumps.__getitem__)
    row = int(marked.argmax())
    text = bare[row].as_py()
    # A separator comes with its own decimal mark, so that mark is no grouping.
    usual = "comma" if separator == ";" else "point"
    if _MARKS[usual][0] in text:
        return usual
    raise CellProblem(
        row,
        f"'{cells[row].as_py()}' can be {text.replace(',', '.')} or {text.replace(',', '').replace('.', '')}, "
        f"and no other cell tells which; name the decimal mark with {option('decimal', 'point')} or "
        f"{option('decimal', 'comma')}",
    )


def _majority(bare: pa.Array) -> str | None:
    point, comma = (int(matches(bare, form).sum()) for form in _FORMS.values())
    return None if point == comma else "point" if point > comma else "comma"


def _largest_jump(values: Floats) -> float:
    return float(np.abs(np.diff(np.log(values[values > 0]))).max(initial=0))


def _bare(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(without_decoration(cells), r"^−(.*)|^\((.*)\)$", r"-\1\2")


def _convert(cells: pa.Array, decimal: str) -> Floats:
    mark, group = _MARKS[decimal]
    trimmed = pc.utf8_trim(cells, " $€£")
    if not pc.any(pc.match_substring(trimmed, group)).as_py():
        with suppress(pa.ArrowInvalid):
            return _floats(trimmed if mark == "." else pc.replace_substring(trimmed, mark, "."))
    # The slow clean-up is only for the cells that need it.
    valid = matches(trimmed, _FORMS[decimal])
    if not valid.all():
        rest = _bare(cells.filter(~valid))
        rest = pc.if_else(matches(rest, _FORMS[decimal]), rest, None)
        trimmed = pc.replace_with_mask(trimmed, pa.array(~valid), rest)
    plain = pc.replace_substring(trimmed, group, "")
    return _floats(plain if mark == "." else pc.replace_substring(plain, mark, "."))


def _floats(cells: pa.Array) -> Floats:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
