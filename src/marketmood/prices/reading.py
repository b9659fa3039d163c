"""Reading a price file as it was downloaded.

The layout is inferred from a sample of rows. Only the columns that it needs are then read in full. What the
file leaves open is never guessed: the message names the place and the option that settles it.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from marketmood.core.errors import InputError
from marketmood.prices import choosing
from marketmood.prices.delimited import Delimited
from marketmood.prices.grid import MAX_BYTES, Body, Grid
from marketmood.prices.layout import Column, find_layout
from marketmood.prices.numbers import CellProblem, read_numbers
from marketmood.prices.options import ReadingOptions
from marketmood.prices.rows import RepeatedDate, Rows
from marketmood.prices.timeline import Timeline, choose_timeline
from marketmood.prices.times import read_times
from marketmood.prices.typed import Parquet, Workbook

MIN_ROWS = 20


@dataclass(frozen=True)
class PriceFile:
    path: Path
    prices: pd.Series  # on ascending dates, or on steps if the file has no dates
    column: str
    symbol: str | None
    skipped: dict[str, int]  # counts of rows, by reason
    notes: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.symbol} in {self.path.name}" if self.symbol else self.path.name

    def describe(self) -> str:
        """Which column, which dates, and how many rows were used and skipped."""
        index = self.prices.index
        if isinstance(index, pd.DatetimeIndex):
            ends = index[[0, -1]]
            first, last = ends.strftime("%Y-%m-%d") if index.is_normalized else map(str, ends)
        else:
            first, last = f"step {index[0]}", f"step {index[-1]}"
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        skipped = f"{sum(self.skipped.values()):,} skipped" + (f" ({reasons})" if reasons else "")
        used = f"column '{self.column}', {first} to {last}, {len(index):,} rows used, {skipped}."
        return _printable(" ".join([f"{self.title}: {used}", *self.notes]))


def read_prices(
    path: str | Path, column: str | int | None = None, symbol: str | None = None, **options: Any
) -> pd.Series:
    """The prices of a CSV, Parquet or Excel file, as floats on ascending dates.

    `column` is a name or a position counted from 1; without it the adjusted close is preferred. `symbol`
    picks one of several tickers. The other options are those of `read_price_file`. A file without dates
    gives an index of steps. `.attrs["source"]` says what was used and what was skipped.
    """
    file = read_price_file(path, column, symbol, **options)
    file.prices.attrs["source"] = file.describe()
    return file.prices


def read_price_file(
    path: str | Path,
    column: str | int | None = None,
    symbol: str | None = None,
    *,
    at_least: int = MIN_ROWS,
    **options: Any,
) -> PriceFile:
    """The prices with an account of their reading. `options` are the fields of `ReadingOptions`."""
    settings = ReadingOptions.parse(options)
    path = Path(path).expanduser()
    asked, symbol = (None if given is None else str(given) for given in (column, symbol))
    try:
        file = _read(path, _open(path, settings.sheet), asked, symbol, settings)
        _check_enough(file, max(at_least, 1))
    except InputError as error:
        raise InputError(_printable(f"{path}: {error}")) from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is damaged; export it again ({error})") from None
    return file


def _check_enough(file: PriceFile, at_least: int) -> None:
    values = file.prices.to_numpy()
    if len(values) < at_least:
        raise InputError(
            f"too few rows: column '{file.column}' has {len(values):,} usable prices, and at least "
            f"{at_least:,} are needed; export a longer period"
        )
    if len(values) > 1 and values.min() == values.max():
        raise InputError(
            f"column '{file.column}' is constant: every price is {values[0]:g}, so there are no returns to "
            "study; choose another with --column, or export a longer period"
        )


def _printable(text: str) -> str:
    """A file's control characters must not reach the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)


def _open(path: Path, sheet: str | None) -> Grid:
    if path.exists() and not path.is_file():
        raise InputError("it is not a file; name one file of prices")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"it has {size:,} bytes, and the limit is {MAX_BYTES:,}; split or resample it")
    with path.open("rb") as file:
        signature = file.read(4)
    if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return Workbook(path, sheet)
    return Parquet(path) if signature == b"PAR1" else Delimited(path)


def _read(
    path: Path, grid: Grid, asked: str | None, symbol: str | None, options: ReadingOptions
) -> PriceFile:
    layout = find_layout(grid)
    timeline = choose_timeline(layout.columns, options.date_column)
    rest = [column for column in layout.columns if column not in timeline.columns]
    tickers, certain = choosing.choose_symbols(rest, symbol)
    if symbol is not None and not certain and choosing.is_in_header(rest, symbol):
        tickers = None
    rest = [column for column in rest if column is not tickers or not certain]
    price = choosing.choose_price(rest, timeline, asked, symbol, by_row=tickers is not None)
    wanted = {column.position for column in (price, tickers, *timeline.columns) if column}
    body = grid.body(layout.start, len(layout.columns), sorted(wanted))
    if tickers and (certain or symbol is not None):
        body, symbol = _one_symbol(body, tickers, price, symbol)
    try:
        rows = _rows(grid, body, timeline, price, rest, options)
        prices = rows.series(body.misshapen)
    except CellProblem as problem:
        if isinstance(problem, RepeatedDate) and tickers and symbol is None:
            _one_symbol(body, tickers, price, None)
        raise InputError(f"{grid.row_word} {body.lines[problem.row]}: {problem}") from None
    notes = [f"The dates are from column '{timeline.days[0].label}'."] if timeline.rivals else []
    if not timeline.columns:
        notes.append("There are no dates, so the rows are taken as oldest first.")
    if price.by_shape:
        notes.append("No name says which column is the close, but the values do.")
    return PriceFile(path, prices, price.label, price.symbol or symbol, rows.skipped, tuple(notes))


def _one_symbol(body: Body, tickers: Column, price: Column, symbol: str | None) -> tuple[Body, str | None]:
    # A merged cell names its symbol on its first row only.
    cells = pc.utf8_trim_whitespace(pc.fill_null_forward(body.columns[tickers.position].cast(pa.string())))
    # Footers and repeated headers have text in this column too, but no price.
    priced = pc.is_valid(prices := body.columns[price.position])
    if pa.types.is_string(prices.type):
        priced = pc.match_substring_regex(prices, r"\d")
    known: dict[str, str] = {}
    for name in filter(None, cells.filter(priced).unique().to_pylist()):
        known.setdefault(name.casefold(), name)
    if symbol is None:
        if len(known) > 1:
            raise choosing.several_symbols(list(known.values()))
        return body, next(iter(known.values()), None)
    if symbol.casefold() not in known:
        raise choosing.unknown_symbol(symbol, list(known.values()))
    spellings = [name for name in cells.unique().to_pylist() if name and name.casefold() == symbol.casefold()]
    keep = pc.is_in(cells, pa.array(spellings)).to_numpy(zero_copy_only=False)
    places = np.cumsum(keep) - 1
    misshapen = {int(places[row]): why for row, why in body.misshapen.items() if keep[row]}
    columns = {position: column.filter(keep) for position, column in body.columns.items()}
    return Body(columns, body.lines[keep], misshapen), known[symbol.casefold()]


def _rows(
    grid: Grid,
    body: Body,
    timeline: Timeline,
    price: Column,
    rest: list[Column],
    options: ReadingOptions,
) -> Rows:
    cells = body.columns[price.position]
    beside = [cell for column in rest[:20] if column.kind == "number" for cell in column.sample]
    values = read_numbers(cells, options.decimal, beside, grid.separator)
    times: Any = np.arange(len(values), dtype=np.float64)
    stamps = None
    if timeline.days:
        stamps, *parts = (body.columns[column.position] for column in timeline.days)
        if parts:
            stamps = pc.binary_join_element_wise(*(part.cast(pa.string()) for part in (stamps, *parts)), "-")
        clocks = body.columns[timeline.clock.position] if timeline.clock else None
        times = read_times(stamps, clocks, options.date_order)
    elif timeline.steps:
        stamps = body.columns[timeline.steps.position]
        times = read_numbers(stamps, None, beside, grid.separator)
    return Rows(price, cells, stamps, values, times, body.lines, grid.row_word, options)
