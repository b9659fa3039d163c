"""Holloway's herding model, with the exact likelihood of the forecaster `herding`. Returns are in percent."""

from typing import Any, ClassVar

import numpy as np

from marketmood.calibration.options import Parameters
from marketmood.calibration.simulator import Simulator, Values, check_ranges, rows_of
from marketmood.core.arrays import Floats, percent_returns
from marketmood.core.errors import InputError
from marketmood.core.numerics.lanes import LANES
from marketmood.returns.herding.filter import HerdingFilter
from marketmood.returns.herding.options import MAX_EXACT_AGENTS
from marketmood.returns.herding.simulation import simulate_process
from marketmood.returns.particles.options import HerdingProcess

TOLERANCE = 1e-12  # the share of the belief that a filter may skip at each step
RANGES = {
    "agents": (2, MAX_EXACT_AGENTS),
    **dict.fromkeys(("alpha", "alpha_sell", "alpha_buy", "herding", "priced_in"), (0, 1)),
    **dict.fromkeys(("a0", "sigma"), (1e-12, 1e6)),
    "beta": (-1e3, 1e3),
    "a1": (0, 1 - 1e-9),
    "gamma": (-50, 50),
    "dof": (1, 1e6),
}


class HerdingBase(Simulator):
    fixed: ClassVar = {"agents": 40}
    thread_safe: ClassVar = True
    draws: ClassVar = 600

    def check(self, values: Values) -> None:
        check_ranges(values, RANGES)
        if values["agents"] % 1:
            raise InputError(f"agents: should be a whole number, not {values['agents']}")

    def whole_numbers(self, parameters: Parameters) -> set[str]:
        return {"agents"} & parameters.priors.keys()


class Herding(HerdingBase):
    priors: ClassVar = {
        "alpha": {"log_uniform": [1e-4, 0.2]},
        "herding": {"log_uniform": [1e-3, 0.8]},
        "beta": {"log_uniform": [0.003, 10]},
        "a0": {"log_uniform": [1e-4, 100]},
        "a1": [0, 0.9],
    }
    defaults: ClassVar = {"alpha": 0.01, "herding": 0.14, "beta": 0.5, "a0": 1.0, "a1": 0.1}

    def simulate(self, values: Values, steps: int, rng: np.random.Generator) -> Any:
        keys = {name: values[name] for name in ("alpha", "beta", "a0", "a1")}
        herd = {"agents": int(values["agents"]), "degree": 1.0, "influence": values["herding"]}
        # Unchecked, because the likelihood too just clips a chance of switching that is above 1.
        process = HerdingProcess.model_construct(**keys, **herd)
        run = simulate_process(process, steps - 1, int(rng.integers(2**63)), 0)
        return run.prices, {"buyers": run.buyers / process.agents}

    def log_likelihoods(self, values: Values, series: Floats) -> Floats:
        returns, sets, found = percent_returns(series), rows_of(values), np.empty(len(values["agents"]))
        # The filter takes eight sets at once and works for the most spread out, so like goes with like.
        order = np.argsort(np.sqrt(values["a0"]) / np.abs(values["beta"]))
        for agents in np.unique(values["agents"]):
            alike = order[values["agents"][order] == agents]
            for rows in np.split(alike, range(LANES, len(alike), LANES)):
                belief = HerdingFilter(int(agents), [sets[row] for row in rows], TOLERANCE)
                found[rows] = belief.absorb(returns)[0].sum(axis=0)[: len(rows)]
        return found
