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


@dataclass(frozen=True)
class Predictive:
    """T distributions of K components each. Build one with `Predictive.of`."""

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
        """Broadcast the first three to (T, K) and the last two to (K,). The default is normal components."""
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

    def row(self, step: int) -> "Predictive":
        return Predictive(
            self.weights[[step]], self.locations[[step]], self.scales[[step]], self.dof, self.skews
        )

    def log_density(self, points: ArrayLike) -> Floats:
        """At one point for each row or, when there is one row, at any number of points."""
        return kernels.log_density(
            *self._components(), self.dof, log_peaks(self.dof), self._by_row(points)
        ).ravel()

    def density(self, points: ArrayLike) -> Floats:
        return np.exp(self.log_density(points))

    def cdf(self, points: ArrayLike) -> Floats:
        """Takes points as `log_density` does."""
        return kernels.cdf(*self._components(), *self._tables(), self._by_row(points)).ravel()

    def quantiles(self, levels: ArrayLike) -> Floats:
        """(T, len(levels))."""
        return kernels.quantiles(*self._components(), *self._tables(), np.array(levels, float, ndmin=1))

    def mean(self) -> Floats:
        offsets = -4 * self.skews * lower_mean(np.zeros_like(self.dof), self.dof)
        return kernels.mean(self.weights, self.locations, self.scales, offsets)

    def tail_mean(self, level: float) -> Floats:
        """(T,): the mean of the returns below the quantile at `level`."""
        distance = (self.quantiles(level) - self.locations) / self.scales
        total = np.zeros_like(distance)
        for side in (-1, 1):
            stretch = 1 + side * self.skews
            upper = np.minimum(distance / stretch, 0) if side < 0 else np.maximum(distance / stretch, 0)
            mass, moment = area_below(upper, self.dof), lower_mean(upper, self.dof)
            if side > 0:
                mass, moment = mass - 0.5, moment - lower_mean(np.zeros_like(self.dof), self.dof)
            total += stretch * (self.locations * mass + self.scales * stretch * moment)
        return (self.weights * total).sum(axis=1) / level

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
