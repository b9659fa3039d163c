"""Daily and weekly cycles in the size of returns: a factor for each slot of a clock.

Sizes are square roots of absolute returns, on which heavy tails have little hold.
"""

from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.baseline.autocorrelation import decayed_sums
from marketmood.regimes.baseline.clocks import DAY, WEEK, Reading, bar_length, count_rows, find_period, read

CLOCKS = ("gap", "weekend", "time_of_day", "time_since_open", "weekday", "time_of_week", "rows")
_LONGEST_PERIOD, _LONGEST_DAILY_PERIOD = 3000, 31  # in rows
_FOLDS = 8
_PRIOR = 1.0  # observations' worth of a factor of 1 in each slot
_LEAST_GAIN, _LEAST_GAIN_PER_ROW = 5.0, 0.004  # in log likelihood, on days that the factors have not seen
_QUIET_WEEKEND = 2.0  # a t score
_MEMORIES = (0.75, 0.93, 0.985)


class Profile(NamedTuple):
    gain: float
    means: Floats  # of the sizes in each slot, relative to the whole


_NO_PROFILE = Profile(0.0, np.empty(0))


def readings_of(sizes: Floats, times: Floats | None) -> dict[str, Reading]:
    """The clocks that apply to these bars. A size of 0 is no observation."""
    readings, bar = {}, 0.0
    if times is not None:
        bar, span = bar_length(times), times[-1] - times[0]
        clocks = ["gap", "weekend", "weekday"] if bar < WEEK / 2 else []
        if bar < 0.75 * DAY:
            clocks += ["time_of_day", "time_since_open"] + ["time_of_week"] * bool(span > 2.5 * WEEK)
        readings = {clock: read(clock, times, bar) for clock in clocks}
    filled = np.where(sizes > 0, sizes, sizes[sizes > 0].mean())
    if period := find_period(filled, _LONGEST_PERIOD if bar < 0.75 * DAY else _LONGEST_DAILY_PERIOD):
        readings["rows"] = count_rows(len(sizes), period)
    return {clock: readings[clock] for clock in CLOCKS if clock in readings}


def learn_cycle(sizes: Floats, readings: dict[str, Reading]) -> dict[str, Floats]:
    """By clock, the factors on the size of a return. Only what repeats on other days or weeks is kept."""
    tables = {}
    for clock, reading in readings.items():
        if clock == "weekend":
            profile = _quiet_weekend(sizes, reading)
        else:
            # Nearly all intraday bars have a daily cycle. Any other needs firmer evidence.
            profile = _profile(sizes, reading, 0 if clock in ("time_of_day", "time_since_open") else 2)
        # Where the two agree, the time of day is the surer guide to a file that starts in mid-session.
        beaten = (
            clock == "time_of_day" and _profile(sizes, readings["time_since_open"]).gain > 1.1 * profile.gain
        )
        if profile.gain and not beaten:
            tables[clock], sizes = profile.means**2, sizes / profile.means[reading.slots]
    return tables


def clustering(sizes: Floats, readings: dict[str, Reading], echo: int) -> float:
    """A z score for "large returns follow large ones for more than `echo` bars, whatever the cycle".

    Each slot is divided by its own mean, which removes a cycle of any shape. The score is the lowest under
    any one of the clocks, so it holds if any of them is the right one.
    """
    clocks = {clock: reading.slots for clock, reading in readings.items()}
    weekend = clocks.pop("weekend", 0)
    if "time_of_day" in clocks:
        # A weekend's day may have a shape of its own.
        clocks["time_of_day"] = 2 * clocks["time_of_day"] + weekend
    shared = [clocks.pop(clock) for clock in ("gap", "weekday") if clock in clocks]
    others = [[slots] for slots in clocks.values()]
    seen, scores = sizes > 0, []
    for chosen in others or [[]]:
        relative, repeats = sizes[seen] / sizes[seen].mean(), np.full(seen.sum(), np.inf)
        for slots in (each[seen] for each in chosen + shared):
            counts = np.bincount(slots)[slots]
            relative = relative * counts / np.bincount(slots, relative)[slots]
            repeats = np.minimum(repeats, counts)
        # With few returns in a slot, each day's residuals mirror the other days'.
        inflation = 1 + 1 / np.maximum(repeats - 1, 1)
        products = [(relative - 1) * decayed_sums(relative - 1, each, echo + 1) for each in _MEMORIES]
        scores.append(max(each.sum() / np.sqrt(each**2 @ inflation + 1e-12) for each in products))
    return min(scores)


def _quiet_weekend(sizes: Floats, reading: Reading) -> Profile:
    """Weekends are so often quiet that a t test on the days' means is enough, even with one weekend."""
    seen = sizes > 0
    _, firsts, days, counts = np.unique(reading.turns[seen], True, True, True)
    means, slots = np.bincount(days, sizes[seen]) / counts, reading.slots[seen][firsts]
    weights = np.bincount(slots, counts, 2)
    if len(means) < 5 or not weights.all():
        return _NO_PROFILE
    levels = np.bincount(slots, counts * means) / weights
    spread = counts @ (means / levels[slots] - 1) ** 2 / (len(means) - 2)
    score = np.log(levels[0] / levels[1]) / np.sqrt(spread * (1 / weights).sum() + 1e-12)
    return Profile(score**2 / 2, levels / sizes[seen].mean()) if score > _QUIET_WEEKEND else _NO_PROFILE


def _profile(sizes: Floats, reading: Reading, standard_errors: float = 0) -> Profile:
    """Slot means, smoothed as far as does best on held-out turns of the clock. The gain is 0 if none does."""
    seen, best = sizes > 0, _NO_PROFILE
    slots, turns = reading.slots[seen], reading.turns[seen]
    turns = np.append(0, np.cumsum(np.diff(turns) > 0))
    if (folds := min(turns[-1] + 1, _FOLDS)) < 3 or slots.min() == slots.max():
        return best
    # Dividing by each day's or week's own mean takes the slower regimes out.
    relative = sizes[seen] * (np.bincount(turns) / np.bincount(turns, sizes[seen]))[turns]
    cells, shape = turns % folds * reading.size + slots, (folds, reading.size)
    sums, counts = (np.bincount(cells, each, np.prod(shape)).reshape(shape) for each in (relative, None))
    least = max(_LEAST_GAIN, _LEAST_GAIN_PER_ROW * len(slots))
    for radius in (0, 1, 2, 4, 8, 16, 32, 64):
        if radius > reading.size / 8:
            break
        near_sums, near_counts = _smoothed(sums, radius), _smoothed(counts, radius)
        all_sums, all_counts = near_sums.sum(axis=0) + _PRIOR, near_counts.sum(axis=0) + _PRIOR
        held_out = (all_sums - near_sums) / (all_counts - near_counts)
        # The log likelihood of a gamma law, over that with no cycle.
        gains = (sums - sums / held_out - counts * np.log(held_out)).sum(axis=1) / (relative.var() + 1e-9)
        if gains.sum() > max(best.gain, least, standard_errors * np.sqrt(folds) * gains.std(ddof=1)):
            best = Profile(gains.sum(), all_sums / all_counts)
    return best


def _smoothed(table: Floats, radius: int) -> Floats:
    """Sums along each row, with weights that fall from 1 to nothing over `radius` + 1 slots on each side."""
    if not radius:
        return table
    padded = np.pad(table, ((0, 0), (radius + 2, radius))).cumsum(axis=1).cumsum(axis=1)
    step = radius + 1
    return (padded[:, 2 * step :] - 2 * padded[:, step:-step] + padded[:, : -2 * step]) / step
