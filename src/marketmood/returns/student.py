"""The standard Student-t distribution, with infinite degrees of freedom standing for the normal."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, stdtr

from marketmood.core.arrays import Floats

# The tail P(Z < -z) is tabulated against u = z / (z + KNEE), which maps the half line onto [0, 1].
KNEE = 3.0
CELLS = 1024
_AS_GOOD_AS_NORMAL = 1e20


def log_peak(dof: ArrayLike) -> Floats:
    """The log density at zero."""
    dof = np.minimum(dof, _AS_GOOD_AS_NORMAL)
    return -0.5 * np.log(dof) - betaln(0.5 * dof, 0.5)


def density(z: Floats, dof: ArrayLike) -> Floats:
    dof = np.minimum(dof, _AS_GOOD_AS_NORMAL)
    return np.exp(log_peak(dof) - 0.5 * (dof + 1) * np.log1p(z * z / dof))


def lower_mean(z: Floats, dof: Floats) -> Floats:
    """The integral of x * density(x) up to z."""
    return -(1 + z * z / dof) / (1 - 1 / dof) * density(z, dof)


@lru_cache(maxsize=64)
def tail_table(dof: float) -> Floats:
    """(CELLS, 4) coefficients of a cubic for the tail in each cell of u.

    A mixture's quantile takes thousands of tail areas, and a look-up is far cheaper than a beta function.
    """
    u = np.arange(CELLS) / CELLS
    z = KNEE * u / (1 - u)
    tail = np.append(stdtr(dof, -z), 0.0)
    slope = np.append(-density(z, dof) * KNEE / (1 - u) ** 2 / CELLS, 0.0)
    rise = np.diff(tail)
    left, right = slope[:-1], slope[1:]
    return np.column_stack([tail[:-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise])
