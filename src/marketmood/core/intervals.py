"""Percentile bootstrap intervals for means over replicates."""

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.seeds import stream

RESAMPLES = 2000
_DRAWS_AT_ONCE = 1_000_000


def mean_intervals(values: Floats, seed: int) -> Floats:
    """(3, columns): the mean and 95% interval of each column of (replicates, columns), leaving out NaN.

    A column with fewer than two values has no interval.
    """
    count = len(values)
    present = ~np.isnan(values)
    stacked = np.hstack([np.where(present, values, 0), present])
    rng = stream(seed, "bootstrap")
    batch = max(1, _DRAWS_AT_ONCE // count)
    totals = []
    for done in range(0, RESAMPLES, batch):
        rows = min(batch, RESAMPLES - done)
        picks = rng.integers(count, size=(rows, count)) + count * np.arange(rows)[:, None]
        totals.append(np.bincount(picks.ravel(), minlength=rows * count).reshape(rows, count) @ stacked)
    result = np.full((3, values.shape[1]), np.nan)
    enough = present.sum(axis=0) > 1
    with np.errstate(invalid="ignore"):
        result[0] = np.divide(*np.split(stacked.sum(axis=0), 2))
        means = np.divide(*np.hsplit(np.vstack(totals), 2))
    if enough.any():
        result[1:, enough] = np.nanquantile(means[:, enough], [0.025, 0.975], axis=0)
    return result
