"""What the clock and the calendar say about the next step: the daily or weekly cycle, and earnings dates.

The next step's own date is never read. It is expected from the last one's, as it must be in an outlook.
"""

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel

MINUTES = 1440
ECHOES = ("year_ago", "quarters_ago", "days_around", "weeks_around")
ECHO_DAYS = 1100  # how far back the echoes reach
DAYS_PER_ROW = 365.25 / 252  # where there are no dates
_SMOOTHED_MINUTES = 20
# Each echo is a weighted sum of earlier surprises, by (days back, rows further on).
_LAGS: tuple[dict[tuple[int, int], float], ...] = (
    {(364, 0): 1, (728, 0): 0.6, (1092, 0): 0.3},
    {(91, 0): 1, (182, 0): 1, (273, 0): 1},
    {(days, rows): 1 if days == 364 else 0.5 for days in (91, 364, 728) for rows in (-1, 1)}
    | {(357, 0): 1, (371, 0): 1, (735, 0): 0.5, (84, 0): 0.5, (98, 0): 0.5},
    {(91 * quarter, rows): 0.25 for quarter in (1, 2, 3, 4) for rows in range(-5, 6)},
)
_LAG_ROWS = np.array(
    sorted((*lag, column, weight) for column, lags in enumerate(_LAGS) for lag, weight in lags.items())
)
_TYPICAL = np.array([0.15, 0.2, 0.3, 0.3])


def slots_in_cycle(step_days: float) -> int:
    """Minutes of the day for intraday bars, days of the week for daily ones, and else no cycle."""
    return MINUTES if step_days < 0.9 else 7 if step_days < 2 else 1


def slots_of(times: Floats, slots: int) -> Ints:
    places = np.nan_to_num(times) * (MINUTES if slots == MINUTES else 1)
    return np.floor(places + 1e-4).astype(np.int64) % slots


def successors(seen: Ints, slots: int) -> Ints:
    """For each slot, the one that most often came next."""
    pairs, counts = np.unique(seen[:-1] * slots + seen[1:], return_counts=True)
    following, pairs = (np.arange(slots) + 1) % slots, pairs[np.argsort(counts, kind="stable")]
    for pair in pairs.tolist():
        following[pair // slots] = pair % slots
    return following


def cycle(logs: Floats, seen: Ints, slots: int) -> Floats:
    """The usual excess of `logs` in each slot. A slot differs from its neighbours only on clear evidence."""
    known = ~np.isnan(logs)
    if slots == 1 or known.sum() < 50:
        return np.zeros(slots)
    logs, seen = logs[known], seen[known]
    # The slow level is taken out first: a mean over whole cycles around each step.
    width = min(max(len(np.unique(seen)), 20), len(logs) // 2)
    totals = np.cumsum(np.pad(logs, (width + 1, width), "reflect"))
    logs = logs - (totals[2 * width + 1 :] - totals[: -2 * width - 1]) / (2 * width + 1)
    counts, sums = np.bincount(seen, minlength=slots), np.bincount(seen, logs, slots)
    means, variance = sums / np.maximum(counts, 1), logs.var() + 1e-12

    def standing_out(around: Floats | float) -> Floats:
        """The share of each slot's difference from `around` to keep."""
        squares = (means - around) ** 2 * counts / variance
        spread = max(float(np.median(squares[counts > 0])) / 0.455, 1.0)
        return 1 - (1 / spread if slots == MINUTES else 1) / (1 + (squares / 9) ** 3)

    around = np.zeros(slots)
    if slots == MINUTES:
        distance = np.abs(np.arange(slots) - np.arange(slots)[:, None])
        near = np.exp(-0.5 * (np.minimum(distance, slots - distance) / _SMOOTHED_MINUTES) ** 2)
        np.fill_diagonal(near, 0)
        # The second round smooths without the slots that stand out, such as the first after the night.
        ordinary = np.ones(slots)
        for _ in range(2):
            around = near @ (sums * ordinary) / (near @ (counts * ordinary) + 5)
            ordinary = 1 / (1 + ((means - around) ** 2 * counts / variance / 16) ** 3)
    return around + standing_out(around) * (means - around)


def echoes(times: Floats, surprises: Floats, asked: Floats) -> Floats:
    """(len(asked), 4): the surprises that followed the same date in earlier quarters and years.

    Firms report on about the same weekday every 13 weeks. `times` and `surprises` are of past steps.
    """
    return np.log((_echo_sums(times, surprises, asked, _LAG_ROWS) + 0.1) / _TYPICAL)


@kernel()
def _echo_sums(times: Floats, surprises: Floats, asked: Floats, lags: Floats) -> Floats:
    sums = np.zeros((len(asked), len(_TYPICAL)))
    for t, now in enumerate(asked):
        after = 0
        for k in range(len(lags)):
            days, rows, column, weight = lags[k]
            if k == 0 or days != lags[k - 1, 0]:
                after = np.searchsorted(times, now - days + 0.5)
            row = after + int(rows)
            # A date before the series began, or within a long gap, has no echo.
            if 0 <= row < len(times) and times[row] <= now and times[after - 1] > now - days - 10:
                sums[t, int(column)] += weight * surprises[row]
    return sums
