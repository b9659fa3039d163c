"""The hidden state of a market whose groups may follow several sentiment processes."""

from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.market.equilibrium import equilibrium_price
from marketmood.market.options import Scenario
from marketmood.market.process_options import Chain, Gaussian, GivenChain, Piecewise, Process
from marketmood.market.processes import Drawn, expected_matrix


@dataclass(frozen=True)
class StateSpace:
    """Combinations of a piecewise phase and a state of each chain, ranked from the most bullish."""

    scenario: Scenario
    levels: Floats  # (K,) the one sentiment that would give each state's equilibrium
    order: Ints  # (K,) the combination behind each state

    @classmethod
    def of(cls, scenario: Scenario) -> "StateSpace":
        processes, followed = scenario.drivers("sentiment")
        chains = [process.values for process in processes if isinstance(process, Chain)]
        phases = dict.fromkeys(scenario.phases().values())
        sentiments = np.array([_values(processes, phase, rest) for phase, *rest in product(phases, *chains)])
        activity, active = scenario.drivers("participation")
        # The floor ranks the states even where nobody trades.
        weights = np.maximum([_typical(activity[i]) for i in active], 1e-12) * scenario.market.group_sizes
        levels = np.log(equilibrium_price(sentiments[:, followed], weights, 1.0)).round(12) + 0.0
        order = np.argsort(-levels, kind="stable")
        return cls(scenario, levels[order], order)

    def states(self, sentiments: list[Drawn]) -> Ints:
        phases = self.scenario.phases()
        number = {phase: i for i, phase in enumerate(dict.fromkeys(phases.values()))}
        lengths = np.diff([*phases, self.scenario.market.steps])
        combination = np.repeat([number[phase] for phase in phases.values()], lengths)
        for drawn in sentiments:
            if drawn.states is not None and drawn.matrix is not None:
                combination = combination * len(drawn.matrix) + drawn.states
        return np.argsort(self.order)[combination]

    def transition(self, matrices: list[Floats]) -> Floats | None:
        """The joint matrix of independent chains, or None where the state is not a Markov chain."""
        if not self.scenario.has_matrix:
            return None
        joint: Floats = reduce(lambda a, b: np.kron(a, b).astype(float), matrices)
        return joint[np.ix_(self.order, self.order)]

    def guess(self) -> Floats | None:
        """The mean of the random matrices, or None where a matrix is given and there is nothing to guess."""
        chains = [process for process in self.scenario.drivers("sentiment")[0] if isinstance(process, Chain)]
        random = [expected_matrix(chain) for chain in chains if not isinstance(chain, GivenChain)]
        return self.transition(random) if len(random) == len(chains) else None


def _values(processes: list[Process], phase: tuple[float, ...], levels: list[float]) -> list[float]:
    pieces, chains = iter(phase), iter(levels)
    return [
        next(pieces) if isinstance(p, Piecewise) else next(chains) if isinstance(p, Chain) else _typical(p)
        for p in processes
    ]


def _typical(process: Process) -> float:
    if isinstance(process, Gaussian):
        return process.mean
    return float(np.mean(process.values)) if isinstance(process, Piecewise | Chain) else process
