"""Runs of the calibrated model, each reduced to what the checks need."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from marketmood.calibration.facts import facts_of
from marketmood.calibration.hidden import Examples, examples_of
from marketmood.calibration.problem import Problem, Progress
from marketmood.calibration.summaries import path_of
from marketmood.core.arrays import Floats, Ints
from marketmood.core.seeds import stream

_PATH_POINTS = 600


class Replica(NamedTuple):
    facts: Floats
    path: Floats  # at `path_steps`
    distance: float  # of its summaries from those that the estimator was trained on
    examples: Examples | None


def path_steps(steps: int) -> Ints:
    return np.unique(np.linspace(0, steps - 1, _PATH_POINTS).astype(int))


def replicas(
    problem: Problem,
    scores: Floats,
    steps: int,
    identity: tuple[int, str],
    progress: Progress,
    distance: Callable[[Floats], float] | None = None,
    with_examples: bool = False,
) -> list[Replica | None]:
    """A run at each row of `scores`, or None where it froze or exploded. `identity` seeds the runs."""
    rows, shown = problem.rows(scores), path_steps(steps)

    def run(number: int) -> Replica | None:
        rng = stream(identity[0], number, identity[1])
        if not (made := problem.simulate(rows[number], steps, rng)):
            return None
        path = path_of(made.series, problem.model.prices)
        examples = examples_of(path, made.hidden, rng) if with_examples and made.hidden else None
        return Replica(facts_of(path), path[shown], distance(made.series) if distance else np.nan, examples)

    found = []
    for replica in problem.each(run, range(len(rows))):
        found.append(replica)
        progress(len(found) / len(rows))
    return found


def fact_rows(found: Sequence[Replica | None], count: int) -> Floats:
    """(runs, count): the first `count` facts, with NaN for a failed run."""
    return np.array([replica.facts[:count] if replica else np.full(count, np.nan) for replica in found])
