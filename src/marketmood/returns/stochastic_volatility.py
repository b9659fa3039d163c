"""`sv`: stochastic volatility with leverage.

    R[t] = mu + exp(h[t]) z[t]
    h[t+1] = level + phi (h[t] - level) + sigma (rho z[t] + sqrt(1 - rho^2) w[t])

z is Student-t with variance 1, and w is normal. The belief about h is kept normal: each return reweights it
at Gauss-Hermite nodes, and its mean and variance are carried on. A forecast is the mixture over the nodes.
"""

import math

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import FUSED, clip, exp, log, maximum
from marketmood.core.numerics.lanes import LANES, constant, lane_array, load, sqrt, store
from marketmood.core.predictive import Predictive
from marketmood.core.student import log_peak
from marketmood.regimes.method import Fit
from marketmood.returns.forecaster import (
    NOISE_FLOOR,
    Filter,
    Forecaster,
    Parameters,
    Steps,
    Train,
    typical_move,
)
from marketmood.returns.optimising import Climber, step_slopes
from marketmood.returns.options import WindowOptions

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(11)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_LARGEST_SHOCK = 5.0
# (lowest, highest, first) of mu, level, -log(1 - phi), log sigma, rho and 1 / dof, in typical moves.
_LOW, _HIGH, _START = np.array(
    [(-50, 50, 0), (-2, 5, 0.1), (0.3, 7, 3.5), (-5, -0.5, -2.4), (-0.95, 0.95, -0.3), (0.005, 0.4, 0.1)]
).T


class StochasticVolatility(WindowOptions, Forecaster):
    def fit(self, train: Train) -> Fit:
        unit = typical_move(train.returns)
        returns = train.latest(self.window) / unit

        def scores(points: Floats, returns: Floats) -> Floats:
            return SvFilter(*map(_parameters, points)).absorb(returns)[:, 0, : len(points)]

        climber = Climber(lambda point: step_slopes(scores, point, returns), _LOW, _HIGH, _START, 0.1)
        best = climber.maximise(np.append(np.median(returns), _START[1:]))
        return Fit(_parameters(best.point, unit), best.converged, climber.passes)

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        return SvFilter(parameters)


def _parameters(point: Floats, unit: float = 1.0) -> Parameters:
    mu, level, memory, sigma, rho, inverse_dof = point.tolist()
    rule = {
        "mu": mu * unit,
        "level": level + math.log(unit),
        "phi": -math.expm1(-memory),
        "sigma": math.exp(sigma),
    }
    return rule | {"rho": rho, "dof": 1 / inverse_dof, "min_scale": NOISE_FLOOR * unit}


class SvFilter(Filter):
    """Scores up to eight sets of parameters. Forecasts come from the first."""

    def __init__(self, *sets: Parameters) -> None:
        self.parameters, self.rules, self.belief = sets[0], lane_array(1, 8), lane_array(1, 2)
        for lane in range(LANES):
            mu, level, phi, sigma, rho, dof, least = sets[lane % len(sets)].values()
            floor = math.log(least / math.sqrt(1 - 2 / dof))
            self.rules[0, :, lane] = (
                mu,
                level,
                phi,
                sigma,
                rho,
                dof,
                floor,
                log_peak(dof) - 0.5 * math.log(1 - 2 / dof),
            )
            self.belief[0, :, lane] = level, min(sigma**2 / (1 - phi**2), 0.5)

    def absorb(self, returns: Floats) -> Floats:
        """(T, 3, lanes): each return's log density, and the mean and variance of h before it."""
        out = np.empty((len(returns), 3, LANES))
        _forward(returns, self.rules, self.belief, out)
        return out

    def advance(self, returns: Floats, predict: bool) -> Steps:
        _, mean, variance = self.absorb(returns)[:, :, :1].transpose(1, 0, 2)
        mu, dof, floor = self.rules[0, [0, 5, 6], 0]
        if not predict:
            return Steps(None)
        scales = np.exp(np.maximum(mean + np.sqrt(variance) * _NODES, floor)) * math.sqrt(1 - 2 / dof)
        return Steps(Predictive.of(_WEIGHTS, mu, scales, dof))

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        mu, level, phi, sigma, rho, dof, floor, _ = self.rules[0, :, 0]
        h = rng.normal(self.belief[0, 0, 0], math.sqrt(self.belief[0, 1, 0]), paths)
        draws = rng.standard_t(dof, (horizon, paths)) * math.sqrt(1 - 2 / dof)
        shocks = rho * draws.clip(-_LARGEST_SHOCK, _LARGEST_SHOCK) + math.sqrt(
            1 - rho**2
        ) * rng.standard_normal(draws.shape)
        for draw, shock in zip(draws, shocks, strict=True):
            draw *= np.exp(np.maximum(h, floor))
            h = level + phi * (h - level) + sigma * shock
        return mu + draws.T


@kernel(fastmath=FUSED)
def _forward(returns: Floats, rules: Floats, belief: Floats, out: Floats) -> None:
    level, phi, sigma, rho = load(rules, 0, 1), load(rules, 0, 2), load(rules, 0, 3), load(rules, 0, 4)
    dof, mean, variance = load(rules, 0, 5), load(belief, 0, 0), load(belief, 0, 1)
    for t in range(len(returns)):
        total = first = second = constant(rules, 0.0)
        for node in range(len(_NODES)):
            h = maximum(mean + sqrt(variance) * _NODES[node], load(rules, 0, 6))
            z = (returns[t] - load(rules, 0, 0)) * exp(0.0 - h)
            mass = _WEIGHTS[node] * exp(0.0 - h - 0.5 * (dof + 1.0) * log(1.0 + z * z / (dof - 2.0)))
            rise = phi * (h - level) + sigma * rho * clip(z, -_LARGEST_SHOCK, _LARGEST_SHOCK)
            total, first, second = total + mass, first + mass * rise, second + mass * rise * rise
        store(out, t, 0, log(total) + load(rules, 0, 7))
        store(out, t, 1, mean)
        store(out, t, 2, variance)
        first = first / total
        mean, variance = level + first, second / total - first * first + sigma * sigma * (1.0 - rho * rho)
    store(belief, 0, 0, mean)
    store(belief, 0, 1, variance)
