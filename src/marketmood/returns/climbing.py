"""Maximum likelihood from several starts, for likelihoods with several optima."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from marketmood.core.arrays import Floats

# Starts compete on at most this many of the latest returns, so that a long series pays for one climb only.
SCREENING_RETURNS = 5_000
HEAT_PASSES = 15
MAX_PASSES = 300
_NUDGE = 1e-7

# (point, returns) -> the log likelihood and its gradient
Likelihood = Callable[[Floats, Floats], tuple[float, Floats]]


def by_differences(scores: Callable[[Floats, Floats], Floats]) -> Likelihood:
    """From a function that gives the log likelihoods of several points, the rows of an array, at once."""

    def likelihood(point: Floats, returns: Floats) -> tuple[float, Floats]:
        values = scores(np.vstack([point, point + _NUDGE * np.eye(len(point))]), returns)
        return values[0], (values[1:] - values[0]) / _NUDGE

    return likelihood


class Summit(NamedTuple):
    point: Floats
    height: float  # the log likelihood per return
    converged: bool


class Climber:
    """Climbs a likelihood inside a box, and counts the passes over the data that this takes."""

    def __init__(self, likelihood: Likelihood, box: Sequence[tuple[float, float, float]]) -> None:
        """`box` has each coordinate's lowest and highest value, and a stride of like effect on the fit."""
        self.likelihood, self.passes = likelihood, 0
        self.low, self.high, self.strides = np.array(box).T

    def climb(self, start: Floats, returns: Floats, passes: int = MAX_PASSES) -> Summit:
        def depth(position: Floats) -> tuple[float, Floats]:
            self.passes += 1
            value, gradient = self.likelihood(position * self.strides, returns)
            return -100 * value / len(returns), -100 * gradient * self.strides / len(returns)

        result = minimize(
            depth,
            np.clip(start, self.low, self.high) / self.strides,
            jac=True,
            method="L-BFGS-B",
            bounds=np.column_stack([self.low, self.high]) / self.strides[:, None],
            options={"maxfun": passes, "maxcor": 30, "maxls": 10, "ftol": 1e-9, "gtol": 1e-3},
        )
        # Status 1 is the limit on passes. Status 2, no step uphill, is a summit that lies on a kink.
        return Summit(result.x * self.strides, -result.fun / 100, result.status != 1)

    def race(
        self, starts: Sequence[Floats], returns: Floats, progress: Callable[[float], None]
    ) -> list[Summit]:
        """Every start climbs a little, and the better half go on. Gives the distinct summits, best first."""
        if len(starts) == 1:
            return [self.climb(starts[0], returns)]
        heats = []
        for start in starts:
            heats.append(self.climb(start, returns, HEAT_PASSES))
            progress(0.5 * len(heats) / len(starts))
        finalists, finals = _ranked(heats)[: (len(heats) + 1) // 2], []
        for heat in finalists:
            finals.append(heat if heat.converged else self.climb(heat.point, returns))
            progress(0.5 + 0.5 * len(finals) / len(finalists))
        return _ranked(finals)


def _ranked(summits: list[Summit]) -> list[Summit]:
    """Best first, without those that only repeat the one before."""
    ranked = sorted(summits, key=lambda summit: -summit.height)
    return [ranked[0], *(lower for higher, lower in pairwise(ranked) if higher.height - lower.height > 1e-5)]
