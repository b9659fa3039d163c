"""Predictive distributions. Every model's forecast is a finite mixture of two-piece Student-t components.

A component with location m, scale s, skew l and nu degrees of freedom has the density

    t_nu((x - m) / (s (1 - l))) / s  below m,        t_nu((x - m) / (s (1 + l))) / s  above it.

This covers the normal (nu infinite), Student's t (l = 0) and Hansen's skewed t.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from marketmood.core import predictive_kernels as kernels
from marketmood.core.arrays import Floats
from marketmood.core.student import area_below, log_peaks, lower_mean, tail_table

_NO_EFFECT = 1e-11  # lighter components are left out of the mean of a tail


@dataclass(frozen=True)
class Predictive:
    """Forecast distributions of returns, one for each of T rows. Each is a mixture of K components."""

    weights: Floats  # (T, K), each row summing to 1; components of weight 0 are ignored
    locations: Floats  # (T, K)
    scales: Floats  # (T, K): the standard deviation only for a normal component
    dof: Floats  # (K,), above 1
    skews: Floats  # (K,), between -1 and 1

    @classmethod
    def of(
        cls,
        weights: ArrayLike,
        locations: ArrayLike,
        scales: ArrayLike,
        dof: ArrayLike = np.inf,
        skews: ArrayLike = 0.0,
    ) -> "Predictive":
        """Build mixtures of normal or Student-t components, which may be skewed. The default is normal.

        The first three arguments are broadcast to (T, K), and the last two to (K,).
        """
        shape = np.broadcast_shapes(np.shape(weights), np.shape(locations), np.shape(scales), (1, 1))

        def filled(values: ArrayLike, shape: tuple[int, ...]) -> Floats:
            return np.require(np.broadcast_to(values, shape), np.float64, ["C", "W"])

        return cls(
            filled(weights, shape),
            filled(locations, shape),
            filled(scales, shape),
            filled(dof, shape[1:]),
            filled(skews, shape[1:]),
        )

    @classmethod
    def student(cls, mean: float, sd: float, dof: float = np.inf) -> "Predictive":
        """One Student-t distribution, with `dof` above 2. The default is the normal."""
        return cls.of(1.0, mean, sd * np.sqrt(1 - 2 / dof), dof)

    @classmethod
    def pooled(cls, members: Sequence["Predictive"], shares: Sequence[float]) -> "Predictive":
        return cls(
            np.hstack([share * one.weights for one, share in zip(members, shares, strict=True)]),
            np.hstack([one.locations for one in members]),
            np.hstack([one.scales for one in members]),
            np.hstack([one.dof for one in members]),
            np.hstack([one.skews for one in members]),
        )

    def __len__(self) -> int:
        return len(self.weights)

    def row(self, step: ArrayLike) -> "Predictive":
        """One row, or several."""
        rows = np.atleast_1d(step)
        return Predictive(self.weights[rows], self.locations[rows], self.scales[rows], self.dof, self.skews)

    def log_density(self, points: ArrayLike) -> Floats:
        """The log density at one point for each row or, when there is one row, at any number of points."""
        return kernels.log_density(
            *self._components(), self.dof, log_peaks(self.dof), self._by_row(points)
        ).ravel()

    def density(self, points: ArrayLike) -> Floats:
        """The density, at points given as for `log_density`."""
        return np.exp(self.log_density(points))

    def cdf(self, points: ArrayLike) -> Floats:
        """The cumulative probability, at points given as for `log_density`."""
        return kernels.cdf(*self._components(), *self._tables(), self._by_row(points)).ravel()

    def quantiles(self, levels: ArrayLike) -> Floats:
        """(T, len(levels)): each row's quantiles."""
        return kernels.quantiles(*self._components(), *self._tables(), np.array(levels, float, ndmin=1))

    def mean(self) -> Floats:
        """(T,): each row's mean."""
        offsets = -4 * self.skews * lower_mean(np.zeros_like(self.dof), self.dof)
        return kernels.mean(self.weights, self.locations, self.scales, offsets)

    def tail_mean(self, level: float) -> Floats:
        """(T,): the mean of the returns below the quantile at `level`."""
        rows, k = np.nonzero(self.weights > _NO_EFFECT)
        locations = self.locations[rows, k]
        scales = self.scales[rows, k]
        dof = self.dof[k]
        skews = self.skews[k]
        distance = (self.quantiles(level)[rows, 0] - locations) / scales
        stretch = np.where(distance < 0, 1 - skews, 1 + skews)
        # The tail beyond the quantile. Above the mode, that is the part to take off the mean.
        far = -np.abs(distance) / stretch
        mass, moment = stretch * area_below(far, dof), scales * stretch**2 * lower_mean(far, dof)
        means = locations - 4 * scales * skews * lower_mean(np.zeros_like(self.dof), self.dof)[k]
        below = np.where(distance < 0, locations * mass + moment, means - locations * mass + moment)
        return np.bincount(rows, self.weights[rows, k] * below, len(self)) / level

    def draw(self, rng: np.random.Generator) -> float:
        """One random value of the first row."""
        k = np.searchsorted(np.cumsum(self.weights[0, :-1]), rng.random(), side="right")
        size = abs(rng.standard_t(min(self.dof[k], 1e9)))
        side = -1 if rng.random() < (1 - self.skews[k]) / 2 else 1
        return float(self.locations[0, k] + self.scales[0, k] * (side + self.skews[k]) * size)

    def _components(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.weights, self.locations, self.scales, self.skews

    def _tables(self) -> tuple[np.ndarray, Floats]:
        dof, kinds = np.unique(self.dof, return_inverse=True)
        return kinds, np.stack([tail_table(float(value)) for value in dof])

    def _by_row(self, points: ArrayLike) -> Floats:
        return np.array(points, dtype=np.float64).reshape(len(self), -1)
