"""`herding_sv`: the herding process as the hidden state of a stochastic-volatility model.

    R[t] = mu + exp(gamma (1/2 - B[t-1] / N)) (beta (B[t] - B[t-1] - priced_in m[t]) + sigma z[t])

Buyers and sellers have their own alphas, z is Student-t, and m[t] is the change in B that B[t-1] leads one
to expect. With priced_in = 0 the whole change moves the price, as in the paper; with 1, only the surprise.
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
from marketmood.returns.herding.options import HerdingSvOptions
from marketmood.returns.herding.search import BinnedLikelihood
from marketmood.returns.herding.sv_filter import CellFilter, Cells
from marketmood.returns.optimising import ROUGH, SCREENING_RETURNS, Optimiser

# The coordinates of the search, with returns in typical moves.
_BOX = [
    (-14, -0.7, 1),  # log alpha_sell
    (-14, -0.7, 1),  # log alpha_buy
    (-9, 0, 0.7),  # log herding
    (-6, 5, 0.3),  # log beta
    (math.log(NOISE_FLOOR), 7, 0.15),  # log sigma
    (-50, 50, 0.1),  # mu
    (-8, 8, 0.7),  # gamma
    (1 / 50, 1 / 2.1, 0.1),  # 1 / dof
    (0, 1, 0.5),  # priced_in
]
# (herding, gamma) of the first starts: falls raise the volatility or rises do, in a slow or a fast crowd.
_OPENINGS = [(0.07, 2.5), (0.07, -2.5), (0.4, 1.0), (0.4, -1.0)]


class HerdingSv(HerdingSvOptions, Forecaster):
    def fit(self, train: Train) -> Fit:
        unit = typical_move(train.returns)
        returns = train.latest(self.window) / unit
        recent = returns[-SCREENING_RETURNS:]
        box = [*_BOX[:4], (math.log(least_noise(len(returns))), *_BOX[4][1:]), *_BOX[5:]]
        optimiser = Optimiser(
            BinnedLikelihood(lambda point: cells(self.agents, _parameters(point))), box, ROUGH
        )
        starts = [self._start(number, train.rng) for number in range(self.starts)]
        best = optimiser.search(starts, recent, lambda share: train.progress(0.8 * share))[0]
        if len(returns) > len(recent):
            best = optimiser.maximise(best.point, returns)
        parameters = _parameters(best.point, unit) | {"crash": crash_size(train.returns)}
        return Fit(parameters, best.converged, optimiser.passes)

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        return OpenEnded(CellFilter(cells(self.agents, parameters)), parameters["crash"])

    def _start(self, number: int, rng: np.random.Generator) -> Floats:
        if number < len(_OPENINGS):
            herding, gamma = _OPENINGS[number]
        else:
            herding, gamma = math.exp(rng.uniform(-5, -0.3)), rng.uniform(-4, 4)
        # The chain starts out leaning to its calm end.
        alphas = 0.06 * herding * np.exp([-0.25 * gamma, 0.25 * gamma])
        beta = 0.9 / math.sqrt(herding * self.agents / 2)
        return np.array([*np.log([*alphas, herding, beta, 0.9]), 0.0, gamma, 0.1, 0.8])


def cells(agents: int, parameters: Parameters) -> Cells:
    chances = shared_matrix(agents, parameters["alpha_sell"], parameters["alpha_buy"], parameters["herding"])
    buyers = np.arange(agents + 1.0)
    moving = buyers - (buyers + parameters["priced_in"] * (chances @ buyers - buyers))[:, None]
    factors = np.exp(parameters["gamma"] * (0.5 - buyers / agents))[:, None]
    scales = np.maximum(parameters["sigma"] * factors, parameters["min_scale"]).repeat(agents + 1, axis=1)
    return Cells(chances, parameters["mu"] + factors * parameters["beta"] * moving, scales, parameters["dof"])


def _parameters(point: Floats, unit: float = 1.0) -> Parameters:
    alpha_sell, alpha_buy, herding, beta, sigma = np.exp(point[:5]).tolist()
    mu, gamma, inverse_dof, priced_in = point[5:].tolist()
    return {
        "alpha_sell": alpha_sell,
        "alpha_buy": alpha_buy,
        "herding": herding,
        "beta": beta * unit,
        "sigma": sigma * unit,
        "mu": mu * unit,
        "gamma": gamma,
        "dof": 1 / inverse_dof,
        "priced_in": priced_in,
        "min_scale": NOISE_FLOOR * unit,
    }
