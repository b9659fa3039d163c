"""The size of ordinary values, measured so that neither a few outliers nor a run of zeros can move it."""

from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats

_NORMAL_QUANTILES = {0.5: 0.6745, 0.9: 1.645, 0.95: 1.96}  # of the absolute value
_ROUNDING = 1e-9
# In standard deviations. A Gaussian value never gets this far, and heavy-tailed ones rarely do.
_OUTLIER = 8.0


def robust_scale(values: Floats, quantile: float = 0.9) -> float:
    """The standard deviation of the Gaussian that shares this quantile of the non-zero absolute values.

    `quantile` is 0.5, 0.9 or 0.95. If every value is zero, the scale is 1.
    """
    sizes = np.abs(values)
    sizes = sizes[sizes > _ROUNDING]
    if not len(sizes):
        return 1.0
    rank = int(quantile * (len(sizes) - 1))
    return float(np.partition(sizes, rank)[rank]) / _NORMAL_QUANTILES[quantile]


class Spread(NamedTuple):
    """The median of some values, and their robust scale around it."""

    centre: float
    scale: float

    @classmethod
    def of(cls, values: Floats) -> "Spread":
        centre = float(np.median(values))
        return cls(centre, robust_scale(values - centre))

    def covers(self, values: Floats) -> np.ndarray:
        """Which values are no outliers."""
        return np.abs(values - self.centre) <= _OUTLIER * self.scale
