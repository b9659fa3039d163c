"""From the cells of one series to its prices in order of time. Each row is used, counted or refused."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from marketmood.core.arrays import Floats, Ints
from marketmood.prices.cells import is_text, matches
from marketmood.prices.choosing import COMPOUND
from marketmood.prices.layout import Column
from marketmood.prices.options import ReadingOptions
from marketmood.prices.refusal import Refusal, Way
from marketmood.prices.times import Times

UNREADABLE, REPEATED = "unreadable", "with a repeated date"
_SHORTEST_DAY = np.timedelta64(20, "h")


class RepeatedDate(Refusal):
    pass


@dataclass
class Rows:
    column: Column
    price_cells: pa.Array
    time_cells: pa.Array | None
    values: Floats
    times: Times | Floats  # dates, or else the numbers of steps
    lines: Ints
    row_word: str
    options: ReadingOptions
    other_prices: Way
    other_dates: Way
    skipped: dict[str, int] = field(default_factory=dict)

    def used(self, misshapen: dict[int, str]) -> Ints:
        """The rows that make the series, oldest first."""
        usable = self._readable(misshapen)
        self._refuse_returns(usable)
        nonpositive = usable & (self.values <= 0)
        if nonpositive.any() and not self.options.skip_nonpositive:
            row, values = int(nonpositive.argmax()), self.values[usable]
            # A series that drifts through zero has had dividends subtracted, which distorts every return.
            steps = np.abs(np.diff(values))
            sinks = (steps[np.diff(values < 0)] < 10 * pd.Series(steps).median()).any()
            skip = [] if sinks else [Way("leave such rows out with", "skip_nonpositive")]
            problem = f"the price is {self.values[row]:g}{_and_more(nonpositive)}"
            remedy = "export prices that are adjusted by ratios" if sinks else "correct it"
            raise Refusal(
                f"{problem}, but returns need prices above zero", remedy, *skip, self.other_prices, row=row
            )
        self._count("with a price of zero or below", nonpositive)
        return self._in_order(np.flatnonzero(usable & ~nonpositive))

    @property
    def _keys(self) -> Any:
        if not isinstance(self.times, Times):
            return self.times
        return self.times.local if self.times.utc is None else self.times.utc

    def _readable(self, misshapen: dict[int, str]) -> Any:
        timed, priced = ~np.isnan(self._keys), np.isfinite(self.values)
        broken = np.zeros(len(timed), bool)
        broken[list(misshapen)] = True
        broken &= timed
        # A word in place of a price, as in "closed" or "0.77 Dividend", is a note. A digit is damage.
        gaps = np.flatnonzero(timed & ~priced)
        if is_text(self.price_cells):
            cells = self.price_cells.take(gaps)
            if matches(cells, r"\d\s*%\s*$").sum() > priced.sum():
                raise self._returns("its cells are percentages")
            broken[gaps[matches(cells, r"\pN") & ~matches(cells, r"\pL{5}|#")]] = True
        undated = np.flatnonzero(~timed)
        # Below the last date, a number beside a word is a total.
        footer = np.arange(len(timed)) > (np.flatnonzero(timed)[-1] if timed.any() else len(timed))
        broken |= priced & ~timed & (~footer | self._dates_like(r"^\s*[\d#]", undated))
        # A formula's error, such as #NAME?, is a note too, unless it took many of the dates.
        failed = priced & self._dates_like(r"^\s*#", undated)
        failed &= (priced & ~timed).sum() < 0.2 * timed.sum()
        broken &= ~failed
        if broken.any() and not self.options.skip_unreadable:
            raise self._unreadable(broken, timed, misshapen)
        self._count("without a price", timed & ~priced & ~broken)
        self._count(UNREADABLE, broken)
        self._count("with an error for a date", failed)
        self._count("of notes", self._dates_like(r"\S", undated) & ~broken & ~failed)
        return timed & priced & ~broken

    def _dates_like(self, pattern: str, rows: Ints) -> Any:
        """For every row, whether it is one of `rows` and its date's cell matches."""
        found = np.zeros(len(self.values), bool)
        if self.time_cells is not None:
            found[rows] = matches(self.time_cells.take(rows).cast(pa.string()), pattern)
        return found

    def _unreadable(self, broken: Any, timed: Any, misshapen: dict[int, str]) -> Refusal:
        row = int(broken.argmax())
        remedy, ways = "correct it", [Way("leave such rows out with", "skip_unreadable")]
        if timed[row]:
            price = _quoted(self.price_cells, row)
            problem = misshapen.get(row, f"the price {price} is not a number like the others")
        elif timed.any():
            problem = f"{_quoted(self.time_cells, row)} is not a date like the others"
        else:
            problem = f"{_quoted(self.time_cells, row)} is not a date that can be read"
            remedy, ways = "write dates like 2024-01-31", [self.other_dates]
        return Refusal(problem + _and_more(broken), remedy, *ways, row=row)

    def _returns(self, evidence: str, *ways: Way, row: int | None = None) -> Refusal:
        problem = f"column '{self.column.label}' holds returns, not prices ({evidence})"
        return Refusal(problem, COMPOUND, self.other_prices, *ways, row=row)

    def _refuse_returns(self, usable: Any) -> None:
        """Prices remember their last value, and returns do not."""
        values = self.values[usable]
        if len(values) < 5 or not 0 < np.ptp(values) < 1e100:
            return
        negative = values < 0
        around_one = abs(values.mean() - 1) < 0.02 and values.std() > 0.002 and len(values) >= 50
        if not (negative.mean() > 0.15 or (around_one and not self.options.not_returns)):
            return
        if np.var(np.diff(values)) < values.var():  # a lag-one autocorrelation above a half
            return
        if negative.any():
            row = int(np.flatnonzero(usable)[negative.argmax()])
            evidence = f"{negative.mean():.0%} of its values are negative, like this {self.values[row]:g}"
            raise self._returns(evidence, row=row)
        way = Way("take them as prices with", "not_returns")
        raise self._returns("it jumps around 1, as gross returns do", way, row=int(usable.argmax()))

    def _in_order(self, rows: Ints) -> Ints:
        keys = self._keys[rows]
        if (keys[1:] > keys[:-1]).all():
            return rows
        rows = rows[np.argsort(keys, kind="stable")]
        keys, values = self._keys[rows], self.values[rows]
        repeats = keys[1:] == keys[:-1]
        conflicts = repeats & (values[1:] != values[:-1])
        if conflicts.any() and not self.options.duplicates:
            place = int(conflicts.argmax())
            earlier, later = rows[place : place + 2]
            raise RepeatedDate(
                f"{_quoted(self.time_cells, later)} has the price {self.values[later]:.10g}, but "
                f"{self.values[earlier]:.10g} on {self.row_word} {self.lines[earlier]}{_and_more(conflicts)}",
                "give each row a date of its own",
                Way("keep one with", "duplicates", ["first", "last"], shown=2),
                self.other_dates,
                row=int(later),
            )
        self._count(REPEATED, repeats)
        dropped = (
            np.append(repeats, False) if self.options.duplicates == "last" else np.insert(repeats, 0, False)
        )
        self._check_order(rows[~dropped])
        return rows[~dropped]

    def _check_order(self, rows: Ints) -> None:
        """Prices move least from row to row in their true order, so sorting must not make them rougher."""
        ordered, filed = (np.abs(np.diff(np.log(self.values[each]))) ** 0.5 for each in (rows, np.sort(rows)))
        if len(rows) > 10 and ordered.sum() > 1.3 * filed.sum() and not self._is_sorted_by_price(rows):
            row = int(rows[1:][np.abs(np.diff(rows)).argmax()])
            raise Refusal(
                f"{_quoted(self.time_cells, row)} and the other dates seem to be misread: in their order the "
                "prices jump about, and in the file's order they do not",
                "write dates like 2024-01-31",
                Way("say how they are written with", "date_order", ["dmy", "mdy", "ymd"]),
                self.other_dates,
                row=row,
            )

    def _is_sorted_by_price(self, rows: Ints) -> bool:
        return bool(abs(np.corrcoef(rows, self.values[rows].argsort().argsort())[0, 1]) > 0.95)

    def index(self, rows: Ints) -> pd.Index:
        if not isinstance(self.times, Times):
            steps = self.times[rows]
            whole = (np.abs(steps) < 2**53).all() and (steps % 1 == 0).all()
            return pd.Index(steps.astype(np.int64) if whole else steps, name="step")
        local = self.times.local[rows]
        # A daily price belongs to its exchange's calendar date, which in UTC may be the day before.
        if self.times.utc is None or _is_daily(np.diff(local)):
            return pd.DatetimeIndex(local, name="date")
        return pd.DatetimeIndex(self.times.utc[rows], name="date").tz_localize("UTC")

    def _count(self, reason: str, rows: Any) -> None:
        if count := int(rows.sum()):
            self.skipped[reason] = count


def _is_daily(gaps: Any) -> bool:
    return bool((gaps > np.timedelta64(0, "us")).all() and 2 * (gaps >= _SHORTEST_DAY).sum() >= len(gaps))


def _quoted(cells: pa.Array | None, row: int) -> str:
    value = None if cells is None else cells[row].as_py()
    return "an empty cell" if value is None else f"{str(value).strip()[:60]!r}"


def _and_more(rows: Any) -> str:
    others = int(rows.sum()) - 1
    return f" ({others:,} more {'row is' if others == 1 else 'rows are'} like it)" if others else ""
