"""95% intervals for means over replicates, which hold with few replicates and with skewed scores.

Student's interval is exact for normal scores. Scores near a bound have one long tail, and there it falls
short on that side. Hall's transformation of the t statistic (1992, "On the removal of skewness by
transformation") corrects for the sample's skewness. Each end here is the further out of the two, since a
small sample's skewness is too uncertain to justify pulling an end in.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from marketmood.core.arrays import Floats

Bounds = tuple[float, float]
SHARE: Bounds = (0, 1)
POSITIVE: Bounds = (0, np.inf)


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def mean_interval(values: Floats, bounds: Bounds = (-np.inf, np.inf)) -> Interval:
    """Leaves out NaN, and keeps to the `bounds` of a single value. One value alone has no interval."""
    values = np.asarray(values, dtype=float)
    values = values[~np.isnan(values)]
    count = len(values)
    if count < 2:
        return Interval(values[0] if count else np.nan, np.nan, np.nan)
    if values.min() == values.max():
        return Interval(*[values[0]] * 3)
    mean, sd = values.mean(), values.std(ddof=1)
    skewness = (((values - mean) / sd) ** 3).sum() * count / ((count - 1) * max(count - 2, 1))
    student = stdtrit(count - 1, 0.975) * np.array([1, -1])
    # Hall's inverse (root - 1) / (2 * bend), in a form that stays exact as the skewness goes to 0.
    bend = skewness / (6 * np.sqrt(count))
    root = np.cbrt(1 + 6 * bend * (student - bend))
    hall = 3 * (student - bend) / (root**2 + root + 1)
    ends = np.clip(mean - np.append(student, hall) * sd / np.sqrt(count), *bounds)
    return Interval(mean, ends.min(), ends.max())
