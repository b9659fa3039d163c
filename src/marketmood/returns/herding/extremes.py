"""Herding models outside the range of returns that a herd can make. Inside it, nothing here has any effect.

A herd would explain a crash by losing all its buyers. Agents who agree seldom switch, so it would then
forecast calm. Here such a move is news from outside, and it leaves the herd in its most volatile state.

A herd's volatility also has bounds, which a market can leave. When the recent volatility lies well beyond
them, the model works in a unit of returns that brings it back.
"""

import math
from abc import abstractmethod
from dataclasses import replace

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel
from marketmood.core.robust import robust_scale
from marketmood.returns.forecaster import NOISE_FLOOR, Filter, Steps

_CRASH = 10.0  # robust standard deviations; below the cap on what models learn from
_RATE = 0.06  # RiskMetrics' weight for the newest return
# Recent volatility is a noisy measure, so it must pass the herd's bounds by these factors.
_ABOVE, _BELOW = 1.25, 0.4


def crash_size(train_returns: Floats) -> float:
    return _CRASH * robust_scale(train_returns)


def least_noise(steps: int) -> float:
    """The floor on a fit's noise, in typical moves. With less, a short series gets a peak for each return."""
    return max(NOISE_FLOOR, 7 / math.sqrt(max(steps, 80)))


class HerdFilter(Filter):
    @abstractmethod
    def volatilities(self) -> Floats:
        """The standard deviation of the next return, for each number of buyers."""

    @abstractmethod
    def unsettle(self) -> None:
        """Move the belief to the most volatile state."""


class OpenEnded(Filter):
    """Give `advance` the pieces that `blocks` cuts, so that a crash comes last in its block."""

    def __init__(self, herd: HerdFilter, crash: float) -> None:
        volatilities = herd.volatilities()
        self.herd, self.crash = herd, crash
        self.bounds = volatilities.min(), volatilities.max()
        self.variance = float(volatilities.min() * volatilities.max())

    def blocks(self, returns: Floats) -> list[Floats]:
        pieces = np.split(returns, np.flatnonzero(np.abs(returns) > self.crash) + 1)
        return [block for piece in pieces for block in self.herd.blocks(piece)]

    def advance(self, returns: Floats, predict: bool) -> Steps:
        units = self._next_units(returns)
        predictive, buyers = self.herd.advance(returns / units, predict)
        self._after(returns, units)
        if predictive is not None and (units != 1).any():
            locations, scales = predictive.locations * units[:, None], predictive.scales * units[:, None]
            predictive = replace(predictive, locations=locations, scales=scales)
        return Steps(predictive, buyers)

    def log_densities(self, returns: Floats) -> Floats:
        scores = []
        for block in filter(len, self.blocks(returns)):
            units = self._next_units(block)
            scores.append(self.herd.log_densities(block / units) - np.log(units))
            self._after(block, units)
        return np.concatenate(scores)

    def _next_units(self, returns: Floats) -> Floats:
        (units,), self.variance = _units(self.variance, returns[None], *self.bounds, False)
        return units

    def _after(self, returns: Floats, units: Floats) -> None:
        if abs(returns[-1]) > self.crash * max(units[-1], 1):
            self.herd.unsettle()

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        draws = self.herd.simulate(paths, horizon, rng)
        return draws * _units(self.variance, draws, *self.bounds, True)[0]


@kernel()
def _units(first: float, returns: Floats, low: float, high: float, in_units: bool) -> tuple[Floats, float]:
    """The unit before each of the (paths, T) returns, and the variance after the last."""
    units, variance = np.empty(returns.shape), first
    for path in range(returns.shape[0]):
        variance = first
        for t in range(returns.shape[1]):
            recent = math.sqrt(variance)
            unit = 1.0
            # The fourth power phases the full correction in, with no leap at the threshold.
            if recent > _ABOVE * high:
                unit = min(recent / high, (recent / (_ABOVE * high)) ** 4)
            elif recent < _BELOW * low:
                unit = max(recent / low, (recent / (_BELOW * low)) ** 4)
            units[path, t] = unit
            value = returns[path, t] * unit if in_units else returns[path, t]
            if value != 0:  # so that a run of zeros cannot collapse the unit
                variance += _RATE * (value * value - variance)
    return units, variance
