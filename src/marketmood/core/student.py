"""The standard Student-t distribution, with infinite degrees of freedom standing for the normal."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from marketmood.core.arrays import Floats

# The tail P(Z < -z) is tabulated against u = z / (z + KNEE), which maps the half line onto [0, 1].
KNEE = 3.0
CELLS = 1024
_AS_GOOD_AS_NORMAL = 1e20


def log_peak(dof: float) -> float:
    """The log density at zero."""
    if dof > 1e4:  # where the two log gammas would cancel
        return -0.5 * math.log(2 * math.pi) - 0.25 / dof
    return math.lgamma((dof + 1) / 2) - math.lgamma(dof / 2) - 0.5 * math.log(dof * math.pi)


def log_peaks(dof: ArrayLike) -> Floats:
    distinct, kinds = np.unique(dof, return_inverse=True)
    return np.array([log_peak(one) for one in distinct.tolist()])[kinds]


def area_below(z: Floats, dof: ArrayLike) -> Floats:
    # Imported here, so that code which needs only densities never loads SciPy.
    from scipy.special import stdtr

    return stdtr(dof, z)


def density(z: Floats, dof: ArrayLike) -> Floats:
    dof = np.minimum(dof, _AS_GOOD_AS_NORMAL)
    return np.exp(log_peaks(dof) - 0.5 * (dof + 1) * np.log1p(z * z / dof))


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
    tail = np.append(area_below(-z, dof), 0.0)
    slope = np.append(-density(z, dof) * KNEE / (1 - u) ** 2 / CELLS, 0.0)
    rise = np.diff(tail)
    left, right = slope[:-1], slope[1:]
    return np.column_stack([tail[:-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise])
