"""Where the table starts, and what each of its columns is called and holds."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from marketmood.core.errors import InputError, suggest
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
    above: str = ""  # the start of a name that is stacked over several rows

    @property
    def title(self) -> str:
        return f"{self.above} {self.name}".strip()

    @property
    def price(self) -> names.PriceName | None:
        return names.price_name(self.title)

    @property
    def is_constant(self) -> bool:
        cells = list(filter(None, self.sample))
        return len(cells) > 1 and len(set(cells)) == 1

    @property
    def label(self) -> str:
        return self.name if self.name and self.name.isprintable() else f"#{self.position + 1}"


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
    if (
        width == 1
        and names.price_name(padded[0][0])
        and not any(names.price_name(row[0]) for row in padded[1:start])
    ):
        start = 1  # a lone column may open with a gap
    used = Counter(_filled(row) for row in rows[start:] if any(row)).most_common(1)[0][0]
    header = _header(rows[:start], used)
    if header and max(map(len, header)) == used - 1 and _is_nameless_index(header[-1], kinds):
        header = [["", *row] for row in header]
    width = max(map(len, header)) if header else Counter(map(len, rows[start:])).most_common(1)[0][0]
    titles, symbols, above = _names([row + [""] * (width - len(row)) for row in header], kinds[:width], width)
    samples = list(zip(*padded[start:], strict=True))
    columns = [Column(j, titles[j], symbols[j], kinds[j], list(samples[j]), above[j]) for j in range(width)]
    return Layout(start, columns)


def columns_named(columns: list[Column], asked: str) -> list[Column]:
    """By exact name, by name in any case, by position from 1, or by symbol."""
    found = [column for column in columns if column.name == asked]
    found = found or [c for c in columns if () != names.words(asked) in map(names.words, (c.name, c.title))]
    found = found or [c for c in columns if asked in (str(c.position + 1), f"#{c.position + 1}")]
    found = found or [c for c in columns if c.symbol.casefold() == asked.casefold() != ""]
    if not found:
        known = list(dict.fromkeys(column.label for column in columns))
        raise InputError(f"there is no column '{asked}' to use; {suggest(asked, known[:200])}")
    return found


def _commonest(cells: tuple[Kind, ...]) -> Kind:
    counts = Counter(cell for cell in cells if cell != "empty")
    return counts.most_common(1)[0][0] if counts else "empty"


def _filled(row: list[str]) -> int:
    return max((position + 1 for position, cell in enumerate(row) if cell), default=0)


def _first_row(cells: list[list[Kind]], kinds: list[Kind]) -> int:
    """The first run of rows that look like the bulk of the file, and the gappy rows just above it."""
    # The key is the column that every row of the table fills: its dates, or else its first numbers.
    key = kinds.index("date" if "date" in kinds else "number") if {"date", "number"} & set(kinds) else 0
    numeric = [position for position, kind in enumerate(kinds) if kind == "number"]
    has_key = [row[key] == kinds[key] for row in cells]
    priced = [any(row[position] == "number" for position in numeric) for row in cells]
    blank = [set(row) == {"empty"} for row in cells]
    wordy = [not any(flags) for flags in zip(has_key, priced, blank, strict=True)]
    runs = (
        row for row in range(len(cells)) if has_key[row] and priced[row] and not any(wordy[row : row + 3])
    )
    start = next(runs, has_key.index(True) if any(has_key) else len(cells) - 1)
    # A run can also start below an early note, or below a row with a damaged date.
    for row in reversed(range(start)):
        below_header = row > 0 and _is_full(cells[row - 1], kinds)
        if (has_key[row] and (priced[row] or not wordy[min(row + 1, start)])) or (
            priced[row] and below_header
        ):
            start = row
        elif _is_full(cells[row], kinds) or not (blank[row] or any(has_key[:row])):
            break
    return start


def _is_full(row: list[Kind], kinds: list[Kind]) -> bool:
    return all(cell == "text" for cell, kind in zip(row, kinds, strict=True) if kind != "empty")


def _header(above: list[list[str]], used: int) -> list[list[str]]:
    """The rows next to the data that are wide enough to name its columns."""
    block: list[list[str]] = []
    for row in reversed([row for row in above if any(row)][-MAX_HEADER_ROWS:]):
        if block and len(row) < min(len(block[-1]), used):
            break
        if not row[0].lower().startswith(("sep=", "```")):
            block.insert(0, row)
    only_titles = used > 1 and not any(any(row[1:]) or names.price_name(row[0]) for row in block)
    return [] if only_titles else block


def _is_nameless_index(header: list[str], kinds: list[Kind]) -> bool:
    """R writes no header cell above its row names."""
    return kinds[0] == "date" and not (names.is_date(header[0]) or names.is_time(header[0]) or not header[0])


def _names(header: list[list[str]], kinds: list[Kind], width: int) -> tuple[list[str], list[str], list[str]]:
    """Each column's name, its symbol, and the words stacked above its name."""
    nothing = [""] * width
    if not header:
        return nothing, nothing, nothing
    numeric = [position for position, kind in enumerate(kinds) if kind == "number"]

    naming = [row for row in header if any(row[position] for position in numeric)] or header[-1:]
    nearest = [naming[-1][position] for position in numeric]

    def merit(row: list[str]) -> tuple[bool, int]:
        """A row further up gives the names only if it names prices, and leaves no column without a name."""
        labels = [row[position] for position in numeric]
        whole = all(labels) or len(set(nearest)) < len(nearest)
        known = sum(bool(names.price_name(label)) or names.is_other(label) for label in labels)
        return row is naming[-1] or (whole and any(map(names.price_name, labels))), known

    fields = max(reversed(naming), key=merit)
    # A ticker may also stand over its own column of dates.
    others = [row for row in naming if row is not fields] or [row for row in header if row is not fields]
    labelled = [row for row in others if names.is_symbol(row[0])]
    repeated = len({fields[position] for position in numeric}) < len(numeric)
    repeated &= not (others and any(map(names.is_adjusted, others[-1])))  # Adj, above a second Close
    symbols = labelled[-1] if labelled else others[-1] if others and repeated else None
    titles = list(fields)
    if symbols:
        titles, symbols = _unmerged(fields), _unmerged(symbols)
    for position, kind in enumerate(kinds):
        stack = [row[position] for row in header if row[position]]
        if stack and (kind == "date" or position == 0) and (symbols or not fields[position]):
            titles[position] = stack[-1]
    # Details such as "Type,Close" above the header have a first cell, and leave other cells empty.
    upper = [] if symbols else header[: header.index(fields)]
    upper = [row for row in upper if not row[0] or names.is_date(row[0]) or all(row[j] for j in numeric)]
    above = [" ".join(row[position] for row in upper if row[position]) for position in range(width)]
    telling = len({above[position] for position in numeric}) > 1
    return titles, symbols or nothing, above if telling else nothing


def _unmerged(row: list[str]) -> list[str]:
    """A merged cell gives its text to the first of its columns only."""
    return list(accumulate(row, lambda before, cell: cell or before, initial=""))[1:]
