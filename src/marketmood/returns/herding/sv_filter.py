"""The exact filter of a model whose return is Student-t given the buyers before and after a step.

Each cell (B[t-1], B[t]) has a probability, a location and a scale, so the hidden state is B alone. Cells
are worked eight at a time. Eight that together had under `tolerance` of the probability before the return
are skipped. B starts uniform. A backward pass gives the gradient with respect to every cell.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import FUSED, exp, log
from marketmood.core.numerics.lanes import LANES, constant, lane_array, load, store
from marketmood.core.predictive import Predictive
from marketmood.core.student import log_peak
from marketmood.returns.forecaster import Steps
from marketmood.returns.herding.chain import draw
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


@kernel(fastmath=FUSED)
def _backward(
    returns: Floats,
    heights: Floats,
    locations: Floats,
    sharpness: Floats,
    needs: Floats,
    power: float,
    beliefs: Floats,
    evidence: Floats,
    futures: Floats,  # (2, blocks, lanes), all ones: P(later returns | B), scaled
    partial: Floats,  # scratch, (1, N + 1, lanes)
    visits: Floats,  # out, like `heights`: sums over time of the smoothed probability g of each cell,
    location_sums: Floats,  # of g z / (1 + z^2),
    scale_sums: Floats,  # of g z^2 / (1 + z^2),
    dof_sums: Floats,  # and, in (1, 1, lanes), of g log(1 + z^2)
) -> None:
    states, blocks = needs.shape
    zero = constant(heights, 0.0)
    decay_sum = zero
    for t in range(len(returns) - 1, -1, -1):
        for i in range(blocks):
            store(futures, 1, i, load(futures, 0, i) * (1 / evidence[t]))
        for b in range(states):
            belief, future = beliefs[t, b // LANES, b % LANES], zero
            for i in range(blocks):
                if belief > needs[b, i]:
                    z = (returns[t] - load(locations, b, i)) * load(sharpness, b, i)
                    base = 1.0 + z * z
                    decay = log(base)
                    ahead = load(futures, 1, i) * load(heights, b, i) * exp(power * decay)
                    future += ahead
                    visit = belief * ahead
                    weighted = visit * (z / base)
                    store(visits, b, i, load(visits, b, i) + visit)
                    store(location_sums, b, i, load(location_sums, b, i) + weighted)
                    store(scale_sums, b, i, load(scale_sums, b, i) + weighted * z)
                    decay_sum += visit * decay
            store(partial, 0, b, future)
        for b in range(states):
            total = 0.0
            for lane in range(LANES):
                total += partial[0, b, lane]
            futures[0, b // LANES, b % LANES] = total
    store(dof_sums, 0, 0, decay_sum)


class CellFilter(HerdFilter):
    def __init__(self, cells: Cells, tolerance: float = 1e-30) -> None:
        self.cells, self.states, self.width = cells, len(cells.chances), cells.chances.size
        self.blocks_across = -(-self.states // LANES)
        self.tables = (
            self._in_lanes(cells.chances / cells.scales),
            self._in_lanes(cells.locations),
            self._in_lanes(1 / (cells.scales * np.sqrt(cells.dof))),
            tolerance / np.maximum(self._in_lanes(cells.chances).sum(axis=2), 1e-300),
            -0.5 * (cells.dof + 1),
        )
        self.belief = np.full(self.states, 1 / self.states)

    def log_likelihood(self, returns: Floats) -> tuple[float, Cells]:
        """With its derivatives by each cell's log chance, location and log scale, and by the dof."""
        beliefs, evidence = self._absorb(returns)
        futures = lane_array(2, self.blocks_across)
        partial, dof_sums = lane_array(1, self.states), lane_array(1, 1)
        futures += 1
        visits, location_sums, scale_sums = (lane_array(self.states, self.blocks_across) for _ in range(3))
        _backward(
            returns,
            *self.tables,
            beliefs,
            evidence,
            futures,
            partial,
            visits,
            location_sums,
            scale_sums,
            dof_sums,
        )
        visits, location_sums, scale_sums = map(self._from_lanes, (visits, location_sums, scale_sums))
        dof, steps = self.cells.dof, len(returns)
        by_scale = (dof + 1) * scale_sums - visits
        by_dof = steps * (digamma((dof + 1) / 2) - digamma(dof / 2)) - dof_sums.sum() + by_scale.sum() / dof
        slopes = Cells(
            visits, (dof + 1) * location_sums / (self.cells.scales * np.sqrt(dof)), by_scale, by_dof / 2
        )
        return float(np.log(evidence).sum() + steps * log_peak(dof)), slopes

    def advance(self, returns: Floats, predict: bool) -> Steps:
        beliefs = self._from_lanes(self._absorb(returns)[0])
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
        before = draw(self.belief[None], np.zeros(paths, np.int64), rng)
        returns = np.empty((paths, horizon))
        for t in range(horizon):
            after = draw(chances, before, rng)
            returns[:, t] = locations[before, after] + scales[before, after] * rng.standard_t(dof, paths)
            before = after
        return returns

    def _absorb(self, returns: Floats) -> tuple[Floats, Floats]:
        beliefs, evidence = lane_array(len(returns) + 1, self.blocks_across), np.empty(len(returns))
        self._from_lanes(beliefs)[0] = self.belief
        _forward(returns, *self.tables, beliefs, evidence)
        self.belief = self._from_lanes(beliefs)[-1].copy()
        return beliefs, evidence

    def _in_lanes(self, values: Floats) -> Floats:
        padded = lane_array(len(values), self.blocks_across)
        self._from_lanes(padded)[:] = values
        return padded

    def _from_lanes(self, padded: Floats) -> Floats:
        return padded.reshape(len(padded), -1)[:, : self.states]
