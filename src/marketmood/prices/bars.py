"""Telling the close of a price bar from the values alone, for headers that are missing or not understood."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from marketmood.core.errors import InputError
from marketmood.prices.layout import Column
from marketmood.prices.numbers import sample_values
from marketmood.prices.timeline import Timeline
from marketmood.prices.times import read_times

# The places of the open, high, low and close: the usual order, and the one that leads with the close.
_ORDERS = ((0, 1, 2, 3), (1, 2, 3, 0))


def close_by_shape(columns: list[Column], timeline: Timeline) -> Column | None:
    """The high and low bound the others, and an open lies nearer to the close before it than the reverse."""
    if len(columns) < 4 or len(timeline.days) != 1:
        return None
    values = np.array([sample_values(column.sample) for column in columns[:4]])
    if _is_newest_first(timeline.days[0]):
        values = values[:, ::-1]
    values = values[:, np.isfinite(values).all(axis=0)]
    if values.shape[1] < 2:
        return None
    for order in _ORDERS:
        opening, high, low, close = values[list(order)]
        if np.mean((high == values.max(axis=0)) & (low == values.min(axis=0))) < 0.95:
            continue
        forward = np.median(np.abs(opening[1:] - close[:-1]))
        backward = np.median(np.abs(close[1:] - opening[:-1]))
        # Without a header the usual order stands unless the values deny it. Named columns could be four
        # tickers, so they must show it.
        usual = order == _ORDERS[0] and not any(column.name for column in columns[:4])
        if forward <= 1.5 * backward if usual else forward < 0.7 * backward:
            found = columns[order[3]]
            return columns[4] if len(columns) > 4 and _is_adjusted(columns[4], found) else found
    return None


def _is_adjusted(column: Column, close: Column) -> bool:
    """An adjusted close makes the close's moves, except on the few days of a dividend or a split."""
    values = np.array([sample_values(column.sample), sample_values(close.sample)])
    own, usual = np.diff(np.log(values[:, (values > 0).all(axis=0)]))
    return bool(len(own) and np.median(np.abs(own - usual)) < 0.2 * np.median(np.abs(usual)))


def _is_newest_first(days: Column) -> bool:
    with suppress(InputError):
        times = read_times(pa.array(days.sample, pa.string()), None, None).local
        times = times[~np.isnat(times)]
        return bool(len(times) and times[0] > times[-1])
    return False
