"""Keeping a model that reads price levels from misreading prices in another unit.

A series that opens with the fitted prices times some factor is converted back. Any other series must open,
or mostly lie, near the fitted prices. If it does neither, nothing can tell its unit, and it is refused.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError

_OPENING = 9  # prices by which the fitted series is recognised
_NEAR = 2.0  # the factor by which later prices may lie beyond the fitted ones


class FittedPrices(NamedTuple):
    low: float
    high: float
    opening: Sequence[float] = ()

    @classmethod
    def of(cls, series: Sequence[Floats]) -> "FittedPrices":
        known = np.sort(np.concatenate([prices[~np.isnan(prices)] for prices in series]))
        outliers = 1 + len(known) // 100
        return cls(float(known[outliers]), float(known[-1 - outliers]), _opening(series[0]))

    def converted(self, prices: Floats) -> Floats:
        """The prices in the unit of the fit."""
        opening = _opening(prices)
        if opening == self.opening:
            return prices
        if len(opening) == len(self.opening):
            fitted = np.log(self.opening)
            # Rounding may blur the factor, though by far less than the prices move.
            if np.ptp(np.log(opening) - fitted) < 0.05 * np.median(np.abs(np.diff(fitted))):
                return prices * np.median(np.divide(self.opening, opening))
        if self._near(sorted(opening)[len(opening) // 2]) or self._near(middle := np.nanmedian(prices)):
            return prices
        raise InputError(
            f"these prices lie around {middle:.4g}, but the model reads price levels, and was fitted on "
            f"prices from {self.low:.4g} to {self.high:.4g}; convert them to that unit, or fit a new model"
        )

    def _near(self, price: float) -> bool:
        return self.low / _NEAR <= price <= self.high * _NEAR


def _opening(prices: Floats) -> list[float]:
    first = prices[:_OPENING]
    return (prices[~np.isnan(prices)][:_OPENING] if np.isnan(first).any() else first).tolist()
