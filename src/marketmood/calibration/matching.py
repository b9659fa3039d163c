"""Finding a point near the posterior whose runs match the series' nine moments, by the cross-entropy method.

An estimator's posterior is wide, and runs from its mode can miss moments that runs from nearby match. Each
round simulates a cloud of points, starting with the posterior itself, and keeps those whose moments were
nearest. This is the method of simulated moments, as Franke and Westerhoff use it for their own model.
"""

import numpy as np

from marketmood.calibration.predictive import fact_rows, replicas
from marketmood.calibration.problem import Problem, Progress
from marketmood.core.arrays import Floats
from marketmood.core.seeds import stream

_ROUNDS = 14
_KEPT_SHARE = 0.15
_MEMORY = 0.4  # the share of its covariance that a cloud hands on, so that it does not shrink too soon


def matched_point(
    problem: Problem,
    scores: Floats,
    mode: Floats,
    intervals: Floats,
    steps: int,
    seed: int,
    progress: Progress,
) -> Floats:
    """The prior scores found or, if it does better, the `mode`. A round has as many runs as `scores`."""
    rng, cloud = stream(seed, "matching"), scores

    def misses(points: Floats, stage: int) -> Floats:
        """Each run's sum of squared gaps, in half-widths of the intervals."""
        found = replicas(
            problem,
            points,
            steps,
            (seed, f"matching {stage}"),
            lambda share: progress((stage + share) / (_ROUNDS + 1)),
        )
        gaps = np.abs(fact_rows(found, len(intervals)) - intervals.mean(axis=1)) / (
            np.ptp(intervals, axis=1) / 2
        )
        return np.nan_to_num((gaps * gaps).sum(axis=1), nan=np.inf)

    for stage in range(_ROUNDS):
        kept = cloud[np.argsort(misses(cloud, stage))[: int(_KEPT_SHARE * len(cloud))]]
        covariance = np.atleast_2d((1 - _MEMORY) * np.cov(kept.T) + _MEMORY * np.cov(cloud.T))
        cloud = rng.multivariate_normal(kept.mean(axis=0), covariance, len(cloud))
    finalists = np.array([kept.mean(axis=0), mode])
    results = misses(finalists.repeat(len(cloud) // 4, axis=0), _ROUNDS).reshape(2, -1)
    return finalists[np.median(results, axis=1).argmin()]
