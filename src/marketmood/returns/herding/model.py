"""`herding`: the paper's model with fixed parameters, fitted by exact maximum likelihood.

A point of the search is (log alpha, log herding, log beta, log sqrt(a0), a1), with returns in typical moves.
Starts compete with a1 held at 0, where a pass is many times cheaper, and a1 is then set free if that helps.
There, the filter's lanes give the value and every forward difference in one pass.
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
from marketmood.returns.herding.chain import shared_matrix
from marketmood.returns.herding.extremes import OpenEnded, crash_size, least_noise
from marketmood.returns.herding.filter import HerdingFilter
from marketmood.returns.herding.options import HerdingOptions
from marketmood.returns.herding.search import BinnedLikelihood
from marketmood.returns.herding.sv_filter import Cells
from marketmood.returns.optimising import ROUGH, SCREENING_RETURNS, Climber, Optimiser, Optimum, step_slopes

_BOX = [(-14, -0.7, 1), (-9, 0, 0.5), (-6, 5, 0.15), (math.log(NOISE_FLOOR), 7, 0.15), (0, 0.99, 0.1)]
_PROBES = (0.0, 0.015, 0.04, 0.1, 0.2, 0.35, 0.5, 0.75)
_FAR_BEHIND = 0.01  # in log likelihood per return
_AS_NORMAL = 1e6  # degrees of freedom
_WORTH_IT = 0.5  # a smaller gain in log likelihood is within one standard error of a1 = 0
_SEARCH_TOLERANCE = 1e-7
_BEYOND_THE_HERD = 5.0  # standard deviations, in the most volatile state


class Herding(HerdingOptions, Forecaster):
    def fit(self, train: Train) -> Fit:
        unit, crash = typical_move(train.returns), crash_size(train.returns)
        returns = train.latest(self.window)
        returns = returns[np.abs(returns) <= crash] / unit
        recent = returns[-SCREENING_RETURNS:]
        box = [*_BOX[:3], (math.log(least_noise(len(returns))), *_BOX[3][1:]), _BOX[4]]
        steady = Optimiser(BinnedLikelihood(self._cells), box[:-1], ROUGH)
        optima = steady.search(
            self._starts(train.rng), recent, lambda share: train.progress(0.6 * share), 3, 4
        )
        rivals = [one for one in optima if optima[0].log_likelihood - one.log_likelihood < _FAR_BEHIND]
        starts = [start for optimum in rivals if (start := self._released(optimum, recent))]
        best, passes = optima[0], len(rivals)
        if starts:
            free = Climber(lambda point: step_slopes(self._scores, point, returns), *np.array(box).T[:2])
            best, passes = free.maximise(max(starts, key=lambda start: start[0])[1]), passes + free.passes
        elif len(returns) > len(recent):
            best = steady.maximise(best.point, returns)
        passes += steady.passes
        parameters = _parameters(best.point, unit)
        highest = float(HerdingFilter(self.agents, [parameters]).volatilities().max())
        parameters["crash"] = min(crash, _BEYOND_THE_HERD * highest)
        return Fit(parameters, best.converged, passes)

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        return OpenEnded(HerdingFilter(self.agents, [parameters]), parameters["crash"])

    def _cells(self, point: Floats) -> Cells:
        """With a1 at 0."""
        alpha, herding, beta, noise = np.exp(point).tolist()
        chances, buyers = shared_matrix(self.agents, alpha, alpha, herding), np.arange(self.agents + 1.0)
        return Cells(chances, beta * (buyers - buyers[:, None]), np.full(chances.shape, noise), _AS_NORMAL)

    def _scores(self, points: Floats, returns: Floats) -> Floats:
        """(T, points) log densities."""
        belief = HerdingFilter(self.agents, [_parameters(point) for point in points], _SEARCH_TOLERANCE)
        return belief.absorb(returns)[0][:, : len(points)]

    def _released(self, optimum: Optimum, returns: Floats) -> tuple[float, Floats] | None:
        """The score and point of the most promising a1 with the same mean noise, if any a1 is of use."""
        points = np.array(
            [[*optimum.point[:3], optimum.point[3] + 0.5 * math.log(1 - a1), a1] for a1 in _PROBES]
        )
        points[:, 3] = np.maximum(points[:, 3], math.log(NOISE_FLOOR))
        scores = self._scores(points, returns).sum(axis=0)
        return (scores.max(), points[scores.argmax()]) if scores.max() > scores[0] + _WORTH_IT else None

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
