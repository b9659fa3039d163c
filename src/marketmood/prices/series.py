"""One series out of a grid of cells: its columns are chosen, read, put in order and adjusted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.prices import choosing, names
from marketmood.prices.adjusting import split_divisors, splits_shown, whole_bars
from marketmood.prices.cells import matches
from marketmood.prices.grid import Body, Grid
from marketmood.prices.layout import Column, find_layout
from marketmood.prices.numbers import read_amounts, read_numbers
from marketmood.prices.options import ReadingOptions
from marketmood.prices.refusal import Refusal, Way
from marketmood.prices.rows import RepeatedDate, Rows
from marketmood.prices.shape import is_shifted
from marketmood.prices.timeline import Timeline, choose_timeline, tables_of
from marketmood.prices.times import read_times

Made = TypeVar("Made")
_ADJUSTMENTS = ("divisor", "factor", "adjusted close")


class Request(ReadingOptions):
    column: str | None = None
    symbol: str | None = None
    also: tuple[str, ...] = ()
    bars: bool = False
    keep_splits: bool = False


@dataclass(frozen=True)
class Series:
    prices: pd.Series  # on ascending dates, or on steps if the file has no dates
    column: str
    symbol: str | None
    skipped: dict[str, int]  # counts of rows, by reason
    notes: tuple[str, ...]
    others: pd.DataFrame  # the columns of `also`, row for row, with NaN where a cell is no number
    bars: pd.DataFrame | None  # open, high, low, close and volume, if they were asked for


@dataclass(frozen=True)
class _Choice:
    timeline: Timeline
    price: Column
    tickers: Column | None  # the column that may tell symbols apart
    by_ticker: bool  # whether it is known to
    rest: list[Column]  # the other columns of the price's table


def read_series(grid: Grid, request: Request) -> Series:
    layout = _once(grid, "layout", None, lambda: find_layout(grid))
    choice = _choose(layout.columns, request)
    timeline, price, tickers = choice.timeline, choice.price, choice.tickers
    fields = choosing.choose_fields(choice.rest, timeline, price)
    notes = [f"The dates are from column '{timeline.days[0].label}'."] if timeline.rivals else []
    if (
        request.column is None
        and (close := fields.get("close", price)) is not price
        and is_shifted(price, close)
    ):
        notes.append(f"Column '{price.label}' is adjusted by subtraction, which distorts returns.")
        price, choice = close, replace(choice, price=close)
    by_shape = not price.price and request.column is None and "open" in fields
    adjustments = () if price is fields.get("adjusted close") else _ADJUSTMENTS
    fields = {name: column for name, column in fields.items() if request.bars or name in adjustments}
    others = {name: choosing.choose_other(choice.rest, price, name) for name in request.also}
    wanted = (price, tickers, *timeline.columns, *fields.values(), *others.values())
    positions = sorted({column.position for column in wanted if column})
    body = _once(grid, "body", positions, lambda: grid.body(layout.start, len(layout.columns), positions))
    symbol = request.symbol
    if tickers and choice.by_ticker:
        body, symbol = _one_symbol(grid, body, tickers, price, symbol)
    beside = [cell for column in choice.rest[:20] if column.kind == "number" for cell in column.sample]
    try:
        rows = _rows(grid, body, choice, beside, request)
        used = rows.used(body.misshapen)

        def read(column: Column) -> Floats:
            cells = body.columns[column.position]
            values = read_amounts(cells, request.decimal, beside, grid.separator)[used]
            return np.where(np.isfinite(values), _unsigned(values, column), np.nan)

        cells = {name: read(column) for name, column in fields.items()}
        further = {name: read(column) for name, column in others.items()}
    except Refusal as refusal:
        if isinstance(refusal, RepeatedDate) and tickers and symbol is None:
            _one_symbol(grid, body, tickers, price, None)
        if refusal.row is not None:
            refusal.problem = f"{grid.row_word} {body.lines[refusal.row]}: {refusal.problem}"
        raise

    if len(used) and (empty := [name for name, values in further.items() if np.isnan(values).all()]):
        raise InputError(f"column '{empty[0]}' holds no numbers in the rows that have a price")
    if not timeline.columns:
        notes.append("There are no dates, so the rows are taken as oldest first.")
    if by_shape:
        notes.append(f"No name says which is the close, but the values show column {price.position + 1}.")
    values, index = rows.values[used], rows.index(used)
    if adjustments and len(used):
        values, note = _adjusted(values, index, cells, fields, request.keep_splits)
        notes += filter(None, [note])
    return Series(
        pd.Series(values, index, name=price.label),
        price.label,
        price.symbol or symbol,
        rows.skipped,
        tuple(notes),
        pd.DataFrame(further, index),
        pd.DataFrame(whole_bars(values, cells), index) if request.bars and len(used) else None,
    )


def _adjusted(
    values: Floats, index: pd.Index, cells: dict[str, Floats], fields: dict[str, Column], keep_splits: bool
) -> tuple[Floats, str]:
    """The prices without the splits that other columns show, and a note if they changed."""
    name = next((name for name in ("divisor", "factor") if name in cells), None)
    if name and not (keep_splits and "adjusted close" in cells):
        divisors = split_divisors(values, cells[name], name == "divisor")
        if divisors is not None:
            return values / divisors, f"The prices are adjusted by column '{fields[name].label}'."
    if keep_splits or "adjusted close" not in cells:
        return values, ""
    splits = splits_shown(values, cells["adjusted close"])
    if not splits.any():
        return values, ""
    rows = choosing.listing(index[splits != 0].astype(str))
    note = f"The splits that column '{fields['adjusted close'].label}' shows are taken out: {rows}."
    return values * np.exp(splits.sum() - splits.cumsum()), note


def _choose(columns: list[Column], request: Request) -> _Choice:
    tables, symbol = tables_of(columns), request.symbol
    if request.date_column and not all(any(c.name == request.date_column for c in table) for table in tables):
        tables = [columns]
    tables = [table for table in tables if any(symbol in column.sample for column in table)] or tables
    timelines = [choose_timeline(table, request) for table in tables]
    times = {column.position for timeline in timelines for column in (*timeline.columns, *timeline.rivals)}
    rest = [column for table in tables for column in table if column.position not in times]
    tickers, certain = choosing.choose_symbols(rest, symbol)
    if symbol is not None and not certain and choosing.is_in_header(rest, symbol):
        tickers = None
    rest = [column for column in rest if column is not tickers or not certain]
    price = choosing.choose_price(rest, timelines[0], request.column, symbol, by_row=tickers is not None)
    if len(tables) > 1:  # all else must come from the price's own table
        return _choose(next(table for table in tables if price.position <= table[-1].position), request)
    return _Choice(timelines[0], price, tickers, certain or symbol is not None, rest)


def _once(grid: Grid, what: str, key: Any, make: Callable[[], Made]) -> Made:
    """Only the latest of each kind is kept."""
    if what not in grid.memo or grid.memo[what][0] != key:
        grid.memo[what] = key, make()
    return grid.memo[what][1]


def _one_symbol(
    grid: Grid, body: Body, tickers: Column, price: Column, symbol: str | None
) -> tuple[Body, str | None]:
    key = tickers.position, price.position, len(body.lines)
    known, rows = _once(grid, "symbols", key, lambda: _symbols(body, tickers, price))
    if symbol is None:
        if len(known) > 1:
            raise choosing.several_symbols(list(known.values()))
        return body, next(iter(known.values()), None)
    if symbol.casefold() not in known:
        raise choosing.unknown_symbol(symbol, list(known.values()))
    own = rows[symbol.casefold()]
    misshapen = {int(np.searchsorted(own, row)): why for row, why in body.misshapen.items() if row in own}
    columns = {position: column.take(own) for position, column in body.columns.items()}
    return Body(columns, body.lines[own], misshapen), known[symbol.casefold()]


def _symbols(body: Body, tickers: Column, price: Column) -> tuple[dict[str, str], dict[Any, Any]]:
    """Each symbol's first spelling and its rows, by its name in lower case."""
    # A merged cell names its symbol on its first row only.
    cells = pc.utf8_trim_whitespace(pc.fill_null_forward(body.columns[tickers.position].cast(pa.string())))
    # Footers and repeated headers have text in this column too, but no price.
    priced = pc.is_valid(prices := body.columns[price.position])
    if pa.types.is_string(prices.type):
        priced = pc.match_substring_regex(prices, r"\d")
    known: dict[str, str] = {}
    for name in filter(None, cells.filter(priced).unique().to_pylist()):
        known.setdefault(name.casefold(), name)
    folded = cells.dictionary_encode().to_pandas().map(str.casefold, na_action="ignore")
    return known, folded.groupby(folded, observed=True).indices


def _rows(grid: Grid, body: Body, choice: _Choice, beside: list[str], request: Request) -> Rows:
    timeline, price = choice.timeline, choice.price
    cells = body.columns[price.position]
    values = _unsigned(read_numbers(cells, request.decimal, beside, grid.separator), price)
    if names.is_signed_by_crsp(price.name):
        cells = pc.if_else(np.isnan(values) & matches(cells.cast(pa.string()), r"^[\s0.]+$"), None, cells)
    times: Any = np.arange(len(values), dtype=np.float64)
    stamps = None
    if timeline.days:
        stamps, clocks = timeline.joined(body.columns)
        times = read_times(stamps, clocks, request)
    elif timeline.steps:
        stamps = body.columns[timeline.steps.position]
        times = read_numbers(stamps, None, beside, grid.separator)
    ways = (
        choosing.other_prices(choice.rest, price),
        Way("take other dates with", "date_column", [c.name or str(c.position + 1) for c in timeline.rivals]),
    )
    return Rows(price, cells, stamps, values, times, body.lines, grid.row_word, request, *ways)


def _unsigned(values: Floats, column: Column) -> Floats:
    return np.where(values == 0, np.nan, np.abs(values)) if names.is_signed_by_crsp(column.name) else values
