"""`herding`: the paper's model with fixed parameters, fitted by exact maximum likelihood.

A point of the search is (log alpha, log herding, log beta, log sqrt(a0), a1), with returns in typical moves.
The filter's lanes give the value and every forward difference in one pass. Starts compete with a1 held at
0, where a pass is several times cheaper, and a1 is then set free from each summit that they found.
"""

import math
from functools import partial

import numpy as np

from marketmood.arrays import Floats
from marketmood.config.herding_options import HerdingOptions
from marketmood.returns.climbing import SCREENING_RETURNS, Climber
from marketmood.returns.forecaster import (
    NOISE_FLOOR,
    Estimate,
    Filter,
    Forecaster,
    Parameters,
    Train,
    typical_move,
)
from marketmood.returns.herding_filter import HerdingFilter

_BOX = [(-14, -0.7, 1), (-9, 0, 0.5), (-6, 5, 0.15), (math.log(NOISE_FLOOR), 7, 0.15), (0, 0.99, 0.1)]
_NUDGE = 1e-6
_SEARCH_TOLERANCE = 1e-12


class Herding(HerdingOptions, Forecaster):
    def fit(self, train: Train) -> Estimate:
        unit = typical_move(train.returns)
        returns = train.latest(self.window) / unit
        recent = returns[-SCREENING_RETURNS:]
        likelihood = partial(_likelihood, self.agents)
        steady, free = Climber(likelihood, _BOX[:-1]), Climber(likelihood, _BOX)

        summits = steady.race(self._starts(train.rng), recent, lambda share: train.progress(0.4 * share))
        starts = [np.append(summit.point, 0.2) for summit in summits[:3]]
        best = free.race(starts, recent, lambda share: train.progress(0.4 + 0.4 * share))[0]
        if summits[0].height > best.height:
            best = summits[0]._replace(point=np.append(summits[0].point, 0.0))
        if len(returns) > len(recent):
            best = free.climb(best.point, returns)
        return Estimate(_parameters(best.point, unit), best.converged, steady.passes + free.passes)

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        return HerdingFilter(self.agents, [parameters])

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


def _likelihood(agents: int, point: Floats, returns: Floats) -> tuple[float, Floats]:
    sets = [_parameters(each) for each in (point, *(point + _NUDGE * np.eye(len(point))))]
    scores = HerdingFilter(agents, sets, _SEARCH_TOLERANCE).absorb(returns)[0]
    return scores[:, 0].sum(), (scores[:, 1 : len(sets)] - scores[:, :1]).sum(axis=0) / _NUDGE
