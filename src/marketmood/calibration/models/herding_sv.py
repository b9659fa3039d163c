"""The herding model with stochastic volatility, with the exact likelihood of the forecaster `herding_sv`."""

from typing import Any, ClassVar

import numpy as np

from marketmood.calibration.models.herding import TOLERANCE, HerdingBase
from marketmood.calibration.simulator import Values
from marketmood.core.arrays import Floats, Ints, percent_returns
from marketmood.core.compiled import kernel
from marketmood.core.student import log_peak
from marketmood.returns.herding.chain import walk
from marketmood.returns.herding.simulation import HerdingRun
from marketmood.returns.herding.sv import cells
from marketmood.returns.herding.sv_filter import CellFilter, Cells


class HerdingSv(HerdingBase):
    priors: ClassVar = {
        "alpha_sell": {"log_uniform": [1e-4, 0.2]},
        "alpha_buy": {"log_uniform": [1e-4, 0.2]},
        "herding": {"log_uniform": [1e-3, 0.8]},
        "beta": {"log_uniform": [0.003, 10]},
        "sigma": {"log_uniform": [0.01, 10]},
        "mu": {"normal": [0, 0.1]},
        "gamma": [-5, 5],
        "dof": {"log_uniform": [2.5, 50]},
        "priced_in": [0, 1],
    }
    defaults: ClassVar = {
        **{"alpha_sell": 0.003, "alpha_buy": 0.006, "herding": 0.07, "beta": 0.7, "sigma": 0.7},
        **{"mu": 0.0, "gamma": 2.0, "dof": 10.0, "priced_in": 1.0},
    }

    def simulate(self, values: Values, steps: int, rng: np.random.Generator) -> Any:
        chances, locations, scales, dof = _cells(values)
        buyers = walk(chances, (rng.random(1) * len(chances)).astype(np.int64), 1, steps - 1, rng)[0]
        cell = buyers[:-1], buyers[1:]
        run = HerdingRun(locations[cell] + scales[cell] * rng.standard_t(dof, steps - 1), buyers)
        return run.prices, {"buyers": buyers / values["agents"]}

    def log_likelihood(self, values: Values, series: Floats) -> float:
        evidence = CellFilter(_cells(values), TOLERANCE).absorb(percent_returns(series))[1]
        return float(np.log(evidence).sum() + len(evidence) * log_peak(values["dof"]))

    def hidden_path(self, values: Values, series: Floats, rng: np.random.Generator) -> dict[str, Floats]:
        returns, table = percent_returns(series), _cells(values)
        beliefs = CellFilter(table, TOLERANCE).absorb(returns)[0].reshape(len(series), -1)
        return {
            "buyers": _backward_path(*table, beliefs, returns, rng.random(len(series))) / values["agents"]
        }


def _cells(values: Values) -> Cells:
    return cells(int(values["agents"]), values | {"min_scale": 0.0, "dof": float(values["dof"])})


@kernel(inline="always")
def _pick(chances: Floats, uniform: float) -> int:
    left = uniform * chances.sum()
    for state in range(len(chances) - 1):
        left -= chances[state]
        if left < 0:
            return state
    return len(chances) - 1


@kernel()
def _backward_path(
    chances: Floats,
    locations: Floats,
    scales: Floats,
    dof: float,
    beliefs: Floats,
    returns: Floats,
    uniforms: Floats,
) -> Ints:
    """Backward sampling from the filter's beliefs, which gives an exact draw of the whole path."""
    path, weights = np.empty(len(uniforms), np.int64), np.empty(len(chances))
    path[-1] = _pick(beliefs[-1, : len(chances)], uniforms[-1])
    for t in range(len(returns) - 1, -1, -1):
        after = path[t + 1]
        for before in range(len(chances)):
            z = (returns[t] - locations[before, after]) / scales[before, after]
            density = (1 + z * z / dof) ** (-0.5 * (dof + 1)) / scales[before, after]
            weights[before] = beliefs[t, before] * chances[before, after] * density
        path[t] = _pick(weights, uniforms[t])
    return path
