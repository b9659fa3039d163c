"""Maximum likelihood from several starts, for likelihoods with several optima."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from marketmood.core.arrays import Floats

# Starts compete on at most this many of the latest returns, so a long series is fitted in full only once.
SCREENING_RETURNS = 5_000
TRIAL_PASSES = 15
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


class Optimum(NamedTuple):
    point: Floats
    log_likelihood: float  # per return
    converged: bool


class Optimiser:
    """Maximises a likelihood inside a box, and counts the passes over the data that this takes."""

    def __init__(self, likelihood: Likelihood, box: Sequence[tuple[float, float, float]]) -> None:
        """`box` has each coordinate's lowest and highest value, and a step that matters about equally."""
        self.likelihood, self.passes = likelihood, 0
        self.low, self.high, self.step_sizes = np.array(box).T

    def maximise(self, start: Floats, returns: Floats, passes: int = MAX_PASSES) -> Optimum:
        def loss(position: Floats) -> tuple[float, Floats]:
            self.passes += 1
            value, gradient = self.likelihood(position * self.step_sizes, returns)
            return -100 * value / len(returns), -100 * gradient * self.step_sizes / len(returns)

        result = minimize(
            loss,
            np.clip(start, self.low, self.high) / self.step_sizes,
            jac=True,
            method="L-BFGS-B",
            bounds=np.column_stack([self.low, self.high]) / self.step_sizes[:, None],
            options={"maxfun": passes, "maxcor": 30, "maxls": 10, "ftol": 1e-9, "gtol": 1e-3},
        )
        # Status 1 is the limit on passes. Status 2, no step uphill, is an optimum that lies on a kink.
        return Optimum(result.x * self.step_sizes, -result.fun / 100, result.status != 1)

    def search(
        self, starts: Sequence[Floats], returns: Floats, progress: Callable[[float], None]
    ) -> list[Optimum]:
        """Every start gets a short trial, and the better half go on. Gives distinct optima, best first."""
        if len(starts) == 1:
            return [self.maximise(starts[0], returns)]
        trials = []
        for start in starts:
            trials.append(self.maximise(start, returns, TRIAL_PASSES))
            progress(0.5 * len(trials) / len(starts))
        finalists, finals = _ranked(trials)[: (len(trials) + 1) // 2], []
        for trial in finalists:
            finals.append(trial if trial.converged else self.maximise(trial.point, returns))
            progress(0.5 + 0.5 * len(finals) / len(finalists))
        return _ranked(finals)


def _ranked(optima: list[Optimum]) -> list[Optimum]:
    """Best first, without those that only repeat the one before."""
    ranked = sorted(optima, key=lambda optimum: -optimum.log_likelihood)
    return [
        ranked[0],
        *(lower for higher, lower in pairwise(ranked) if higher.log_likelihood - lower.log_likelihood > 1e-5),
    ]
