"""Telling a misprinted price from a real move, by the size of the returns into and out of it."""

from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats

# In standard deviations. A Gaussian return never gets this far, and heavy-tailed ones rarely do.
LIMIT = 8.0
_NORMAL_NINTH_DECILE = 1.645
_ROUNDING = 1e-9


class Usual(NamedTuple):
    centre: float
    scale: float


def usual_size(values: Floats) -> Usual:
    """A centre and a standard deviation that neither a few outliers nor a run of equal values can move."""
    centre = float(np.median(values))
    distances = np.abs(values - centre)
    distances = distances[distances > _ROUNDING]
    if not len(distances):
        return Usual(centre, 1.0)
    return Usual(centre, float(np.quantile(distances, 0.9, method="lower")) / _NORMAL_NINTH_DECILE)


def plausible(values: Floats, usual: Usual) -> np.ndarray:
    return np.abs(values - usual.centre) <= LIMIT * usual.scale
