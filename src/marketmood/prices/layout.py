"""Where the table starts, and what each of its columns is called and holds."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from marketmood.errors import InputError
from marketmood.prices import names
from marketmood.prices.cells import Kind, kinds_of
from marketmood.prices.grid import HEAD_ROWS, Grid

MAX_HEADER_ROWS = 12


@dataclass(frozen=True)
class Column:
    position: int  # counted from 0
    name: str  # empty where the header gives none
    symbol: str  # from a second header row, if there is one
    kind: Kind
    sample: list[str]  # one cell for each sampled row

    @property
    def label(self) -> str:
        return self.name or f"#{self.position + 1}"


@dataclass(frozen=True)
class Layout:
    start: int  # the first row below the header, counted from 0
    columns: list[Column]


def find_layout(grid: Grid) -> Layout:
    rows = grid.head + grid.later
    if not any(map(any, rows)):
        raise InputError("it is empty; export the prices again")
    width = max(map(len, rows))
    padded = [row + [""] * (width - len(row)) for row in rows]
    cells = kinds_of(padded)
    valued = [row for row in cells[grid.header_rows or 0 :] if "number" in row]
    if not valued:
        raise InputError(
            f"no {grid.row_word} among the first {min(len(grid.head), HEAD_ROWS)} holds a price; "
            "it needs a table with one date and one price on each row"
        )
    kinds = [_commonest(column) for column in zip(*valued, strict=True)]
    start = grid.header_rows or _first_row(cells[: len(grid.head)], kinds)
    used = Counter(_filled(row) for row in rows[start:] if any(row)).most_common(1)[0][0]
    header = _header(rows[:start], kinds, used)
    if header and max(map(len, header)) == used - 1 and _is_nameless_index(header[-1], kinds):
        header = [["", *row] for row in header]
    width = max(map(len, header)) if header else Counter(map(len, rows[start:])).most_common(1)[0][0]
    if header and used > width and not any(map(names.price_name, header[-1])) and width == 1:
        header, width = [], used  # that was a title
    titles, symbols = _names([row + [""] * (width - len(row)) for row in header], kinds[:width], width)
    samples = list(zip(*padded[start:], strict=True))
    columns = [Column(j, titles[j], symbols[j], kinds[j], list(samples[j])) for j in range(width)]
    return Layout(start, columns)


def _commonest(cells: tuple[Kind, ...]) -> Kind:
    counts = Counter(cell for cell in cells if cell != "empty")
    return counts.most_common(1)[0][0] if counts else "empty"


def _filled(row: list[str]) -> int:
    return max((position + 1 for position, cell in enumerate(row) if cell), default=0)


def _first_row(cells: list[list[Kind]], kinds: list[Kind]) -> int:
    """The first run of rows that look like the bulk of the file, and the gappy rows just above it."""
    key = kinds.index("date" if "date" in kinds else "number") if {"date", "number"} & set(kinds) else 0
    numeric = [position for position, kind in enumerate(kinds) if kind == "number"]
    keyed = [row[key] == kinds[key] for row in cells]
    priced = [any(row[position] == "number" for position in numeric) for row in cells]
    blank = [set(row) == {"empty"} for row in cells]
    titled = [
        not key and not price and not empty for key, price, empty in zip(keyed, priced, blank, strict=True)
    ]
    runs = (row for row in range(len(cells)) if keyed[row] and priced[row] and not any(titled[row : row + 3]))
    start = next(runs, keyed.index(True) if any(keyed) else len(cells) - 1)
    for row in reversed(range(start)):
        if keyed[row] or (
            priced[row] and any(titled[:row]) and titled[row - 1] and _is_full(cells[row - 1], kinds)
        ):
            start = row
        elif not blank[row]:
            break
    return start


def _is_full(row: list[Kind], kinds: list[Kind]) -> bool:
    return all(cell == "text" for cell, kind in zip(row, kinds, strict=True) if kind != "empty")


def _header(above: list[list[str]], kinds: list[Kind], used: int) -> list[list[str]]:
    """The block of rows next to the data, without the titles and notes at its top."""
    block: list[list[str]] = []
    for row in reversed(above[-MAX_HEADER_ROWS:]):
        if block and (not any(row) or len(row) < min(len(block[-1]), used)):
            break
        if any(row) and not row[0].lower().startswith(("sep=", "```")):
            block.insert(0, row)
    return block


def _is_nameless_index(header: list[str], kinds: list[Kind]) -> bool:
    """R writes no header cell above its row names."""
    return kinds[0] == "date" and not (names.is_date(header[0]) or names.is_time(header[0]) or not header[0])


def _names(header: list[list[str]], kinds: list[Kind], width: int) -> tuple[list[str], list[str]]:
    """Each column's name and symbol."""
    nothing = [""] * width
    if not header:
        return nothing, nothing
    numeric = [position for position, kind in enumerate(kinds) if kind == "number"]

    def merit(row: list[str]) -> tuple[bool, int, int]:
        labels = [row[position] for position in numeric]
        priced = any(names.price_name(label) for label in labels)
        known = sum(bool(names.price_name(label)) or names.is_other(label) for label in labels)
        return any(labels) and (priced or row is header[-1]), known, sum(map(bool, labels))

    fields = max(reversed(header), key=merit)
    others = [row for row in header if row is not fields and any(row[position] for position in numeric)]
    labelled = [row for row in others if names.is_symbol(row[0])]
    repeated = len({fields[position] for position in numeric}) < len(numeric)
    symbols = labelled[-1] if labelled else others[-1] if others and repeated else None
    titles = list(fields)
    if symbols:
        # A merged cell gives its text to the first of its columns only.
        titles, symbols = (
            list(accumulate(row, lambda left, cell: cell or left)) for row in (fields, symbols)
        )
    for position, kind in enumerate(kinds):
        stack = [row[position] for row in header if row[position]]
        if stack and (kind == "date" or position == 0) and (symbols or not fields[position]):
            titles[position] = stack[-1]
    return titles, symbols or nothing
