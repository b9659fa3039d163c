"""The cumulative return over the steps past the last price, in the unit 100 * log(price ratio)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.predictive import Predictive

# Gauss-Legendre on (0, 1). Cubed, the nodes crowd into the far tail.
_NODES, _WEIGHTS = (np.array(np.polynomial.legendre.leggauss(8)) + np.array([[1], [0]])) / 2


class Outlook(ABC):
    """The distribution of the total log return over one horizon, in percent."""

    def quantiles(self, levels: ArrayLike) -> Floats:
        """The return at each of these cumulative probabilities."""
        checked = np.array(levels, dtype=np.float64, ndmin=1)
        if not ((checked > 0) & (checked < 1)).all():
            raise InputError(f"levels should be between 0 and 1, such as 0.05, not {levels!r}")
        return self._quantiles(checked)

    def value_at_risk(self, level: float) -> float:
        """The loss that is exceeded with probability `level`, such as 0.01. Losses are positive."""
        return -float(self.quantiles(level)[0])

    @abstractmethod
    def expected_shortfall(self, level: float) -> float:
        """The mean of the losses beyond the value at risk."""

    def percent_lost(self, level: float) -> tuple[float, float]:
        """The value at risk and the expected shortfall, in percent of the value. A halving loses 50."""
        losses = -100 * np.expm1(self.quantiles(level * np.append(1, _NODES**3)) / 100)
        return float(losses[0]), float(losses[1:] @ (3 * _NODES**2 * _WEIGHTS))

    @abstractmethod
    def density(self, grid: ArrayLike) -> Floats:
        """The probability density at each return in `grid`."""

    @abstractmethod
    def mean(self) -> float:
        """The expected return."""

    @abstractmethod
    def prob_up(self) -> float:
        """The probability that the return is above 0."""

    @abstractmethod
    def _quantiles(self, levels: Floats) -> Floats: ...


@dataclass(frozen=True)
class ExactOutlook(Outlook):
    predictive: Predictive

    def expected_shortfall(self, level: float) -> float:
        self.quantiles(level)
        return -float(self.predictive.tail_mean(level)[0])

    def density(self, grid: ArrayLike) -> Floats:
        return self.predictive.density(grid)

    def mean(self) -> float:
        return float(self.predictive.mean()[0])

    def prob_up(self) -> float:
        return 1 - float(self.predictive.cdf(0.0)[0])

    def _quantiles(self, levels: Floats) -> Floats:
        return self.predictive.quantiles(levels)[0]


@dataclass(frozen=True)
class SimulatedOutlook(Outlook):
    draws: Floats

    def expected_shortfall(self, level: float) -> float:
        return -float(self.draws[self.draws <= -self.value_at_risk(level)].mean())

    def percent_lost(self, level: float) -> tuple[float, float]:
        edge = -self.value_at_risk(level)
        return -100 * float(np.expm1(edge / 100)), -100 * float(
            np.expm1(self.draws[self.draws <= edge] / 100).mean()
        )

    def density(self, grid: ArrayLike) -> Floats:
        """A kernel estimate, with Silverman's bandwidth from the quartiles. Draws are binned first."""
        low, high = self._quantiles(np.array([0.25, 0.75]))
        bandwidth = 0.9 * (high - low) / 1.349 * len(self.draws) ** -0.2
        bin_width = bandwidth / 4
        bins, counts = np.unique(np.round(self.draws / bin_width), return_counts=True)
        return Predictive.of(counts / len(self.draws), bins * bin_width, bandwidth).density(grid)

    def mean(self) -> float:
        return float(self.draws.mean())

    def prob_up(self) -> float:
        return float((self.draws > 0).mean())

    def _quantiles(self, levels: Floats) -> Floats:
        return np.interp(levels * (len(self.draws) - 1), np.arange(len(self.draws)), self._sorted)

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(self.draws)
