"""Which columns hold the dates, the prices and the symbols."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from marketmood.config.reading_options import option
from marketmood.errors import InputError, suggest
from marketmood.prices import names
from marketmood.prices.layout import Column
from marketmood.prices.numbers import sample_values


@dataclass(frozen=True)
class Timeline:
    """The columns that order the rows. Without any, the order is the file's."""

    days: tuple[Column, ...] = ()  # one column, or a year, a month and a day
    clock: Column | None = None
    steps: Column | None = None

    @property
    def columns(self) -> list[Column]:
        return [column for column in (*self.days, self.clock, self.steps) if column]


def choose_timeline(columns: list[Column], asked: str | None) -> Timeline:
    if asked is not None:
        day = _named(columns, asked)[0]
        return Timeline((day,), _clock(columns, day)) if _is_dated(day, True) else Timeline(steps=day)
    by_name = {column.name.casefold(): column for column in columns if column.kind == "number"}
    dated = [column for column in columns if column.kind == "date"]
    dated = dated or [column for column in columns if _is_dated(column, _is_timely(column))]
    if not dated and {"year", "month", "day"} <= by_name.keys():
        return Timeline((by_name["year"], by_name["month"], by_name["day"]))
    if dated:
        day = _main_date(dated)
        return Timeline((day,), _clock(columns, day))
    for column in columns:
        if column.kind == "number" and (names.is_step(column.name) or _is_counter(column, columns)):
            return Timeline(steps=column)
    for column in columns:
        if column.kind == "clock" or _is_timely(column) or (column.kind == "text" and column.position == 0):
            if not names.is_symbol(column.name):
                return Timeline((column,))  # its first cell is then refused, with its line
    return Timeline()


def choose_price(columns: list[Column], asked: str | None, symbol: str | None, by_row: bool) -> Column:
    """Of the columns that are not the timeline's. `by_row` says that a column of symbols selects rows."""
    pool = [
        column for column in columns if column.kind in ("number", "empty") or names.price_name(column.name)
    ]
    if asked is not None:
        pool = _named(columns, asked)
    if symbol is not None and not by_row:
        pool = _of_symbol(pool, symbol)
    tickers = list(dict.fromkeys(column.symbol for column in pool if column.symbol))
    if len(tickers) > 1:
        raise several_symbols(tickers)
    if len(pool) == 1 and (asked is not None or (symbol is not None and not by_row)):
        return pool[0]
    pool = [column for column in pool if column.kind != "empty"] or pool
    best = _best_named(pool) or [c for c in pool if c.kind == "number" and not names.is_other(c.name)]
    if len(best) == 1:
        return best[0]
    if not any(column.name for column in pool) and _is_open_high_low_close(pool[:4]):
        return pool[3]
    if len(pool) == 1 and names.is_return(pool[0].name):
        raise returns_given(pool[0])
    if not pool:
        raise InputError("no column beside the dates holds numbers; export the prices again")
    shown = best or pool
    labels = [c.label for c in shown]
    labels = labels if len(set(labels)) == len(labels) else [f"#{c.position + 1}" for c in shown]
    problem = "several columns could be the price" if best else "no column is named as a closing price"
    raise InputError(
        f"{problem}: {listing(labels)}; choose one, as in {option('column', labels[0].lstrip('#'))}"
    )


def choose_symbols(columns: list[Column], symbol: str | None) -> tuple[Column | None, bool]:
    """The column that may tell several series apart, and whether its name says so."""
    named = [column for column in columns if names.is_symbol(column.name) and not column.symbol]
    if named:
        return named[0], True
    texts = [column for column in columns if column.kind == "text" and not names.price_name(column.name)]
    texts += [column for column in columns if column.name.casefold() in ("code", "id")]
    holding = [column for column in texts if symbol in column.sample]
    return next(iter(holding or sorted(texts, key=lambda column: len(set(column.sample)) == 1)), None), False


def is_in_header(columns: list[Column], symbol: str) -> bool:
    return any(symbol.casefold() in map(str.casefold, _symbols_of(column)) for column in columns)


def several_symbols(symbols: list[str]) -> InputError:
    return InputError(
        f"it holds {len(symbols):,} symbols: {listing(symbols)}; choose one, as in {option('symbol', symbols[0])}"
    )


def unknown_symbol(symbol: str, known: list[str]) -> InputError:
    hint = f"choose from {listing(known)}" if known else "the file names none, so leave the symbol out"
    return InputError(f"there is no symbol '{symbol}'; {hint}")


def returns_given(column: Column, evidence: str = "") -> InputError:
    return InputError(
        f"column '{column.label}' holds returns, not prices{evidence}; choose a column of prices with "
        "--column, or compound the returns first, as in 100 * (1 + returns).cumprod()"
    )


def listing(items: Iterable[str], most: int = 12) -> str:
    shown = [item[:40] for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def _named(columns: list[Column], asked: str) -> list[Column]:
    found = [column for column in columns if column.name == asked]
    found = found or [c for c in columns if c.name and names.words(c.name) == names.words(asked) != ()]
    found = found or [c for c in columns if asked in (str(c.position + 1), f"#{c.position + 1}")]
    found = found or [c for c in columns if c.symbol.casefold() == asked.casefold() != ""]
    if not found:
        known = list(dict.fromkeys(column.label for column in columns))
        raise InputError(f"there is no column '{asked}' to use; {suggest(asked, known[:200])}")
    return found


def _symbols_of(column: Column) -> list[str]:
    if column.symbol:
        return [column.symbol]
    price = names.price_name(column.name)
    return [column.name, price.rest] if price else [column.name]


def _of_symbol(pool: list[Column], symbol: str) -> list[Column]:
    found = [column for column in pool if is_in_header([column], symbol)]
    found = found or [c for c in pool if names.words(_symbols_of(c)[-1]) == names.words(symbol) != ()]
    if not found:
        known = [_symbols_of(column)[-1] for column in pool if not names.is_other(column.name)]
        raise unknown_symbol(symbol, list(dict.fromkeys(filter(None, known))))
    return found


def _best_named(pool: list[Column]) -> list[Column]:
    named = [(column, name) for column in pool if (name := names.price_name(column.name))]
    if not named:
        return []
    rank = min(name.rank for _, name in named)
    best = [(column, name) for column, name in named if name.rank == rank]
    plain = [column for column, name in best if not name.rest]
    if not plain and rank > 2 and len(pool) > len(best):
        # "Gold price" beside "Silver" is one of two series.
        return [c for c in pool if c.kind == "number" and not names.is_other(c.name)]
    return plain or [column for column, _ in best]


def _is_open_high_low_close(columns: list[Column]) -> bool:
    if len(columns) < 4:
        return False
    values = np.array([sample_values(column.sample) for column in columns])
    values = values[:, np.isfinite(values).all(axis=0)]
    ordered = (values[1] == values.max(axis=0)) & (values[2] == values.min(axis=0))
    return bool(len(ordered) and ordered.mean() > 0.95)


def _is_timely(column: Column) -> bool:
    return names.is_date(column.name) or names.is_time(column.name)


def _is_dated(column: Column, named: bool) -> bool:
    """Numbers are dates if they are named so and are large enough, or have no name and only move one way."""
    if column.kind != "number" or not (named or (not column.name and column.position < 2)):
        return column.kind == "date" or (named and column.kind == "text" and column.position == 0)
    values = sample_values(column.sample)
    values = values[np.isfinite(values)]
    if not len(values):
        return False
    size = np.median(np.abs(values))
    if named:
        return bool(size > 1e7 or (size > 10_000 and not names.is_time(column.name)))
    return bool(size > 1e7 and abs(np.sign(np.diff(values)).sum()) > 0.8 * (len(values) - 1))


def _is_counter(column: Column, columns: list[Column]) -> bool:
    if column.position or len(columns) == 1 or names.price_name(column.name):
        return False
    return bool(len(column.sample) > 1 and np.median(np.diff(sample_values(column.sample))) == 1)


def _main_date(dated: list[Column]) -> Column:
    """Of several, one that changes from row to row. Open and close times tell the same story."""
    distinct = [len(set(column.sample)) for column in dated]
    varied = [column for column, count in zip(dated, distinct, strict=True) if count >= 0.9 * max(distinct)]
    plain = [column for column in varied if _is_timely(column) and len(names.words(column.name)) == 1]
    return (plain or [column for column in varied if _is_timely(column)] or varied)[0]


def _clock(columns: list[Column], day: Column) -> Column | None:
    if any(":" in cell and "00:00:00" not in cell for cell in day.sample):
        return None
    for column in columns:
        compact = column.kind == "number" and names.words(column.name) == ("time",) and column is not day
        if column.kind == "clock" or (compact and all(len(c) <= 6 and "." not in c for c in column.sample)):
            return column
    return None
