"""Training one estimator on all the shards of its training set."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from marketmood.calibration.estimator import Estimator
from marketmood.calibration.options import Parameters
from marketmood.calibration.problem import Problem
from marketmood.calibration.training_set import TrainingSet
from marketmood.core.archive import Archive, Contents, read_member


def estimator(
    shards: list[Path], model: Any, name: str, parameters: Parameters, simulations: int, seed: int
) -> Contents:
    def opened() -> Iterator[Archive]:
        for path in shards:
            with Archive(path) as archive:
                yield archive

    runs, steps = TrainingSet.joined(opened(), simulations), read_member(shards[0], "steps.json")
    return Estimator.train(Problem.of(name, model, parameters), runs, simulations, steps, seed).contents()
