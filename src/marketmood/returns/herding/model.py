"""`herding`: the paper's model with fixed parameters, fitted by exact maximum likelihood.

A point of the search is (log alpha, log herding, log beta, log sqrt(a0), a1), with returns in typical moves.
The filter's lanes give the value and every forward difference in one pass. Starts compete with a1 held at
0, where a pass is several times cheaper, and a1 is then set free from each optimum where that helps.
"""

import math

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.method import Fit
from marketmood.returns.forecaster import (
    NOISE_FLOOR,
    Filter,
    Forecaster,
    Parameters,
    Train,
    typical_move,
)
from marketmood.returns.herding.extremes import OpenEnded, crash_size, least_noise
from marketmood.returns.herding.filter import HerdingFilter
from marketmood.returns.herding.options import HerdingOptions
from marketmood.returns.optimising import SCREENING_RETURNS, Optimiser, Optimum, by_differences

_BOX = [(-14, -0.7, 1), (-9, 0, 0.5), (-6, 5, 0.15), (math.log(NOISE_FLOOR), 7, 0.15), (0, 0.99, 0.1)]
_PROBES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75)
_WORTH_IT = 0.5  # a smaller gain in log likelihood is within one standard error of a1 = 0
_SEARCH_TOLERANCE = 1e-12
_BEYOND_THE_HERD = 5.0  # standard deviations, in the most volatile state


class Herding(HerdingOptions, Forecaster):
    def fit(self, train: Train) -> Fit:
        unit, crash = typical_move(train.returns), crash_size(train.returns)
        returns = train.latest(self.window)
        returns = returns[np.abs(returns) <= crash] / unit
        recent = returns[-SCREENING_RETURNS:]
        likelihood = by_differences(self._scores)
        box = [*_BOX[:3], (math.log(least_noise(len(returns))), *_BOX[3][1:]), _BOX[4]]
        steady, free = Optimiser(likelihood, box[:-1]), Optimiser(likelihood, box)

        optima = steady.search(self._starts(train.rng), recent, lambda share: train.progress(0.4 * share))[:3]
        starts = [start for optimum in optima if (start := self._released(optimum, recent)) is not None]
        freed = free.search(starts, recent, lambda share: train.progress(0.4 + 0.4 * share)) if starts else []
        best = max(optima + freed, key=lambda optimum: optimum.log_likelihood)
        if len(returns) > len(recent):
            best = (free if len(best.point) == len(_BOX) else steady).maximise(best.point, returns)
        passes = steady.passes + len(optima) + free.passes
        parameters = _parameters(best.point, unit)
        highest = float(HerdingFilter(self.agents, [parameters]).volatilities().max())
        parameters["crash"] = min(crash, _BEYOND_THE_HERD * highest)
        return Fit(parameters, best.converged, passes)

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        return OpenEnded(HerdingFilter(self.agents, [parameters]), parameters["crash"])

    def _scores(self, points: Floats, returns: Floats) -> Floats:
        belief = HerdingFilter(self.agents, [_parameters(point) for point in points], _SEARCH_TOLERANCE)
        return belief.absorb(returns)[0].sum(axis=0)[: len(points)]

    def _released(self, optimum: Optimum, returns: Floats) -> Floats | None:
        """The optimum with the most promising a1 and the same mean noise, or None if no a1 is of any use."""
        points = np.array(
            [[*optimum.point[:3], optimum.point[3] + 0.5 * math.log(1 - a1), a1] for a1 in _PROBES]
        )
        points[:, 3] = np.maximum(points[:, 3], math.log(NOISE_FLOOR))
        scores = self._scores(points, returns)
        return (
            points[scores.argmax()]
            if scores.max() > optimum.log_likelihood * len(returns) + _WORTH_IT
            else None
        )

    def _starts(self, rng: np.random.Generator) -> list[Floats]:
        """A Latin hypercube over the chain's speed, with a beta that keeps the returns' size about right."""
        cube = np.array([rng.permutation(self.starts) + rng.random(self.starts) for _ in range(4)])
        alpha, herding, size, noise = cube / self.starts
        herding = -4.5 + 4 * herding
        beta = np.log(1 + size) - 0.5 * (herding + math.log(self.agents / 2))
        return list(np.column_stack([-9 + 5 * alpha, herding, beta, np.log(0.3 + 0.6 * noise)]))


def _parameters(point: Floats, unit: float = 1.0) -> Parameters:
    alpha, herding, beta, noise = np.exp(point[:4]).tolist()
    a1 = float(point[4]) if len(point) > 4 else 0.0
    return {"alpha": alpha, "herding": herding, "beta": beta * unit, "a0": (noise * unit) ** 2, "a1": a1}
