"""The likelihood that the fits of both herding models search, with its gradient.

Returns are rounded into about 60 narrow bins, so each cell's density is computed once for each bin, and not
for each step. A forward and a backward pass then take only products and sums. Forecasts never use bins.
"""

import operator
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import FUSED, exp, log
from marketmood.core.numerics.lanes import LANES, constant, lane_array, load, store
from marketmood.core.student import log_peak
from marketmood.returns.herding.sv_filter import Cells, from_lanes, in_lanes

# With returns in typical moves, a bin is 0.08 wide at zero, and a tenth of the return in the tails.
_KNEE, _WIDTH = 0.8, 0.1
_NEVER = 1e-10  # less likely changes in the number of buyers are left out
_NUDGE = 1e-7


class Bins(NamedTuple):
    means: Floats  # of the returns in each bin
    of_step: Ints
    steps: Ints  # sorted by bin
    ends: Ints  # where each bin begins in `steps`, and where the last one ends

    @classmethod
    def of(cls, returns: Floats) -> "Bins":
        places = np.round(np.arcsinh(returns / _KNEE) / _WIDTH)
        _, of_step, counts = np.unique(places, return_inverse=True, return_counts=True)
        means = np.bincount(of_step, returns) / counts
        return cls(means, of_step, np.argsort(of_step, kind="stable"), np.append(0, counts.cumsum()))


class BinnedLikelihood:
    """A likelihood for `Optimiser`, from a function that gives the cells at a point of the search."""

    def __init__(self, cells_at: Callable[[Floats], Cells]) -> None:
        self.cells_at, self.returns = cells_at, np.empty(0)

    def __call__(self, point: Floats, returns: Floats) -> tuple[float, Floats]:
        """One pass gives the slope for every cell; nudging the cheap tables carries it to the parameters."""
        here = self.cells_at(point)
        if returns is not self.returns:
            self.returns, self.bins, states = returns, Bins.of(returns), len(here.chances)
            blocks, bins = -(-states // LANES), len(self.bins.means)
            self.room = [lane_array(bins, blocks * states) for _ in range(2)]
            self.room += [lane_array(len(returns) + 1, blocks) for _ in range(2)]
        value, slopes = self._slopes(here)
        tables = map(self.cells_at, point + _NUDGE * np.eye(len(point)))
        rises = [sum(map(np.vdot, slopes, map(operator.sub, there, here))) for there in tables]
        return value, np.array(rises) / _NUDGE

    def _slopes(self, cells: Cells) -> tuple[float, Cells]:
        """The log likelihood, and its derivative by each entry of `cells`."""
        chances, locations, scales, dof = cells
        sharpness, steps, likely = 1 / (scales * np.sqrt(dof)), len(self.returns), chances > _NEVER
        heights = np.where(likely, chances / scales, 0.0)
        tables = np.array([heights, locations, sharpness])
        ahead, back = in_lanes(tables), in_lanes(tables.transpose(0, 2, 1))
        sums = lane_array(4, ahead.shape[1] * ahead.shape[2])
        bands, (table, back_table, beliefs, futures) = (_bands(ahead[0]), _bands(back[0])), self.room
        evidence = _passes(*self.bins, ahead, back, *bands, dof, table, back_table, beliefs, futures, sums)
        visits, pulls, squares, decays = from_lanes(sums.reshape(4, *ahead.shape[1:]), len(chances))
        by_scale = (dof + 1) * squares - visits
        by_dof = steps * (digamma((dof + 1) / 2) - digamma(dof / 2)) - decays.sum() + by_scale.sum() / dof
        by_chance = visits / np.maximum(chances, _NEVER)
        slopes = Cells(by_chance, (dof + 1) * pulls * sharpness, by_scale / scales, by_dof / 2)
        return float(np.log(evidence).sum() + steps * log_peak(dof)), slopes


def _bands(heights: Floats) -> Ints:
    """For each block of eight columns, the first row that reaches it and the end of those rows."""
    reached = heights.max(axis=2) > 0
    return np.array([reached.argmax(axis=0), len(reached) - reached[::-1].argmax(axis=0)])


@kernel(fastmath=FUSED)
def _tabulate(means: Floats, tables: Floats, bands: Ints, dof: float, out: Floats) -> None:
    """Each cell's chance times its density at each bin, packed in the order that `_move` reads them."""
    for k in range(len(means)):
        cell = 0
        for i in range(bands.shape[1]):
            for b in range(bands[0, i], bands[1, i]):
                z = (means[k] - load(tables[1], b, i)) * load(tables[2], b, i)
                store(out, k, cell, load(tables[0], b, i) * exp(-0.5 * (dof + 1) * log(1.0 + z * z)))
                cell += 1


@kernel(fastmath=FUSED, inline="always")
def _move(table: Floats, k: int, bands: Ints, vectors: Floats, flat: Floats, old: int, new: int) -> float:
    """Row `new` of `vectors` becomes row `old` times bin k's matrix, scaled to sum to 1. Gives that sum."""
    cell, zero = 0, constant(table, 0.0)
    totals = zero
    for i in range(bands.shape[1]):
        even = odd = zero  # two sums, so that neither waits for the other
        for b in range(bands[0, i], bands[1, i]):
            even, odd = odd, even + flat[old, np.uint64(b)] * load(table, k, cell)
            cell += 1
        store(vectors, new, i, even + odd)
        totals += even + odd
    first = load(vectors, new, 0)
    store(vectors, new, 0, totals)
    total = 1e-300
    for lane in range(LANES):
        total += flat[new, lane]
    store(vectors, new, 0, first)
    for i in range(bands.shape[1]):
        # The floor keeps products clear of the tiny numbers that processors handle slowly.
        store(vectors, new, i, load(vectors, new, i) * (1 / total) + 1e-50)
    return total


@kernel(fastmath=FUSED)
def _passes(
    means: Floats,
    of_step: Ints,
    steps: Ints,
    ends: Ints,
    ahead: Floats,  # (3, N + 1, blocks, lanes): chance / scale, location and 1 / (scale * sqrt(dof))
    back: Floats,  # the same, transposed
    bands: Ints,
    back_bands: Ints,
    dof: float,
    table: Floats,  # scratch, as are the next three
    back_table: Floats,
    beliefs: Floats,
    futures: Floats,  # P(later returns | B), scaled
    sums: Floats,  # out: over time, each cell's smoothed probability g,
    # g z / (1 + z^2), g z^2 / (1 + z^2) and g log(1 + z^2)
) -> Floats:
    count, states, blocks = len(of_step), ahead.shape[1], ahead.shape[2]
    _tabulate(means, ahead, bands, dof, table)
    _tabulate(means, back, back_bands, dof, back_table)
    before, after = beliefs.reshape(count + 1, -1), futures.reshape(count + 1, -1)
    before[0], after[count], evidence, shares = 1 / states, 1.0, np.empty(count), np.empty(count)
    for t in range(count):
        evidence[t] = _move(table, of_step[t], bands, beliefs, before, t, t + 1)
        _move(back_table, of_step[count - 1 - t], back_bands, futures, after, count - t, count - 1 - t)
    for t in range(count):
        overlap = 0.0
        for b in range(states):
            overlap += before[t + 1, b] * after[t + 1, b]
        shares[t] = 1 / max(overlap * evidence[t], 1e-280)
    for t in range(count):
        for i in range(blocks):
            store(futures, t + 1, i, load(futures, t + 1, i) * shares[t])
    for k in range(len(means)):
        cell = 0
        for i in range(blocks):
            for b in range(bands[0, i], bands[1, i]):
                even = odd = constant(table, 0.0)
                for place in range(ends[k], ends[k + 1]):
                    step = steps[np.uint64(place)]
                    even, odd = odd, even + before[np.uint64(step), np.uint64(b)] * load(futures, step + 1, i)
                visit = (even + odd) * load(table, k, cell)
                z = (means[k] - load(ahead[1], b, i)) * load(ahead[2], b, i)
                pull, at = visit * z / (1.0 + z * z), b * blocks + i
                store(sums, 0, at, load(sums, 0, at) + visit)
                store(sums, 1, at, load(sums, 1, at) + pull)
                store(sums, 2, at, load(sums, 2, at) + pull * z)
                store(sums, 3, at, load(sums, 3, at) + visit * log(1.0 + z * z))
                cell += 1
    return evidence
