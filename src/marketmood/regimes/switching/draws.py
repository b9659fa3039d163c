"""Weighted sets of parameters of the full model, and the averages of their state probabilities.

The weights are fixed at the fit, so the average of causal filters is causal too.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.numerics.lanes import LANES, lane_array
from marketmood.core.student import log_peak
from marketmood.regimes.switching import recursions
from marketmood.regimes.switching.recursions import (
    COUNTED,
    ERROR_VARIANCE,
    KIND,
    PRICE_ERROR,
    SCORE_BLOCK,
    UNKNOWN,
)

_BLOCK = 2048  # rows that the smoother holds at once
_NOTHING = np.empty((0, 0, LANES))


class Draws(NamedTuple):
    """S sets of parameters, in the scaling's unit. The reported chain has K states and the second has M."""

    table: Floats  # (rows, K * M, S); see `recursions`
    transition: Floats  # (K, K, S)
    second: Floats  # (M, M, S)
    effects: Floats  # (covariates, K * K, S) on the log odds of each move against staying

    @classmethod
    def joined(cls, several: Sequence["Draws"]) -> "Draws":
        return cls(*(np.concatenate(parts, axis=-1) for parts in zip(*several, strict=True)))

    @property
    def size(self) -> int:
        return self.table.shape[-1]


class Forecasts(NamedTuple):
    filtered: Floats  # (T, K)
    density: Floats  # (T,) of each price given the earlier rows, per unit of the scaling
    errors: Floats  # (T,) standardised forecast errors

    def every(self, substeps: int) -> "Forecasts":
        return Forecasts(*(part[substeps - 1 :: substeps] for part in self))

    def counted(self, rows: Floats) -> Floats:
        """The errors of the prices that count toward the likelihood."""
        return self.errors[(rows[:, KIND] == COUNTED) & (rows[:, ERROR_VARIANCE] == 0)]


def log_likelihoods(draws: Draws, rows: Floats, dof: int) -> Floats:
    """(blocks, S): the log likelihood of each block of rows, given the earlier ones."""
    blocks = -(-len(rows) // SCORE_BLOCK)
    scores = np.empty((-(-draws.size // LANES), blocks, 1, LANES))
    for (model, carried, scratch), part in zip(_groups(draws, rows), scores, strict=True):
        recursions.forward(rows, 0, len(rows), dof, *model, carried, *scratch, part, _NOTHING, _NOTHING)
    missing = rows[rows[:, KIND] == COUNTED, ERROR_VARIANCE] > 0
    # The flat density of a missing price is taken out again.
    scores[:, 0] += np.where(missing, 0.5 * np.log(UNKNOWN), log_peak(dof)).sum()
    return scores[:, :, 0].transpose(1, 0, 2).reshape(blocks, -1)[:, : draws.size]


def forecasts(draws: Draws, weights: Floats, rows: Floats, dof: int) -> Forecasts:
    states, block = len(draws.transition), min(_BLOCK, len(rows))
    total = np.zeros((len(rows), states + 2))
    out, scores = lane_array(block, states + 2), lane_array(block, 1)
    for (model, carried, scratch), shares in zip(_groups(draws, rows), _grouped(weights), strict=True):
        for first, end in _blocks(rows):
            recursions.forward(rows, first, end, dof, *model, carried, *scratch, scores, _NOTHING, out)
            total[first:end] += np.einsum("tkl,l->tk", out[: end - first], shares)
    return Forecasts(total[:, :states], total[:, states] * np.exp(log_peak(dof)), total[:, states + 1])


def smoothed(draws: Draws, weights: Floats, rows: Floats, dof: int) -> Floats:
    """(T, K). The filter runs twice, so that memory holds one block however long the series is."""
    states, block = len(draws.transition), min(_BLOCK, len(rows))
    total, out, scores = np.zeros((len(rows), states)), lane_array(block, states), lane_array(block, 1)
    kept, blocks = lane_array(block, 4 * draws.table.shape[1]), _blocks(rows)
    for (model, carried, scratch), shares in zip(_groups(draws, rows), _grouped(weights), strict=True):
        openings, later = [carried.copy()], lane_array(*carried.shape[:2])
        for first, end in blocks[:-1]:
            recursions.forward(rows, first, end, dof, *model, carried, *scratch, scores, _NOTHING, _NOTHING)
            openings.append(carried.copy())
        for first, end in reversed(blocks):
            carried[:] = openings.pop()
            recursions.forward(rows, first, end, dof, *model, carried, *scratch, scores, kept, _NOTHING)
            recursions.backward(rows, first, end, dof, *model, later, *scratch, kept, out)
            total[first:end] += np.einsum("tkl,l->tk", out[: end - first], shares)
    return total


def _blocks(rows: Floats) -> list[tuple[int, int]]:
    return [(first, min(first + _BLOCK, len(rows))) for first in range(0, len(rows), _BLOCK)]


def _grouped(weights: Floats) -> Floats:
    return np.append(weights, np.zeros(-len(weights) % LANES)).reshape(-1, LANES)


def _groups(draws: Draws, rows: Floats) -> Iterator[tuple[Draws, Floats, tuple[Floats, Floats]]]:
    """Eight draws at a time, as views of one aligned buffer, with the arrays that the recursions work in."""
    latent = draws.table[PRICE_ERROR, 0].any() or rows[:, ERROR_VARIANCE].any()
    pairs = draws.table.shape[1]
    shapes = [part.shape[:2] for part in draws] + [(3 if latent else 1, pairs), (1, pairs)]
    shapes.append(draws.transition.shape[:2])
    buffer, arrays, used = lane_array(sum(a * b for a, b in shapes)), [], 0
    for a, b in shapes:
        arrays.append(buffer[used : used + a * b].reshape(a, b, LANES))
        used += a * b
    flat = np.concatenate([part.reshape(-1, draws.size) for part in draws])
    buffer[: len(flat)] = flat[:, :1]
    for first in range(0, draws.size, LANES):
        group = flat[:, first : first + LANES]
        buffer[: len(flat), : group.shape[1]] = group
        yield Draws(*arrays[:4]), arrays[4], (arrays[5], arrays[6])
