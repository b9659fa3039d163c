"""Which columns put the rows in order: dates, times of day or steps."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from marketmood.prices import names
from marketmood.prices.date_numbers import without_the_point
from marketmood.prices.layout import Column, columns_named
from marketmood.prices.numbers import sample_values
from marketmood.prices.options import ReadingOptions


@dataclass(frozen=True)
class Timeline:
    """The columns that order the rows. Without any, the order is the file's."""

    days: list[Column] = field(default_factory=list)  # one column, or a year and its parts
    clocks: list[Column] = field(default_factory=list)  # one column, or an hour and a minute
    steps: Column | None = None
    rivals: list[Column] = field(default_factory=list)  # other columns of dates

    @property
    def columns(self) -> list[Column]:
        return [column for column in (*self.days, *self.clocks, self.steps) if column]

    def joined(self, cells: dict[int, pa.Array]) -> tuple[pa.Array, pa.Array | None]:
        """The dates as one column, and the times of day as another."""

        def texts(columns: list[Column]) -> list[pa.Array]:
            written = (cells[column.position].cast(pa.string()) for column in columns)
            return [
                pc.replace_substring_regex(each, r"^\s+|(?:[.,]0+|[年月日])?\s*$", "") for each in written
            ]

        days = cells[self.days[0].position]
        if len(self.days) > 1:
            year, *parts = texts(self.days)
            if names.part_of_time(self.days[1].name) == "quarter":
                parts = [pc.replace_substring_regex(parts[0], r"^\D*(\d)\D*$", r"q\1")]
            # A year is often written on its first row only.
            days = pc.binary_join_element_wise(pc.fill_null_forward(year), *parts, "-")
        if self.clocks and names.part_of_time(self.clocks[0].name) and self.clocks[0].kind == "number":
            parts = [pc.utf8_lpad(part, 2, "0") for part in texts(self.clocks)]
            return days, pc.binary_join_element_wise(*parts, "00", ":")
        return days, cells[self.clocks[0].position] if self.clocks else None


def choose_timeline(columns: list[Column], options: ReadingOptions) -> Timeline:
    counted = options.date_origin is not None
    if options.date_column is not None:
        day = columns_named(columns, options.date_column)[0]
        return (
            Timeline([day], _clocks(columns, day)) if counted or _is_dated(day, True) else Timeline(steps=day)
        )
    dated = _dated(columns)
    parts = {
        names.part_of_time(column.name): column for column in reversed(columns) if column.kind != "empty"
    }
    for layout in (["year", "month", "day"], ["year", "month"], ["year", "quarter"]):
        if parts.keys() >= set(layout) and all(c.kind == "text" or c.is_constant for c in dated):
            return Timeline([parts[part] for part in layout], _clocks(columns, parts[layout[-1]]))
    if dated:
        day = _main_date(dated)
        return Timeline([day], _clocks(columns, day), rivals=[c for c in dated if c is not day])
    if leading := _leading_parts(columns):
        return Timeline(leading, _clocks(columns, leading[-1]))
    for column in columns:
        is_step = names.is_step(column.name)
        if column.kind == "number" and (is_step or _is_timely(column) or counts_rows(column)):
            if counted:
                return Timeline([column])
            return Timeline(steps=column) if len(columns) > 1 or is_step else Timeline()
    for column in columns:
        leading_text = column.kind == "text" and column.position == 0 and not names.is_symbol(column.name)
        if column.kind == "clock" or _is_timely(column) or leading_text:
            return Timeline([column])  # its first cell is then refused, with its line
    return Timeline()


def tables_of(columns: list[Column]) -> list[list[Column]]:
    """The tables that stand side by side, each with its own dates. Most files hold one."""
    dated = [column for column in _dated(columns) if not column.is_constant]
    if len(dated) < 2:
        return [columns]
    if [column for column in columns if column.kind != "empty"][-1] is dated[-1]:
        cuts = [0, *(column.position + 1 for column in dated)]  # the dates stand to the right
    else:
        cuts = [0, *(column.position for column in dated[1:]), len(columns)]
    tables = [columns[start:end] for start, end in pairwise(cuts)]
    filled = [[column for column in table if column.kind != "empty"] for table in tables]
    priced = all(any(c.kind == "number" and not names.is_other(c.name) for c in table) for table in filled)
    # One table may have further dates too, such as an expiry. Their names and their places tell.
    kinds = {
        frozenset(
            names.kind_of_date(day.name).difference(*(names.words(c.name) for c in table if c is not day))
        )
        for day, table in zip(dated, tables, strict=True)
    }
    shapes = {tuple((column.kind, bool(column.price)) for column in table) for table in filled}
    return tables if priced and (len(kinds) == 1 or len(shapes) == 1) else [columns]


def counts_rows(column: Column) -> bool:
    """Whether this is a first column of row numbers."""
    if column.position or column.price or not "".join(column.sample[:5]).isdecimal():
        return False
    return bool(len(column.sample) > 1 and abs(np.median(np.diff(sample_values(column.sample)))) == 1)


def _dated(columns: list[Column]) -> list[Column]:
    written = [column for column in columns if column.kind == "date"]
    counted = (c for c in columns if c.kind != "date" and (not written or names.is_date(c.name)))
    found = written + [column for column in counted if _is_dated(column, _is_timely(column))]
    return sorted(found, key=lambda column: column.position)


def _leading_parts(columns: list[Column]) -> list[Column]:
    """First columns whose values are years, months and perhaps days, whatever their names."""
    parts = []
    for column, (least, most) in zip(columns[:-1], [(1700, 2200), (1, 12), (1, 31)], strict=False):
        if not all(cell.isdecimal() and least <= int(cell) <= most for cell in column.sample[:40]):
            break
        parts.append(column)
    # Quarters are no months.
    return parts if len(parts) == 3 or (len(parts) == 2 and len(set(parts[1].sample)) > 5) else []


def _is_timely(column: Column) -> bool:
    return names.is_date(column.name) or names.is_time(column.name)


def _is_dated(column: Column, named: bool) -> bool:
    """Large numbers are dates if they are `named` so, or if they are nothing else and only move one way."""
    if column.kind != "number":
        return column.kind == "date" or (named and column.kind == "text" and column.position == 0)
    known = column.price or names.is_other(column.name)
    if not named and (known or (not column.name and column.position > 1)):
        return False
    values = sample_values(column.sample)
    decimal = without_the_point(values, pa.array(column.sample, pa.string())) is not None
    values = values[np.isfinite(values)]
    if not len(values):
        return False
    size, gaps = np.median(np.abs(values)), np.diff(values)
    one_way = abs(np.sign(gaps).sum()) > 0.8 * np.count_nonzero(gaps)
    if decimal and (names.is_date(column.name) or (one_way and np.mean(gaps != 0) > 0.8)):
        return True
    if not named:
        return bool(size > 1e7 and one_way)
    skips_weekends = np.mean(np.abs(gaps[:50]) == 3) > 0.1 and np.median(np.abs(gaps[:50])) == 1
    counts_days = values.min() > 366 if skips_weekends else size > 10_000 and values.min() > 1_000
    return bool(size > 1e7 or (counts_days and not names.is_time(column.name)))


def _main_date(dated: list[Column]) -> Column:
    """Of several, one that changes from row to row. Exchanges label a bar by its open time."""
    distinct = [len(set(column.sample)) for column in dated]
    varied = [column for column, count in zip(dated, distinct, strict=True) if count >= 0.9 * max(distinct)]
    plain = [column for column in varied if _is_timely(column) and not names.kind_of_date(column.name)]
    named = plain or [column for column in varied if _is_timely(column)] or varied
    return min(named, key=lambda column: ("close" in column.name.casefold(), column.kind != "date"))


def _clocks(columns: list[Column], day: Column) -> list[Column]:
    if any(":" in cell and "00:00:00" not in cell for cell in day.sample if len(cell) > 7):
        return []
    for before, column in pairwise([day, *columns]):
        # Without a name, digits are a time of day if they follow a date that repeats.
        follows = column.position == day.position + 1
        repeats = follows and not column.name and 2 * len(set(day.sample)) < len(day.sample)
        digits = column.kind == "number" and all(len(c) <= 6 and "." not in c for c in column.sample)
        compact = digits and column is not day and (repeats or names.words(column.name) == ("time",))
        if compact or (column.kind == "clock" and (before is day or before.kind != "date")):
            return [column]
    parts = {names.part_of_time(column.name): column for column in columns if column.kind == "number"}
    return [parts[part] for part in ("hour", "minute") if part in parts and "hour" in parts]
