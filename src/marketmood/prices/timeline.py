"""Which columns put the rows in order: dates, times of day or steps."""

from dataclasses import dataclass

import numpy as np

from marketmood.prices import names
from marketmood.prices.layout import Column, columns_named
from marketmood.prices.numbers import sample_values


@dataclass(frozen=True)
class Timeline:
    """The columns that order the rows. Without any, the order is the file's."""

    days: tuple[Column, ...] = ()  # one column, or a year, a month and a day
    clock: Column | None = None
    steps: Column | None = None
    rivals: bool = False  # whether other columns hold dates too

    @property
    def columns(self) -> list[Column]:
        return [column for column in (*self.days, self.clock, self.steps) if column]


def choose_timeline(columns: list[Column], asked: str | None) -> Timeline:
    if asked is not None:
        day = columns_named(columns, asked)[0]
        return Timeline((day,), _clock(columns, day)) if _is_dated(day, True) else Timeline(steps=day)
    by_name = {column.name.casefold(): column for column in columns if column.kind == "number"}
    dated = [column for column in columns if column.kind == "date"]
    dated = dated or [column for column in columns if _is_dated(column, _is_timely(column))]
    if not dated and {"year", "month", "day"} <= by_name.keys():
        return Timeline((by_name["year"], by_name["month"], by_name["day"]))
    if dated:
        day = _main_date(dated)
        return Timeline((day,), _clock(columns, day), rivals=len(dated) > 1)
    for column in columns:
        if column.kind == "number" and (
            names.is_step(column.name) or _is_timely(column) or counts_rows(column)
        ):
            return Timeline(steps=column) if len(columns) > 1 or names.is_step(column.name) else Timeline()
    for column in columns:
        leading_text = column.kind == "text" and column.position == 0 and not names.is_symbol(column.name)
        if column.kind == "clock" or _is_timely(column) or leading_text:
            return Timeline((column,))  # its first cell is then refused, with its line
    return Timeline()


def _is_timely(column: Column) -> bool:
    return names.is_date(column.name) or names.is_time(column.name)


def _is_dated(column: Column, named: bool) -> bool:
    """Large numbers are dates if they are `named` so, or if they are nothing else and only move one way."""
    if column.kind != "number":
        return column.kind == "date" or (named and column.kind == "text" and column.position == 0)
    known = names.price_name(column.name) or names.is_other(column.name)
    if not named and (known or (not column.name and column.position > 1)):
        return False
    values = sample_values(column.sample)
    values = values[np.isfinite(values)]
    if not len(values):
        return False
    size = np.median(np.abs(values))
    if named:
        return bool(size > 1e7 or (size > 10_000 and values.min() > 1_000 and not names.is_time(column.name)))
    moves = np.sign(np.diff(values))
    return bool(size > 1e7 and abs(moves.sum()) > 0.8 * np.count_nonzero(moves))


def counts_rows(column: Column) -> bool:
    """Whether this is a first column of row numbers."""
    if column.position or names.price_name(column.name) or not "".join(column.sample[:5]).isdecimal():
        return False
    return bool(len(column.sample) > 1 and abs(np.median(np.diff(sample_values(column.sample)))) == 1)


def _main_date(dated: list[Column]) -> Column:
    """Of several, one that changes from row to row. Exchanges label a bar by its open time."""
    distinct = [len(set(column.sample)) for column in dated]
    varied = [column for column, count in zip(dated, distinct, strict=True) if count >= 0.9 * max(distinct)]
    plain = [column for column in varied if _is_timely(column) and len(names.words(column.name)) == 1]
    named = plain or [column for column in varied if _is_timely(column)] or varied
    return min(named, key=lambda column: "close" in column.name.casefold())


def _clock(columns: list[Column], day: Column) -> Column | None:
    if any(":" in cell and "00:00:00" not in cell for cell in day.sample):
        return None
    for column in columns:
        compact = column.kind == "number" and names.words(column.name) == ("time",) and column is not day
        if column.kind == "clock" or (compact and all(len(c) <= 6 and "." not in c for c in column.sample)):
            return column
    return None
