"""The clocks that a cycle may follow. A clock gives each return a slot, from the times up to that return."""

from typing import Any, NamedTuple

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.dates import dates_of

MINUTE, HOUR, DAY, WEEK = 60.0, 3600.0, 86_400.0, 604_800.0
_MONDAY = 4 * DAY  # the first after the epoch
_LEAST_NIGHT = 4 * HOUR
_GAP_SLOTS = 32
_LEAST_CYCLES = 4  # that rows with no times must hold
_PEAK = 7.0  # times the neighbouring frequencies' power
_NEIGHBOURS = 12


class Reading(NamedTuple):
    slots: Ints  # one per return
    turns: Ints  # the day, week or period that each return falls in
    size: int  # the number of slots


def times_of(index: Any) -> Floats | None:
    """Seconds on the local clock, or None if the index holds no dates."""
    dates = dates_of(index)
    return None if dates is None else dates.tz_localize(None).as_unit("us").asi8 / 1e6


def bar_length(times: Floats) -> float:
    return max(float(np.median(np.diff(times))), 1e-6)


def read(clock: str, times: Floats, bar: float) -> Reading:
    """`clock` is "gap", "time_of_day", "time_since_open", "weekend", "weekday" or "time_of_week"."""
    now, gaps, width = times[1:] - _MONDAY, np.diff(times), max(bar, MINUTE)
    if clock == "gap":
        doublings = np.log2(np.maximum(gaps, 1e-9) / bar).round().clip(-8, _GAP_SLOTS - 9) + 8
        return Reading(doublings.astype(np.int64), _whole(now, DAY if bar < DAY / 2 else WEEK), _GAP_SLOTS)
    if clock == "weekend":
        days = _whole(now, DAY)
        return Reading((days % 7 > 4).astype(np.int64), days, 2)
    period = WEEK if "week" in clock else DAY
    turns = _whole(now, period)
    if clock == "weekday":
        width = DAY
    if clock == "time_since_open":
        # Unlike the time of day, it does not shift when the times are in UTC and summer time begins.
        opens = gaps > max(_LEAST_NIGHT, 1.5 * bar)
        now = now - np.maximum.accumulate(np.where(opens, now, times[0] - _MONDAY))
    return Reading(_whole(now - period * _whole(now, period), width), turns, int(np.ceil(period / width)))


def count_rows(returns: int, period: int) -> Reading:
    turns, slots = np.divmod(np.arange(returns), period)
    return Reading(slots, turns, period)


def find_period(sizes: Floats, longest: int) -> int:
    """The number of rows after which the sizes repeat, or 0. It needs a sharp peak in their periodogram."""
    rows, centred = len(sizes), sizes - sizes.mean()
    # Padding keeps a peak that falls between two frequencies from being split.
    power = np.abs(np.fft.rfft(centred, 4 * rows)) ** 2
    totals, places = np.append(0.0, power[::4].cumsum()), np.arange(len(power))
    nearest = (places + 2) // 4

    def mean_power(first: Ints, end: Ints) -> Floats:
        first, end = first.clip(1, len(totals) - 1), end.clip(1, len(totals) - 1)
        return (totals[end] - totals[first]) / np.maximum(end - first, 1)

    # Regimes raise the power at all low frequencies, so a peak must stand out on both sides.
    below = mean_power(nearest - 1 - _NEIGHBOURS, nearest - 1)
    around = np.maximum(below, mean_power(nearest + 2, nearest + 2 + _NEIGHBOURS))
    least = 4 * max(_LEAST_CYCLES, rows / longest) - 2
    peaks = np.where((power > _PEAK * around) & (places >= least), power, 0)
    if not peaks.any():
        return 0
    # The peak may be an overtone, and is only as exact as the series is long.
    peak, periods = peaks.argmax(), set[int]()
    for overtone in (1, 2, 3, 4):
        low, high = (round(4 * rows * overtone / (peak + shift)) for shift in (1, -1))
        periods.update(range(max(low, 2), min(high, longest, rows // (_LEAST_CYCLES - 1)) + 1))
    if not periods:
        return 0
    covariances, tried = np.fft.irfft(power)[:rows], sorted(periods)
    # Under no cycle, each of these sums has about the same spread.
    return tried[int(np.argmax([covariances[period::period].sum() * period**0.5 for period in tried]))]


def _whole(seconds: Floats, width: float) -> Ints:
    return np.floor(seconds / width).astype(np.int64)
