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
ROUGH = 2e-7  # a tolerance that stops within about 0.1 of the highest log likelihood
_NUDGE = 1e-7
_NEGLIGIBLE_GAIN = 0.002  # in log likelihood

# (point, returns) -> the log likelihood and its gradient
Likelihood = Callable[[Floats, Floats], tuple[float, Floats]]


def by_differences(scores: Callable[[Floats, Floats], Floats]) -> Likelihood:
    """From a function that gives the log likelihoods of several points, the rows of an array, at once."""

    def likelihood(point: Floats, returns: Floats) -> tuple[float, Floats]:
        values = scores(np.vstack([point, point + _NUDGE * np.eye(len(point))]), returns)
        return values[0], (values[1:] - values[0]) / _NUDGE

    return likelihood


def step_slopes(
    scores: Callable[[Floats, Floats], Floats], point: Floats, returns: Floats
) -> tuple[float, Floats]:
    """For `Climber`, from a function that gives the (T, points) log densities of several points at once."""
    values = scores(np.vstack([point, point + _NUDGE * np.eye(len(point))]), returns)
    return values[:, 0].sum(), (values[:, 1:] - values[:, :1]) / _NUDGE


class Optimum(NamedTuple):
    point: Floats
    log_likelihood: float  # per return
    converged: bool


class Optimiser:
    """Maximises a likelihood inside a box, and counts the passes over the data that this takes."""

    def __init__(
        self, likelihood: Likelihood, box: Sequence[tuple[float, float, float]], tolerance: float = 1e-9
    ) -> None:
        """`box` has each coordinate's lowest and highest value, and a step that matters about equally."""
        self.likelihood, self.tolerance, self.passes = likelihood, tolerance, 0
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
            options={"maxfun": passes, "maxcor": 30, "maxls": 10, "ftol": self.tolerance, "gtol": 1e-3},
        )
        # Status 1 is the limit on passes. Status 2, no step uphill, is an optimum that lies on a kink.
        return Optimum(result.x * self.step_sizes, -result.fun / 100, result.status != 1)

    def search(
        self,
        starts: Sequence[Floats],
        returns: Floats,
        progress: Callable[[float], None],
        trial_passes: int = TRIAL_PASSES,
        one_in: int = 2,
    ) -> list[Optimum]:
        """Every start gets a short trial, and the best `one_in` go on. Gives distinct optima, best first."""
        if len(starts) == 1:
            return [self.maximise(starts[0], returns)]
        trials = []
        for start in starts:
            trials.append(self.maximise(start, returns, trial_passes))
            progress(0.5 * len(trials) / len(starts))
        finalists, finals = _ranked(trials)[: -(-len(trials) // one_in)], []
        for trial in finalists:
            finals.append(trial if trial.converged else self.maximise(trial.point, returns))
            progress(0.5 + 0.5 * len(finals) / len(finalists))
        return _ranked(finals)


class Climber:
    """Maximises a likelihood inside a box from one start, in few passes, given each return's gradient.

    The gradients' outer product is the first guess at the curvature (BHHH), and BFGS refines it.
    """

    def __init__(
        self,
        likelihood: Callable[[Floats], tuple[float, Floats]],
        low: Floats,
        high: Floats,
        centre: Floats | float = 0.0,
        precision: Floats | float = 1e-3,
    ) -> None:
        """`likelihood` gives its log and (T, P) gradients. The last two describe a normal prior."""
        self.likelihood, self.low, self.high, self.passes = likelihood, low, high, 0
        self.centre, self.precision = centre, np.broadcast_to(precision, low.shape)

    def maximise(self, start: Floats) -> Optimum:
        """Its value includes the prior. Afterwards, `slopes` holds the gradients at the optimum."""
        point = np.clip(start, self.low, self.high)
        value, gradient, self.slopes = self._at(point)
        for iteration in range(MAX_PASSES // 3):
            if iteration < 3 or iteration % 10 == 0:
                curvature = self.slopes.T @ self.slopes + np.diag(self.precision)
            held = np.where(gradient > 0, point >= self.high, point <= self.low)
            step = np.zeros(len(point))
            while not held.all():
                step[:] = 0
                step[~held] = np.linalg.solve(curvature[~held][:, ~held], gradient[~held])
                outward = (step > 0) & (point >= self.high) | (step < 0) & (point <= self.low)
                if not outward.any():
                    break
                held |= outward
            if gradient @ step < 2 * _NEGLIGIBLE_GAIN:
                return Optimum(point, value / len(self.slopes), True)
            for length in 0.35 ** np.arange(10):
                trial = np.clip(point + length * step, self.low, self.high)
                if (there := self._at(trial))[0] > value:
                    break
            else:  # The optimum lies on a kink.
                return Optimum(point, value / len(self.slopes), True)
            moved, change = trial - point, gradient - there[1]
            expected = curvature @ moved
            if moved @ change > 0.01 * (moved @ expected):
                curvature += np.outer(change, change) / (moved @ change)
                curvature -= np.outer(expected, expected) / (moved @ expected)
            point, (value, gradient, self.slopes) = trial, there
        return Optimum(point, value / len(self.slopes), False)

    def _at(self, point: Floats) -> tuple[float, Floats, Floats]:
        self.passes += 1
        (value, slopes), pull = self.likelihood(point), self.precision * (point - self.centre)
        return value - 0.5 * pull @ (point - self.centre), slopes.sum(axis=0) - pull, slopes


def _ranked(optima: list[Optimum]) -> list[Optimum]:
    """Best first, without those that only repeat the one before."""
    ranked = sorted(optima, key=lambda optimum: -optimum.log_likelihood)
    return [
        ranked[0],
        *(lower for higher, lower in pairwise(ranked) if higher.log_likelihood - lower.log_likelihood > 1e-5),
    ]
