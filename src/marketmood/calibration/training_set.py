"""Simulations from the prior, reduced to their summaries, on which an estimator is trained."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from marketmood.calibration.problem import Problem, Progress
from marketmood.core.archive import Contents
from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.seeds import stream

WINDOW = 4  # steps
_WINDOWS = 100


class TrainingSet(NamedTuple):
    """One row for each run that neither froze nor exploded."""

    replicates: np.ndarray
    scores: Floats
    features: Floats

    def contents(self) -> Contents:
        return {f"{name}.npy": array for name, array in self._asdict().items()}

    @classmethod
    def joined(cls, shards: Iterable[Mapping[str, Any]], wanted: int) -> "TrainingSet":
        parts = [[shard[f"{name}.npy"] for name in cls._fields] for shard in shards]
        parts = [part for part in parts if len(part[0])] or parts
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        return cls(*(array[whole.replicates < wanted] for array in whole))


def features_of(problem: Problem, series: Floats) -> Floats:
    """The summaries, the length, so that one estimator serves series of several lengths, and any windows."""
    with problem.users_code():
        summaries = np.ravel(np.asarray(problem.model.summaries(series), float))
    ends = np.linspace(WINDOW - 1, len(series) - 1, windows_of(problem)).round().astype(int)
    windows = series[ends[:, None] - np.arange(WINDOW)]
    # A window is given as the level before its last move, and its moves.
    windows = np.column_stack([windows[:, 1], -np.diff(windows)])
    return np.concatenate([summaries, [np.log(len(series))], windows.ravel()])


def windows_of(problem: Problem) -> int:
    """How many short windows of the series the network learns summaries of its own from.

    The built-in summaries were chosen for prices. What matters in another kind of series is not known.
    """
    return 0 if problem.model.prices or problem.model.defines("summaries") else _WINDOWS


def simulate_training_set(
    problem: Problem,
    steps: tuple[int, int],
    seed: int,
    replicates: range,
    progress: Progress = lambda _: None,
) -> TrainingSet:
    """A run depends only on the seed and its replicate, so shards can be cut anywhere."""

    def run(replicate: int) -> tuple[int, Floats, Floats] | None:
        rng = stream(seed, replicate, "training set")
        scores = rng.standard_normal((1, len(problem.free)))
        length = round(np.exp(rng.uniform(*np.log(steps))))
        if made := problem.simulate(problem.rows(scores)[0], length, rng):
            features = features_of(problem, made.series)
            return (replicate, scores[0], features) if np.isfinite(features).all() else None
        return None

    rows = []
    for done, row in enumerate(problem.each(run, replicates), 1):
        rows += [row] if row else []
        progress(done / len(replicates))
    if len({len(row[2]) for row in rows}) > 1:
        raise InputError(f"{problem.name}: summaries should give as many numbers for every series")
    return TrainingSet(*(np.array([row[column] for row in rows]) for column in range(3)))
