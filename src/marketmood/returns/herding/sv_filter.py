"""The exact filter of a model whose return is Student-t given the buyers before and after a step.

Each cell (B[t-1], B[t]) has a probability, a location and a scale, so the hidden state is B alone. Cells
are worked eight at a time. Eight that together had under `tolerance` of the probability before the return
are skipped. B starts uniform.
"""

from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import FUSED, exp, log
from marketmood.core.numerics.lanes import LANES, lane_array, load, store
from marketmood.core.predictive import Predictive
from marketmood.core.student import log_peak
from marketmood.returns.forecaster import Steps
from marketmood.returns.herding.chain import walk
from marketmood.returns.herding.extremes import HerdFilter


class Cells(NamedTuple):
    """Three (N + 1, N + 1) arrays, by buyers before and after."""

    chances: Floats
    locations: Floats
    scales: Floats
    dof: float


@kernel(fastmath=FUSED)
def _forward(
    returns: Floats,
    heights: Floats,  # (N + 1, blocks, lanes): chance / scale
    locations: Floats,
    sharpness: Floats,  # 1 / (scale * sqrt(dof))
    needs: Floats,  # (N + 1, blocks): the belief in B[t-1] above which a block counts
    power: float,
    beliefs: Floats,  # (T + 1, blocks, lanes): the first is given
    evidence: Floats,  # out, (T,)
) -> None:
    states, blocks = needs.shape
    for t in range(len(returns)):
        for b in range(states):
            belief = beliefs[t, b // LANES, b % LANES]
            for i in range(blocks):
                if belief > needs[b, i]:
                    z = (returns[t] - load(locations, b, i)) * load(sharpness, b, i)
                    mass = belief * load(heights, b, i) * exp(power * log(1.0 + z * z))
                    store(beliefs, t + 1, i, load(beliefs, t + 1, i) + mass)
        total = 0.0
        for i in range(blocks):
            for lane in range(LANES):
                total += beliefs[t + 1, i, lane]
        for i in range(blocks):
            store(beliefs, t + 1, i, load(beliefs, t + 1, i) * (1 / total))
        evidence[t] = total


def in_lanes(values: Floats) -> Floats:
    """With the last axis cut into blocks of eight, and padded with zeros."""
    padded = lane_array(*values.shape[:-1], -(-values.shape[-1] // LANES))
    from_lanes(padded, values.shape[-1])[:] = values
    return padded


def from_lanes(padded: Floats, length: int) -> Floats:
    return padded.reshape(*padded.shape[:-2], -1)[..., :length]


class CellFilter(HerdFilter):
    def __init__(self, cells: Cells, tolerance: float = 1e-30) -> None:
        self.cells, self.states, self.width = cells, len(cells.chances), cells.chances.size
        self.blocks_across = -(-self.states // LANES)
        self.tables = (
            in_lanes(cells.chances / cells.scales),
            in_lanes(cells.locations),
            in_lanes(1 / (cells.scales * np.sqrt(cells.dof))),
            tolerance / np.maximum(in_lanes(cells.chances).sum(axis=2), 1e-300),
            -0.5 * (cells.dof + 1),
        )
        self.belief = np.full(self.states, 1 / self.states)

    def log_densities(self, returns: Floats) -> Floats:
        return np.log(self.absorb(returns)[1]) + log_peak(self.cells.dof)

    def advance(self, returns: Floats, predict: bool) -> Steps:
        beliefs = from_lanes(self.absorb(returns)[0], self.states)
        buyers = np.minimum((beliefs[1:] * np.linspace(0, 1, self.states)).sum(axis=1), 1.0)
        if not predict:
            return Steps(None, buyers)
        chances, locations, scales, dof = self.cells
        weights = (beliefs[:-1, :, None] * chances).reshape(len(returns), -1)
        return Steps(Predictive.of(weights, locations.ravel(), scales.ravel(), dof), buyers)

    def volatilities(self) -> Floats:
        chances, locations, scales, dof = self.cells
        # Below 4 degrees of freedom, a sample's variance is mostly far under the true one.
        return np.sqrt((chances * (locations**2 + scales**2 / (1 - 2 / max(dof, 4)))).sum(axis=1))

    def unsettle(self) -> None:
        """Only half of it, since the heavy tails may rightly have put the crash down to noise."""
        self.belief /= 2
        self.belief[self.volatilities().argmax()] += 0.5

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        chances, locations, scales, dof = self.cells
        buyers = walk(chances, self.belief, paths, horizon, rng)
        visited = buyers[:, :-1] * self.states + buyers[:, 1:]
        return locations.take(visited) + scales.take(visited) * rng.standard_t(dof, visited.shape)

    def absorb(self, returns: Floats) -> tuple[Floats, Floats]:
        """The T + 1 beliefs in lanes, and each return's density over the peak of the standard t."""
        beliefs, evidence = lane_array(len(returns) + 1, self.blocks_across), np.empty(len(returns))
        from_lanes(beliefs, self.states)[0] = self.belief
        _forward(returns, *self.tables, beliefs, evidence)
        self.belief = from_lanes(beliefs, self.states)[-1].copy()
        return beliefs, evidence
