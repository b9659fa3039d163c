"""The list of holders and the table of co-mention counts, as people save them."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError, suggest
from marketmood.core.text import find_separator, read_text
from marketmood.market.holders.names import Holder, holder_by_key, name_key
from marketmood.market.holders.options import MAX_HOLDERS, MAX_TABLE_BYTES

_HEAD_ROWS = 50
_HEADINGS = {
    "name": r"((share)?holder|investor|institution|fund|owner)s?( name)?|names?",
    "kind": r"(holder |investor |owner )?(kind|type|category|role|class)",
    "insider": r"(is )?insiders?",
    "aliases": r"alias(es)?( ?\d+)?|other names|also known as|aka",
    "count": r"counts?|hits|(co ?)?mentions|documents|results",
}
_INSIDER = re.compile(r"(?<!non )(?<!not )\b(insider|officer|director|executive|employee|ceo|cfo)s?\b")
_ANSWERS = dict.fromkeys(["yes", "y", "true", "1", "1.0", "x"], True)
_ANSWERS |= dict.fromkeys(["no", "n", "false", "0", "0.0", "", "-"], False)
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:([,.'’\s])\d{3})(?:\2\d{3})*|\d+)(?:[.,]00?)?")
_SCIENTIFIC = re.compile(r"\d([.,]\d+)?[eE]\+?\d\d?")
_BLANK = ("", "-", "–", "NA", "N/A", "n/a", "NaN", "nan", "null")
_SPACE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")  # control characters must not reach a terminal


class _Row(NamedTuple):
    place: str
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_holders(path: Path) -> list[Holder]:
    """Columns: `holder`, and optionally `kind` or `insider`, and `aliases` separated by `|` or `;`."""

    def known_headings(cells: list[str]) -> int:
        return sum(len(_columns(cells, role)) for role in _HEADINGS) if _columns(cells, "name") else 0

    rows = list(_rows(path, known_headings))
    header = max(rows[:_HEAD_ROWS], key=lambda row: known_headings(row.cells), default=None)
    if header is None or not known_headings(header.cells):
        raise InputError(f"{path} has no column of holders; start it with a line such as holder,kind,aliases")
    (name, *others), kinds, flags, aliases = (
        _columns(header.cells, role) for role in ("name", "kind", "insider", "aliases")
    )
    if others:
        raise InputError(f"{header.place}: '{header.cells[others[0]]}' may hold the names too; rename it")
    holders = []
    for row in rows[rows.index(header) + 1 :]:
        if row.cells == header.cells:
            continue
        if any(row.cells[len(header.cells) :]):
            raise InputError(f"{row.place} has more cells than the header; put quotes around a name's commas")
        if not row.cell(name) or len(row.cells) <= max(kinds + flags, default=0):
            raise InputError(f"{row.place} lacks a holder's name or kind; complete the row or remove it")
        insider = any(_INSIDER.search(" ".join(name_key(row.cell(column)))) for column in kinds)
        insider |= any(_answer(row, column) for column in flags)
        spellings = (alias.strip() for column in aliases for alias in re.split("[|;]", row.cell(column)))
        holders.append(Holder(row.cell(name), insider, tuple(a for a in spellings if a not in _BLANK)))
    if len(holders) > MAX_HOLDERS:
        raise InputError(f"{path} lists {len(holders):,} holders, and the limit is {MAX_HOLDERS:,}")
    try:
        holder_by_key(holders)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return holders


def read_counts(path: Path, holders: Sequence[Holder]) -> Floats:
    """The symmetric counts, from rows of `holder, other, count` or from a square or triangular matrix."""
    positions = holder_by_key(holders)
    find = cache(lambda cell: positions.get(name_key(cell)))

    def holders_in(cells: list[str]) -> list[int]:
        return [column for column, cell in enumerate(cells) if find(cell) is not None]

    def position(row: _Row, column: int) -> int:
        if (found := find(row.cell(column))) is None:
            hint = suggest(row.cell(column), [holder.name for holder in holders])
            raise InputError(f"{row.place}: {row.cell(column)!r} is not in the list of holders; {hint:.200}")
        return found

    rows = list(_rows(path, lambda cells: len(holders_in(cells))))
    start = next((number for number, row in enumerate(rows) if len(holders_in(row.cells)) > 1), None)
    if start is None:
        raise InputError(f"{path} has no row that names two listed holders; write rows as holder,other,count")
    named = holders_in(rows[start].cells)
    below = rows[start + 1 : start + 2]
    is_matrix = len(named) > 2 or any(holders_in(row.cells) == [named[0] - 1] for row in below)
    counts = np.full((len(holders), len(holders)), np.nan)
    for row, first, second, value in (_matrix if is_matrix else _pairs)(rows, start, named):
        i, j = position(row, first), position(rows[start] if is_matrix else row, second)
        if i == j or row.cell(value) in _BLANK:
            continue
        count = _count(row, value)
        # A triangular matrix is often filled out with zeros.
        if counts[i, j] != count and counts[i, j] >= 0 and not (is_matrix and min(counts[i, j], count) == 0):
            raise InputError(
                f"{row.place}: {holders[i].name} and {holders[j].name} have the count {count:.0f} here and "
                f"{counts[i, j]:.0f} above; give each pair one count"
            )
        counts[i, j] = counts[j, i] = np.fmax(counts[i, j], count)
    return np.nan_to_num(counts)


_Entry = tuple[_Row, int, int, int]  # a row, and the columns of the two names and of their count


def _pairs(rows: list[_Row], start: int, named: list[int]) -> Iterator[_Entry]:
    # Rows of counts above the first that was recognised have misspelt names, and must be reported.
    while (
        start
        and all(map(rows[start - 1].cell, named))
        and any(map(_GROUPED.fullmatch, rows[start - 1].cells))
    ):
        start -= 1
    header = rows[start - 1].cells if start else []
    filled = {column for row in rows[start:] for column, cell in enumerate(row.cells) if cell} - {*named}
    candidates = _columns(header, "count") or sorted(filled)
    if len(candidates) != 1:
        raise InputError(f"{rows[start].place}: one column should hold the counts; head it 'count'")
    for row in rows[start:]:
        if header and any(row.cells[len(header) :]):
            raise InputError(f"{row.place} has more cells than the header; put quotes around 1,234")
        if row.cells != header and sum(map(bool, row.cells)) > 1:
            yield row, named[0], named[1], candidates[0]


def _matrix(rows: list[_Row], start: int, named: list[int]) -> Iterator[_Entry]:
    header = rows[start]
    filled = (column for row in rows[start + 1 :] for column, cell in enumerate(row.cells) if cell)
    labels = min(filled, default=0)
    if labels >= named[0]:
        raise InputError(f"{header.place}: a matrix needs the holders' names down its first column too")
    for row in rows[start + 1 :]:
        if any(row.cells[len(header.cells) :]):
            raise InputError(f"{row.place} has more cells than the header; put quotes around 1,234")
        yield from ((row, labels, at, at) for at in range(labels + 1, len(row.cells)) if row.cells[at])


def _rows(path: Path, recognised: Callable[[list[str]], int]) -> Iterator[_Row]:
    """The rows that are not empty, split by the separator that lets most cells be recognised."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_TABLE_BYTES >> 20} MB for a table of holders")
    text = read_text(path)
    head = [line[:100_000] for line in text.splitlines() if line.strip()][:_HEAD_ROWS]
    separator = find_separator(head, lambda rows: sum(map(recognised, rows)))
    reader = csv.reader(StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [_SPACE.sub(" ", cell).strip() for cell in row]
            if any(separator in cell.partition("\n")[2] for cell in row):
                raise InputError(f"{path}: a quotation mark above line {reader.line_num} is not closed")
            if any(cells) and not cells[0].startswith("# "):
                yield _Row(f"{path}, line {reader.line_num}", cells)
    except csv.Error:
        raise InputError(f"{path}, line {reader.line_num}: this is no row of a CSV table") from None


def _columns(cells: list[str], role: str) -> list[int]:
    return [at for at, cell in enumerate(cells) if re.fullmatch(_HEADINGS[role], " ".join(name_key(cell)))]


def _answer(row: _Row, column: int) -> bool:
    if (answer := _ANSWERS.get(row.cell(column).casefold())) is None:
        raise InputError(f"{row.place}: insider should be yes or no, not {row.cell(column)!r}")
    return answer


def _count(row: _Row, column: int) -> float:
    """Counts are whole, so 1,234 and 1.234 can only be thousands."""
    cell = row.cell(column)
    if grouped := _GROUPED.fullmatch(cell):
        if len(digits := re.sub(r"\D", "", grouped[1])) < 100:
            return float(digits)
    elif _SCIENTIFIC.fullmatch(cell):
        return float(cell.replace(",", "."))
    raise InputError(f"{row.place}: a count should be a whole number, 0 or more, not {cell!r:.60}")
