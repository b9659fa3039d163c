"""Tempered sequential Monte Carlo on prior scores, which also gives the evidence.

Particles go from the prior to the posterior through the laws prior * likelihood^power. Each rise of the power
keeps half of the effective sample. The particles are then resampled, and moved until they forget their start.
Independent runs are compared to tell whether the sampler converged.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from marketmood.calibration.proposal import STEP_SIZES, Mixture
from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError

LogLikelihood = Callable[[Floats], Floats]

RUNS = 2
_EFFECTIVE_SHARE = 0.5
_MOST_STAGES = 200
# The correlation with their start at which particles stop moving, and the most moves, before and at the end.
_MOVES, _LAST_MOVES = (0.45, 25), (0.1, 100)


@dataclass(frozen=True)
class Particles:
    scores: Floats  # (N, free), equally weighted
    log_likelihoods: Floats
    log_evidence: float
    memory: float  # the largest rank correlation of a parameter with its value before the last moves
    evaluations: int


def sample(
    log_likelihood: LogLikelihood,
    count: int,
    free: int,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> Particles:
    scores = rng.standard_normal((count, free))
    log_likelihoods = log_likelihood(scores)
    if not np.isfinite(log_likelihoods).any():
        raise InputError("the likelihood of this series is zero under every draw from the priors")
    power = first_power = log_evidence = 0.0
    evaluations, gains = count, np.ones(len(STEP_SIZES))
    for stage in range(_MOST_STAGES):
        rise = _next_rise(log_likelihoods, 1 - power) if stage < _MOST_STAGES - 1 else 1 - power
        weights = np.exp(rise * (log_likelihoods - log_likelihoods.max()))
        log_evidence += rise * log_likelihoods.max() + np.log(weights.mean())
        last = rise == 1 - power
        power, first_power = 1.0 if last else power + rise, first_power or rise

        # Each half is moved by a proposal fitted to the other, since a fit to itself would bias the evidence.
        halves = np.array_split(np.arange(count), 2)
        mixtures = [Mixture.fitted(scores[half], weights[half] + 1e-300, rng) for half in halves]
        chosen = _resampled(weights, rng)
        scores, log_likelihoods, second = scores[chosen], log_likelihoods[chosen], chosen >= len(halves[0])
        movers = (mixtures[1], np.flatnonzero(~second)), (mixtures[0], np.flatnonzero(second))

        start, (enough, most) = _ranks(scores, log_likelihoods), _LAST_MOVES if last else _MOVES
        for _ in range(most):
            gains = 0.5 * gains + move(log_likelihood, power, scores, log_likelihoods, movers, gains, rng)
            evaluations += count
            if (memory := _memory(start, _ranks(scores, log_likelihoods))) < enough + count**-0.5:
                break
        progress(1.0 if last else 0.9 * float(1 - np.log(power) / np.log(first_power)))
        if last:
            break
    return Particles(scores, log_likelihoods, float(log_evidence), memory, evaluations)


def move(
    log_likelihood: LogLikelihood,
    power: float,
    scores: Floats,
    log_likelihoods: Floats,
    movers: tuple[tuple[Mixture, np.ndarray], ...],
    gains: Floats,
    rng: np.random.Generator,
) -> Floats:
    """One Metropolis step of all particles, in place. Returns the mean squared jump at each step size."""
    favour = (gains / gains.max()) ** 3 + 0.03
    sizes = rng.choice(len(STEP_SIZES), len(scores), p=favour / favour.sum())
    proposed, log_odds = np.empty_like(scores), np.empty(len(scores))
    for mixture, rows in movers:
        proposed[rows], log_odds[rows] = mixture.propose(scores[rows], STEP_SIZES[sizes[rows]], rng)
    new_log_likelihoods = log_likelihood(proposed)
    log_odds += power * (new_log_likelihoods - log_likelihoods) - 0.5 * (
        (proposed**2).sum(axis=1) - (scores**2).sum(axis=1)
    )
    accepted = log_odds > -rng.standard_exponential(len(scores))
    jumps = accepted * ((proposed - scores) ** 2 / (scores.var(axis=0) + 1e-300)).mean(axis=1)
    scores[accepted], log_likelihoods[accepted] = proposed[accepted], new_log_likelihoods[accepted]
    tries = np.bincount(sizes, minlength=len(STEP_SIZES))
    return np.bincount(sizes, jumps.clip(max=4), len(STEP_SIZES)) / np.maximum(tries, 1) + 1e-12


def _next_rise(log_likelihoods: Floats, most: float) -> float:
    below = log_likelihoods[np.isfinite(log_likelihoods)] - log_likelihoods.max()

    def keeps_enough(rise: float) -> bool:
        weights = np.exp(rise * below)
        return weights.sum() ** 2 / (weights @ weights) >= _EFFECTIVE_SHARE * len(below)

    if keeps_enough(most):
        return most
    low, high = -690.0, np.log(most)
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (middle, high) if keeps_enough(np.exp(middle)) else (low, middle)
    return float(np.exp(low))


def _resampled(weights: Floats, rng: np.random.Generator) -> np.ndarray:
    """Systematic resampling, which keeps the particles' order."""
    totals = np.cumsum(weights)
    points = (rng.random() + np.arange(len(weights))) / len(weights) * totals[-1]
    return np.searchsorted(totals, points, side="right").clip(max=np.flatnonzero(weights)[-1])


def _memory(before: Floats, after: Floats) -> float:
    """The largest correlation of centred ranks, which a few particles far out in a tail cannot sway."""
    spread = np.sqrt((before**2).sum(axis=0) * (after**2).sum(axis=0))
    return float(((before * after).sum(axis=0) / np.maximum(spread, 1e-300)).max())


def _ranks(scores: Floats, log_likelihoods: Floats) -> Floats:
    """Of each parameter and of the likelihood, less their mean. Ties share a rank."""
    ranks = np.column_stack(
        [np.searchsorted(np.sort(column), column) for column in (*scores.T, log_likelihoods)]
    )
    return ranks - ranks.mean(axis=0)
