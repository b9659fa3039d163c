"""Telling the columns of a price bar from their values, for headers that are missing or not understood."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from marketmood.core.errors import InputError
from marketmood.prices.layout import Column
from marketmood.prices.numbers import sample_values
from marketmood.prices.options import ReadingOptions
from marketmood.prices.timeline import Timeline
from marketmood.prices.times import read_times

MAX_COLUMNS = 12


def bar_by_shape(columns: list[Column], timeline: Timeline) -> dict[str, Column]:
    """The open, high, low and close among four neighbours, and any adjusted close and volume after them."""
    step = -1 if len(timeline.days) == 1 and _is_newest_first(timeline.days[0]) else 1
    starts = range(min(len(columns), MAX_COLUMNS) - 3 if timeline.days else 0)
    found = [(*bar, first) for first in starts if (bar := _bar(columns[first : first + 4], step))]
    if not found:
        return {}
    _, best, first = min(found, key=lambda each: each[0])
    for column in columns[first + 4 : MAX_COLUMNS]:
        best.setdefault("adjusted close" if _is_adjusted(column, best["close"]) else "volume", column)
    return best


def _bar(four: list[Column], step: int) -> tuple[float, dict[str, Column]] | None:
    """The high and low bound the others, and an open lies nearer to the close before it than the reverse.

    Gives the ratio of those two distances too.
    """
    values = np.array([sample_values(column.sample)[::step] for column in four])
    values = values[:, np.isfinite(values).all(axis=0)]
    if values.shape[1] < 2:
        return None
    low, *between, high = np.argsort(values.mean(axis=1), kind="stable")
    bounded = (values[high] == values.max(axis=0)) & (values[low] == values.min(axis=0))
    if np.mean(bounded & (values[high] < 10 * values[low])) < 0.95:
        return None
    for opening, close in (sorted(between), sorted(between, reverse=True)):
        forward = np.median(np.abs(values[opening, 1:] - values[close, :-1]))
        backward = np.median(np.abs(values[close, 1:] - values[opening, :-1]))
        # Without a header the usual order stands unless the values deny it. Named columns could be four
        # tickers, so they must show it.
        usual = (opening, high, low, close) == (0, 1, 2, 3) and not any(column.name for column in four)
        if forward <= 1.5 * backward if usual else forward < 0.7 * backward:
            bar = {"open": four[opening], "high": four[high], "low": four[low], "close": four[close]}
            return forward / (backward or 1), bar
    return None


def _is_adjusted(column: Column, close: Column) -> bool:
    """An adjusted close makes the close's moves, except on the few days of a dividend or a split."""
    values = np.array([sample_values(column.sample), sample_values(close.sample)])
    own, usual = np.diff(np.log(values[:, (values > 0).all(axis=0)]))
    return bool(len(own) and np.median(np.abs(own - usual)) < 0.2 * np.median(np.abs(usual)))


def is_shifted(adjusted: Column, close: Column) -> bool:
    """Whether dividends were subtracted, so that it makes the close's steps from quite another level."""
    values = np.array([sample_values(adjusted.sample), sample_values(close.sample)])
    own, usual = values[:, np.isfinite(values).all(axis=0) & (values[1] > 0)]
    same_step = np.abs(np.diff(own - usual)) < 0.02 * np.abs(np.diff(usual))
    return bool((same_step & (np.abs(own / usual - 1) > 0.1)[1:]).sum() > max(5, len(own) / 5))


def _is_newest_first(days: Column) -> bool:
    """Where day and month cannot be told apart, either order of them gives the same answer."""
    cells = pa.array(days.sample, pa.string())
    for order in (None, "dmy"):
        with suppress(InputError):
            times = read_times(cells, None, ReadingOptions(date_order=order)).local
            times = times[~np.isnat(times)]
            return bool(len(times) and times[0] > times[-1])
    return False
