"""The path of each hidden quantity given the series, with a 90% band.

A model with `hidden_path` gives exact draws. For any other, the path is learned from runs of the calibrated
model: a regression on the level and the volatility around each step, fitted to half of the runs. The other
half show how the truth is spread around each fitted value, and that spread is the band.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marketmood.calibration.problem import Problem
from marketmood.calibration.summaries import detrended, mean_around
from marketmood.core.arrays import Floats, Ints
from marketmood.core.seeds import stream

BAND = (0.05, 0.95)
_SPANS = np.array([[1], [4], [12], [36], [100], [300], [900]])
_STEPS_PER_RUN = 120
_BINS = 25
_MOST_DRAWS, _MOST_DRAWN_STEPS = 200, 10**7

Paths = dict[str, Floats]  # by quantity, (3, T): the mean, and the ends of the band


class Examples(NamedTuple):
    surroundings: Floats  # (steps, features)
    truth: dict[str, Floats]


def drawn_paths(problem: Problem, scores: Floats, series: Floats, seed: int) -> Paths:
    """`scores` are posterior draws in random order."""
    rows = problem.rows(scores[: min(_MOST_DRAWS, _MOST_DRAWN_STEPS // len(series))])

    def draw(number: int) -> dict[str, Floats]:
        with problem.users_code():
            paths = problem.model.hidden_path(rows[number], series, stream(seed, number, "hidden path"))
            return {name: np.asarray(path, float).reshape(len(series)) for name, path in paths.items()}

    draws = list(problem.each(draw, range(len(rows))))
    stacks = {name: np.array([one[name] for one in draws]) for name in draws[0]}
    return {
        name: np.vstack([one.mean(axis=0), np.quantile(one, BAND, axis=0)]) for name, one in stacks.items()
    }


def examples_of(path: Floats, hidden: dict[str, Floats], rng: np.random.Generator) -> Examples:
    steps = rng.integers(len(path), size=_STEPS_PER_RUN)
    return Examples(_surroundings(path, steps), {name: truth[steps] for name, truth in hidden.items()})


def learned_paths(examples: Sequence[Examples], path: Floats) -> Paths:
    """Quantities that never change within a run are left out."""
    given, half = np.vstack([one.surroundings for one in examples]), len(examples) // 2 * _STEPS_PER_RUN
    centre, spread = given.mean(axis=0), given.std(axis=0) + 1e-12
    given, wanted = (given - centre) / spread, (_surroundings(path, np.arange(len(path))) - centre) / spread
    normal = given[:half].T @ given[:half] + 1e-3 * half * np.eye(given.shape[1])
    paths = {}
    for name in examples[0].truth:
        by_run = np.array([one.truth[name] for one in examples])
        if not np.isfinite(truth := by_run.ravel()).all() or not np.ptp(by_run, axis=1).any():
            continue
        weights = np.linalg.solve(normal, given[:half].T @ (truth[:half] - truth.mean()))
        fitted = given[half:] @ weights
        bins = np.array_split(np.argsort(fitted), _BINS)
        truths = [truth[half:][rows] for rows in bins]
        spreads = np.array([[seen.mean(), *np.quantile(seen, BAND)] for seen in truths])
        middles = [np.median(fitted[rows]) for rows in bins]
        paths[name] = np.array([np.interp(wanted @ weights, middles, column) for column in spreads.T])
    return paths


def _surroundings(path: Floats, steps: Ints) -> Floats:
    """(steps, features): the level and the size of moves before and after each step, at several spans."""
    slope, rest = detrended(path)
    size = np.abs(np.diff(path, prepend=path[1]))
    usual = size.mean() + 1e-300
    columns = [
        path[steps],
        rest[steps],
        steps / len(path),
        *np.outer([slope, usual, path.mean()], np.ones(len(steps))),
    ]
    for before, after in ((_SPANS, 0), (0, _SPANS)):
        level, sizes = mean_around(rest, steps, before, after), mean_around(size, steps, before, after)
        columns += [*level, *np.abs(level), *sizes, *np.log(sizes + 0.05 * usual)]
    return np.column_stack(columns)
