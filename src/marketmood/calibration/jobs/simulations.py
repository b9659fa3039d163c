"""One shard of an estimator's training set."""

from pathlib import Path
from typing import Any

from marketmood.calibration.options import Parameters
from marketmood.calibration.problem import Problem
from marketmood.calibration.training_set import simulate_training_set
from marketmood.core.archive import Contents, read_member


def training_set(
    model: Any,
    name: str,
    parameters: Parameters,
    steps: tuple[int, int] | None,
    seed: int,
    replicates: range,
    series: list[Path] | None = None,
    scenario: Any = None,
) -> Contents:
    """Without `steps`, runs are as long as the `series`. `scenario` only serves the fingerprint."""
    lengths = steps or [read_member(path, "source.json")["steps"] for path in series or ()]
    steps = min(lengths), max(lengths)
    runs = simulate_training_set(Problem.of(name, model, parameters), steps, seed, replicates)
    return runs.contents() | {"steps.json": steps}
