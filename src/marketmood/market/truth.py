"""The hidden state of a market whose groups may follow several processes."""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise, product

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.market.equilibrium import equilibrium_price
from marketmood.market.mood_options import Banded
from marketmood.market.options import Scenario
from marketmood.market.process_options import Chain, Gaussian, GivenChain, Piecewise, Process
from marketmood.market.processes import Drawn, expected_matrix


@dataclass(frozen=True)
class StateSpace:
    """Combinations of a piecewise phase and a state of each chain or banded process, ranked.

    State 0 is the most bullish, the calmest or the least active.
    """

    scenario: Scenario
    levels: Floats  # (K,) the one value for all agents that would act as each state does
    order: Ints  # (K,) the combination behind each state

    @classmethod
    def of(cls, scenario: Scenario) -> "StateSpace":
        processes, followed = scenario.drivers(scenario.recover)
        chains = [process.values for process in processes if isinstance(process, Chain | Banded)]
        phases = dict.fromkeys(scenario.phases().values())
        values = np.array([_values(processes, phase, rest) for phase, *rest in product(phases, *chains)])
        levels = _common_value(scenario, values[:, followed]).round(12) + 0.0
        order = np.argsort(-levels if scenario.recover == "sentiment" else levels, kind="stable")
        return cls(scenario, levels[order], order)

    def states(self, paths: list[Drawn]) -> Ints:
        phases = self.scenario.phases()
        number = {phase: i for i, phase in enumerate(dict.fromkeys(phases.values()))}
        lengths = [end - start for start, end in pairwise([*phases, self.scenario.market.steps])]
        combination = np.array([number[phase] for phase in phases.values()]).repeat(lengths)
        for process, drawn in zip(self.scenario.drivers(self.scenario.recover)[0], paths, strict=True):
            if isinstance(process, Chain | Banded) and drawn.states is not None:
                combination = combination * len(process.values) + drawn.states
        return np.argsort(self.order)[combination]

    def continuous_truth(self, path: Floats) -> Floats | None:
        """(T,) from the recovered quantity's (T, groups) path, if its states are only bands."""
        processes = self.scenario.drivers(self.scenario.recover)[0]
        return _common_value(self.scenario, path) if any(isinstance(p, Banded) for p in processes) else None

    def transition(self, matrices: list[Floats]) -> Floats | None:
        """The joint matrix of independent chains between observations, or None where there is none."""
        if not self.scenario.has_matrix:
            return None
        joint: Floats = reduce(lambda a, b: np.kron(a, b).astype(float), matrices)
        return np.linalg.matrix_power(joint[self.order][:, self.order], self.scenario.observe.every)

    def guess(self) -> Floats | None:
        """The mean of the random matrices, or None where a matrix is given and there is nothing to guess."""
        processes = self.scenario.drivers(self.scenario.recover)[0]
        chains = [process for process in processes if isinstance(process, Chain)]
        random = [expected_matrix(chain) for chain in chains if not isinstance(chain, GivenChain)]
        return self.transition(random) if len(random) == len(chains) else None


def _common_value(scenario: Scenario, values: Floats) -> Floats:
    """For (..., groups) values of the recovered quantity, the one value that would act as they do."""
    sizes = scenario.market.followers(scenario.recover)
    if not any(sizes):
        return np.zeros(len(values))
    if scenario.recover == "participation":
        return np.average(values, axis=-1, weights=sizes)
    activity, active = scenario.drivers("participation")
    # The floor ranks the states even where nobody trades.
    weights = np.maximum([_typical(activity[i]) for i in active], 1e-12) * sizes
    if scenario.recover == "volatility":
        return np.sqrt(np.average(values**2, axis=-1, weights=weights))
    return np.log(equilibrium_price(values, weights, 1.0))


def _values(processes: list[Process], phase: tuple[float, ...], levels: list[float]) -> list[float]:
    pieces, chains = iter(phase), iter(levels)
    return [
        next(pieces)
        if isinstance(p, Piecewise)
        else next(chains)
        if isinstance(p, Chain | Banded)
        else _typical(p)
        for p in processes
    ]


def _typical(process: Process) -> float:
    if isinstance(process, Gaussian):
        return process.mean
    return float(np.mean(process.values)) if isinstance(process, Piecewise | Chain | Banded) else process
