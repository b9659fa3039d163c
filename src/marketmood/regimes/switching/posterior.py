"""The mode of a posterior, its evidence, and draws from it, from nothing but values of the likelihood.

Points are in standard units, so that the prior is a standard Gaussian. The search is Berndt, Hall, Hall and
Hausman's: the curvature is the sum of the outer products of the scores of blocks of rows. The scores are
finite differences, which cost little because the likelihood takes eight points at once.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats

Likelihood = Callable[[Floats], Floats]  # from (d, S) points to (blocks, S) log likelihoods
_NUDGE = 1e-6
_LENGTHS = np.array([0.02, 0.1, 0.3, 0.6, 1.0, 1.5, 2.3, 4.0])
_LONGEST_STEP = 1.0  # in prior standard deviations


class Mode(NamedTuple):
    point: Floats  # (d,)
    log_posterior: float  # the log likelihood plus the log prior, less the prior's constant
    curvature: Floats  # (d, d)
    converged: bool
    iterations: int

    @property
    def evidence(self) -> float:
        """Laplace's approximation to the log of the marginal likelihood."""
        return self.log_posterior - 0.5 * float(np.linalg.slogdet(self.curvature)[1])


def log_posteriors(likelihood: Likelihood, points: Floats) -> Floats:
    values = likelihood(points).sum(axis=0) - 0.5 * (points * points).sum(axis=0)
    return np.where(np.isfinite(values), values, -np.inf)


def find_mode(
    likelihood: Likelihood, point: Floats, iterations: int, tolerance: float, rival: float = -np.inf
) -> Mode:
    """Climb until a step gains less than `tolerance`, or there is no hope of the log posterior `rival`."""
    identity = np.eye(len(point))
    nudges = np.column_stack([np.zeros(len(point)), _NUDGE * identity])
    for iteration in range(1, iterations + 1):
        values = likelihood(point[:, None] + nudges)
        log_posterior = values[:, 0].sum() - 0.5 * point @ point
        scores = np.nan_to_num((values[:, 1:] - values[:, :1]) / _NUDGE, posinf=0, neginf=0)
        gradient = scores.sum(axis=0)
        scores -= gradient / len(scores)
        curvature = scores.T @ scores
        curvature += identity * (1 + 1e-10 * curvature.diagonal())
        step = np.linalg.solve(curvature, gradient - point)
        trials = point[:, None] + step[:, None] / max(1, np.abs(step).max() / _LONGEST_STEP) * _LENGTHS
        reached = log_posteriors(likelihood, trials)
        gain = reached.max() - log_posterior
        if gain > 0:
            point, log_posterior = trials[:, reached.argmax()], reached.max()
        if not gain > tolerance or log_posterior + 8 * gain < rival:
            return Mode(point, log_posterior, curvature, True, iteration)
    return Mode(point, log_posterior, curvature, False, iterations)


def sample(likelihood: Likelihood, mode: Mode, chains: int, steps: int, rng: np.random.Generator) -> Floats:
    """(d, chains): the ends of Metropolis chains that start at the mode.

    Each proposal leaves the mode's Gaussian approximation unchanged (preconditioned Crank-Nicolson), so a
    chain moves freely wherever that approximation holds, however many parameters there are.
    """
    root = np.linalg.inv(np.linalg.cholesky(mode.curvature)).T
    place, excess = np.zeros((len(mode.point), chains)), np.full(chains, mode.log_posterior)
    stride = 0.8
    for _ in range(steps):
        proposal = np.sqrt(1 - stride**2) * place + stride * rng.standard_normal(place.shape)
        proposed = log_posteriors(likelihood, mode.point[:, None] + root @ proposal)
        proposed += 0.5 * (proposal * proposal).sum(axis=0)
        accepted = proposed - excess > -rng.standard_exponential(chains)
        place, excess = np.where(accepted, proposal, place), np.where(accepted, proposed, excess)
        stride = min(stride * np.exp(0.5 * (accepted.mean() - 0.35)), 0.95)
    return mode.point[:, None] + root @ place
