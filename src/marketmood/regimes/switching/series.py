"""Prices as the plain model sees them: returns, the level before each, and the noise at that time.

A row depends only on the prices up to it and on the `Scaling`, which is measured once, at the fit.
"""

from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel

_CLIP = 4.0  # the most, relative to the current noise, that one step can contribute to it
_LEAST_NOISE = 0.05
_PIECE = 256
_NO_LABELS = np.empty(0, dtype=np.int64)


class Scaling(NamedTuple):
    reference: float  # the log price from which levels are measured
    unit: float  # the typical noise of one log return
    first_noise: float  # the noise at the start, in that unit
    noise_rate: float  # weight of the newest step in the tracked noise; 0 holds the noise at 1

    @classmethod
    def measure(cls, prices: Floats, memory: int) -> "Scaling":
        log_prices = np.log(prices)
        return cls.of_moves(np.diff(log_prices), log_prices[0], memory)

    @classmethod
    def of_moves(cls, returns: Floats, reference: float, memory: int) -> "Scaling":
        moves = returns[returns != 0]
        # Differences of returns cancel the drift, whatever the state.
        changes = np.abs(np.diff(moves)) if len(moves) > 1 else np.zeros(1)
        rank = int(0.97 * (len(changes) - 1))
        changes = np.minimum(changes, np.partition(changes, rank)[rank])
        unit = max(changes.mean(), 1e-4 * np.abs(moves).min() if len(moves) else 0.0, 1e-12)
        first = max(changes[:memory].mean() / unit, _LEAST_NOISE) if memory else 1.0
        return cls(float(reference), float(unit), float(first), 1 / memory if memory else 0.0)

    def from_first_price(self, prices: Floats) -> "Scaling":
        return self._replace(reference=float(np.log(prices[np.isnan(prices).argmin()])))


class Series(NamedTuple):
    """One row per return, in the scaling's unit."""

    move: Floats
    level: Floats  # the log price before the move, from the reference
    inverse_noise: Floats  # or 0 for a row that tells nothing
    labels: Ints = _NO_LABELS  # the true states, for the oracle alone

    @property
    def observed(self) -> int:
        return int(np.count_nonzero(self.inverse_noise))

    @property
    def moves(self) -> Floats:
        """Those that count."""
        return self.move[self.inverse_noise > 0]

    def thinned(self, rows: int) -> "Series":
        """At most about `rows` rows, in unbroken pieces from all over the series."""
        if len(self.move) <= rows:
            return self
        firsts = np.linspace(0, len(self.move) - _PIECE, rows // _PIECE).astype(np.int64)
        kept = (firsts[:, None] + np.arange(_PIECE)).ravel()
        return Series(self.move[kept], self.level[kept], self.inverse_noise[kept])


def filled(prices: Floats) -> Floats:
    """With missing prices interpolated. That looks ahead, so it serves only to start a fit."""
    known = np.flatnonzero(~np.isnan(prices))
    if len(known) == len(prices):
        return prices
    return np.exp(np.interp(np.arange(len(prices)), known, np.log(prices[known])))


def carried(values: Floats) -> Floats:
    """Each NaN becomes the last value before it, or 0."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    return np.nan_to_num(values[np.maximum.accumulate(np.where(missing, 0, np.arange(len(values))))])


def scaled(
    prices: Floats, scaling: Scaling, volatility: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """The T - 1 moves; and the T levels and noises that are known once each price is.

    Each move is divided by its `volatility`, if that is given. A move next to a missing price is 0.
    """
    level = np.log(prices)
    move = level[1:] - level[:-1]
    move /= scaling.unit if volatility is None else scaling.unit * volatility[1:]
    move[np.isnan(move)] = 0
    level -= scaling.reference
    level /= scaling.unit
    return move, level, tracked_noise(move, scaling.first_noise, scaling.noise_rate)


def tracked_noise(move: Floats, first: float, rate: float) -> Floats:
    """An exponentially weighted mean of the changes from one move to the next: `first`, then one per move."""
    noise = np.empty(len(move) + 1)
    _track_noise(move, first, rate, noise)
    return noise


def training_series(prices: Floats, scaling: Scaling, volatility: Floats | None = None) -> Series:
    """Unchanged prices are left out, since they could draw a state to themselves."""
    move, level, noise = scaled(prices, scaling, volatility)
    return Series(move, carried(level[:-1]), (move != 0) / noise[:-1])


@kernel(_nrt=False)
def _track_noise(move: Floats, first: float, rate: float, noise: Floats) -> None:
    current, previous = first, 0.0
    noise[0] = current
    for t in range(len(move)):
        if move[t] != 0:
            if previous != 0:
                current += rate * (min(abs(move[t] - previous), _CLIP * current) - current)
                current = max(current, _LEAST_NOISE)
            previous = move[t]
        noise[t + 1] = current
