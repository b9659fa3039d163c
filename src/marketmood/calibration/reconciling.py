"""What is done when independent runs of the sampler disagree, as when each found another mode.

All particles go on moving under the posterior, with a proposal that is fitted to both runs and so can carry
them between the modes. Runs that then agree have mixed. Their evidence is worked out anew by Meng and Wong's
bridge sampling, since that of a run which missed a mode is too low.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from marketmood.calibration.proposal import STEP_SIZES, Mixture
from marketmood.calibration.smc import LogLikelihood, Particles, move
from marketmood.core.arrays import Floats

_MOST_ROUNDS, _MOVES_PER_ROUND = 12, 5
_BRIDGE_STEPS = 30


def reconciled(
    log_likelihood: LogLikelihood,
    runs: list[Particles],
    agree: Callable[[Floats], bool],
    rng: np.random.Generator,
) -> list[Particles]:
    """`agree` takes the scores of all runs, one after the other."""
    scores = np.vstack([run.scores for run in runs])
    log_likelihoods = np.concatenate([run.log_likelihoods for run in runs])
    even, odd = np.arange(0, len(scores), 2), np.arange(1, len(scores), 2)
    gains, moves = np.ones(len(STEP_SIZES)), 0
    for _ in range(_MOST_ROUNDS):
        movers = tuple(
            (Mixture.fitted(scores[others], np.ones(len(others)), rng), rows)
            for rows, others in ((even, odd), (odd, even))
        )
        for _ in range(_MOVES_PER_ROUND):
            gains = 0.5 * gains + move(log_likelihood, 1.0, scores, log_likelihoods, movers, gains, rng)
        moves += _MOVES_PER_ROUND
        if agree(scores):
            break
    found = []
    for run, rows in zip(runs, np.split(np.arange(len(scores)), len(runs)), strict=True):
        others = np.delete(scores, rows, axis=0)
        mixture = Mixture.fitted(others, np.ones(len(others)), rng)
        evidence = _bridged(log_likelihood, mixture, scores[rows], log_likelihoods[rows], rng)
        evaluations = run.evaluations + (moves + 1) * len(rows)
        found.append(Particles(scores[rows], log_likelihoods[rows], evidence, run.memory, evaluations))
    return found


def _bridged(
    log_likelihood: LogLikelihood,
    mixture: Mixture,
    scores: Floats,
    log_likelihoods: Floats,
    rng: np.random.Generator,
) -> float:
    """The log evidence, from posterior draws and as many from the mixture."""
    fresh = mixture.propose(scores, np.ones(len(scores)), rng)[0]
    of_posterior, of_mixture = (
        values - 0.5 * (points**2).sum(axis=1) - mixture.log_densities(points)
        for points, values in ((scores, log_likelihoods), (fresh, log_likelihood(fresh)))
    )
    evidence = np.median(of_posterior)
    for _ in range(_BRIDGE_STEPS):
        above = logsumexp(of_mixture - np.logaddexp(of_mixture, evidence))
        evidence = above - logsumexp(-np.logaddexp(of_posterior, evidence))
    return float(evidence)
