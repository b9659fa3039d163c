"""The density of a move, given its features, and its derivative by every weight.

    move = exp(x . w) * (m . v + e)

e is two-piece Student-t. With the chance logistic(c . u) the step is an event, and e is several times wider.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, expit

from marketmood.core.arrays import Floats
from marketmood.core.student import log_peak
from marketmood.returns.path.averages import AVERAGES
from marketmood.returns.path.calendar import ECHOES

_OF_SCALE = ("level", *(f"{kind}_{life:g}" for kind, life in AVERAGES), *ECHOES)
_OF_EVENT = ("event", *(f"event_{name}" for name in ECHOES))
NAMES = (*_OF_SCALE, *_OF_EVENT, "drift", "momentum", "log_event_width", "log_dof_above_2", "skew")
SCALE, EVENT = slice(len(_OF_SCALE)), slice(len(_OF_SCALE), len(_OF_SCALE) + len(_OF_EVENT))
LOCATION = slice(EVENT.stop, EVENT.stop + 2)
_SKEW_MEAN = 1.8  # about the mean that a skew of 1 adds. It is taken off, so the drift stands for the mean.
_LIMITS = {
    "log_event_width": (0.3, 2.5),
    "log_dof_above_2": (-1.5, 4.5),
    "skew": (-0.8, 0.8),
    "level": (-15, 15),
}
LOW, HIGH = np.array([_LIMITS.get(name, (-15, 15) if "event" in name else (-2, 2)) for name in NAMES]).T


class Law(NamedTuple):
    """Of each step's move."""

    log_scale: Floats
    event: Floats
    location: Floats  # in scales
    width: float  # of an event
    dof: float
    skew: float


def law_of(weights: Floats, design: Floats) -> Law:
    """`design` has a column for each weight but the last three."""
    # Unlike a matrix product, this sums a row in the same order however many rows there are.
    scale, event, location = (
        np.einsum("tk,k->t", design[:, part], weights[part]) for part in (SCALE, EVENT, LOCATION)
    )
    width, dof, skew = weights[-3:].tolist()
    return Law(
        scale.clip(-30, 30),
        expit(event),
        location - _SKEW_MEAN * skew,
        math.exp(width),
        2 + math.exp(dof),
        skew,
    )


def log_likelihood(weights: Floats, design: Floats, moves: Floats) -> tuple[float, Floats]:
    """With each move's gradient."""
    log_scale, event, location, width, dof, skew = law_of(weights, design)
    scaled = moves * np.exp(-log_scale)
    side = np.sign(scaled - location)
    stretch = (1 + side * skew) * np.array([[1.0], [width]])
    z = (scaled - location) / stretch
    decay = np.log1p(z * z / dof)
    shares = np.array([1 - event, event / width]) * np.exp(-0.5 * (dof + 1) * decay) + 1e-300
    total = shares.sum(axis=0)
    shares /= total
    pulls = shares * (dof + 1) * z / (dof + z * z)
    by_location, by_stretch = (pulls / stretch).sum(axis=0), (pulls * z).sum(axis=0)
    by_dof = digamma((dof + 1) / 2) - digamma(dof / 2) + (by_stretch - 1) / dof - (shares * decay).sum(axis=0)

    slopes = np.empty((len(moves), len(weights)))
    for part, slope in (SCALE, by_location * scaled - 1), (EVENT, shares[1] - event), (LOCATION, by_location):
        np.multiply(design[:, part], slope[:, None], out=slopes[:, part])
    slopes[:, -3] = pulls[1] * z[1] - shares[1]
    slopes[:, -2] = by_dof * (dof - 2) / 2
    slopes[:, -1] = by_stretch * side / (1 + side * skew) - _SKEW_MEAN * by_location
    return float((np.log(total) - log_scale).sum() + len(moves) * log_peak(dof)), slopes
