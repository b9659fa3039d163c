"""The sampler's proposal: Crank-Nicolson steps within a Gaussian mixture that is fitted to the particles.

A step of size s keeps sqrt(1 - s^2) of a particle's offset from its component's mean, and adds s times that
component's noise. Size 1 is a fresh draw from the whole mixture, which can jump between modes, and a small
size is a local random walk. Every size leaves the mixture invariant, so one Hastings ratio serves all.
"""

from dataclasses import dataclass

import numpy as np

from marketmood.core.arrays import Floats

STEP_SIZES = np.array([1.0, 0.7, 0.35, 0.12, 0.03])
_MOST_COMPONENTS = 6
_EM_STEPS = 8
# Each component has a twin that is this much wider, with this share of its weight, to reach into the tails.
_WIDER, _TAIL_SHARE = 1.8, 0.15


@dataclass(frozen=True)
class Mixture:
    weights: Floats  # (K,)
    means: Floats  # (K, free)
    roots: Floats  # (K, free, free): Cholesky factors of the covariances

    @classmethod
    def fitted(cls, points: Floats, weights: Floats, rng: np.random.Generator) -> "Mixture":
        """By weighted EM, with as many components as the effective number of points can support."""
        weights, free = weights / weights.sum(), points.shape[1]
        effective = 1 / (weights @ weights)
        centred = points - weights @ points
        overall = (centred.T * weights) @ centred
        # With few effective points, the spread of all of them keeps the covariance of full rank.
        overall += np.diag(overall.diagonal() * 1e-9 + points.var(axis=0) * np.exp(-effective / free) + 1e-24)
        count = int(np.clip(effective / (8 * free + 8), 1, _MOST_COMPONENTS))
        means = points[rng.choice(len(points), count, p=weights)]
        mixture = cls(np.full(count, 1 / count), means, np.linalg.cholesky(np.tile(overall, (count, 1, 1))))
        for _ in range(_EM_STEPS if count > 1 else 1):
            shares = mixture._memberships(points)[0] * weights * effective + 1e-12
            sizes = shares.sum(axis=1)
            means = shares @ points / sizes[:, None]
            offsets = points - means[:, None]
            scatter = (offsets * shares[:, :, None]).transpose(0, 2, 1) @ offsets
            # A component with few points leans on the pooled covariance.
            pooled = scatter.sum(axis=0) / sizes.sum() + 1e-3 * overall
            covariances = (scatter + free * pooled) / (sizes + free)[:, None, None]
            mixture = cls(sizes / sizes.sum(), means, np.linalg.cholesky(covariances))
        return cls(
            np.concatenate([(1 - _TAIL_SHARE) * mixture.weights, _TAIL_SHARE * mixture.weights]),
            np.concatenate([mixture.means, mixture.means]),
            np.concatenate([mixture.roots, _WIDER * mixture.roots]),
        )

    def propose(self, points: Floats, sizes: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """New points, and the log of each one's Hastings ratio."""
        memberships, before = self._memberships(points)
        chances = np.where(sizes == 1, self.weights[:, None], memberships)
        chosen = (chances.cumsum(axis=0)[:-1] < rng.random(len(points))).sum(axis=0)
        noise = np.einsum("nij,nj->ni", self.roots[chosen], rng.standard_normal(points.shape))
        means, sizes = self.means[chosen], sizes[:, None]
        proposed = means + np.sqrt(1 - sizes**2) * (points - means) + sizes * noise
        return proposed, before - self._memberships(proposed)[1]

    def log_densities(self, points: Floats) -> Floats:
        """Without the normal density's factor of 2 pi, which the prior's lacks too."""
        return self._memberships(points)[1]

    def _memberships(self, points: Floats) -> tuple[Floats, Floats]:
        """(K, N) chances of each component given a point, and (N,) log densities up to a constant."""
        whitened = np.linalg.inv(self.roots) @ (points.T - self.means[:, :, None])
        peaks = np.log(self.weights) - np.log(self.roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        logs = peaks[:, None] - 0.5 * np.einsum("kin,kin->kn", whitened, whitened)
        highest = logs.max(axis=0)
        densities = np.exp(logs - highest)
        totals = densities.sum(axis=0)
        return densities / totals, highest + np.log(totals)
