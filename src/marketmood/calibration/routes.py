"""The two routes to posterior draws: by the likelihood, and by an estimator trained on simulations."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp, ndtri

from marketmood.calibration import smc
from marketmood.calibration.problem import Problem, Progress
from marketmood.calibration.reconciling import reconciled
from marketmood.calibration.training_set import features_of
from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.seeds import stream

if TYPE_CHECKING:
    from marketmood.calibration.estimator import Estimator

# Runs that differ by more than the first figure are reconciled. Past the second, they did not converge.
_GOOD_R_HAT, MOST_R_HAT = 1.02, 1.05
_GOOD_EVIDENCE_GAP, MOST_EVIDENCE_GAP = 1.0, 3.0
MOST_MEMORY = 0.6
_LEAST_HELD_OUT = 100


class Sampled(NamedTuple):
    scores: Floats  # (draws, free), in random order
    mode: Floats  # the likeliest draw
    sampler: dict[str, Any]  # its route, whether it converged, and the figures behind that
    distance: Callable[[Floats], float] | None = None  # of a series from what an estimator was trained on


def by_likelihood(problem: Problem, series: Floats, draws: int, seed: int, progress: Progress) -> Sampled:
    log_likelihood = partial(problem.log_likelihoods, series=series)

    def agree(scores: Floats) -> bool:
        return _r_hats(scores).max() < _GOOD_R_HAT

    runs = [
        smc.sample(
            log_likelihood,
            -(-draws // smc.RUNS),
            len(problem.free),
            stream(seed, number, "sampler"),
            lambda share, done=number: progress((done + share) / smc.RUNS),  # type: ignore[misc]
        )
        for number in range(smc.RUNS)
    ]
    if (
        not agree(np.vstack([run.scores for run in runs]))
        or np.ptp([run.log_evidence for run in runs]) > _GOOD_EVIDENCE_GAP
    ):
        runs = reconciled(log_likelihood, runs, agree, stream(seed, "reconciling"))
    scores = np.vstack([run.scores for run in runs])
    log_likelihoods = np.concatenate([run.log_likelihoods for run in runs])
    evidences = np.array([run.log_evidence for run in runs])
    r_hats, memory = _r_hats(scores), max(run.memory for run in runs)
    converged = r_hats.max() < MOST_R_HAT and np.ptp(evidences) < MOST_EVIDENCE_GAP and memory < MOST_MEMORY
    # Runs that disagree count by their evidence, so that one which missed the main mode drops out.
    weights = np.repeat(np.exp(evidences - evidences.max()), len(runs[0].scores))
    rng = stream(seed, "order of draws")
    rows = (
        rng.permutation(len(scores))
        if converged
        else rng.choice(len(scores), draws, p=weights / weights.sum())
    )
    sampler = {
        "route": "likelihood",
        "converged": bool(converged),
        "log_evidence": float(logsumexp(evidences) - np.log(len(runs))),
        "evidence_gap": float(np.ptp(evidences)),
        "r_hat": dict(zip(problem.free, r_hats.tolist(), strict=True)),
        "memory": memory,
        "evaluations": sum(run.evaluations for run in runs),
    }
    return Sampled(
        scores[rows[:draws]], scores[np.argmax(log_likelihoods - 0.5 * (scores**2).sum(axis=1))], sampler
    )


def by_estimator(problem: Problem, series: Floats, draws: int, seed: int, estimator: "Estimator") -> Sampled:
    estimator.check_serves(problem, len(series))
    if not np.isfinite(features := features_of(problem, series)).all():
        raise InputError(f"{problem.name}: its summaries of this series are not all finite")
    scores = estimator.draw(features, draws, stream(seed, "posterior draws"))
    about = {key: estimator.about[key] for key in ("simulations", "failed", "held_out", "coverage")}
    least = 0.88 - 3 * np.sqrt(0.9 * 0.1 / about["held_out"])
    converged = about["held_out"] >= _LEAST_HELD_OUT and min(about["coverage"].values()) >= least
    return Sampled(
        scores,
        scores[estimator.log_densities(scores, features).argmax()],
        {"route": "simulation", "converged": bool(converged), **about},
        lambda series: estimator.distance(features_of(problem, series)),
    )


def _r_hats(scores: Floats) -> Floats:
    """Vehtari et al.'s rank-normalised R-hat between the runs, for the location and for the spread."""

    def of(values: Floats) -> Floats:
        normal = ndtri(pd.DataFrame(values).rank().to_numpy() / (len(values) + 1))
        by_run = normal.reshape(smc.RUNS, -1, values.shape[1])
        within = by_run.var(axis=1, ddof=1).mean(axis=0) + 1e-12
        return np.sqrt(1 + by_run.mean(axis=1).var(axis=0, ddof=1) / within)

    return np.maximum(of(scores), of(np.abs(scores - np.median(scores, axis=0))))
