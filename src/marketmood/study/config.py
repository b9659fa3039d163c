"""A whole config file."""

from collections.abc import Mapping
from math import ceil
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, PlainValidator, field_validator, model_validator

from marketmood.calibration.experiment import CalibrationExperiment, SimulatorExperiment
from marketmood.core import limits
from marketmood.core.errors import suggest
from marketmood.core.names import check_names
from marketmood.core.paths import users_path
from marketmood.core.settings import KeyProblem, Settings
from marketmood.regimes.experiment import Experiment
from marketmood.regimes.neural.pretrained.options import Pretraining, check_weights
from marketmood.report.options import FigureOptions
from marketmood.returns.experiment import PriceExperiment

# A shard of long runs shrinks to this many steps, which bounds a job's memory.
STEPS_PER_SHARD = 2_000_000

# The key that marks each kind of experiment but the usual one. The first that it has counts.
_KINDS: dict[str, type[Settings]] = {
    "calibrate": CalibrationExperiment,
    "simulator": SimulatorExperiment,
    "prices": PriceExperiment,
    "prior": Pretraining,
}


def _experiments(given: Any) -> dict[str, Settings]:
    if not isinstance(given, Mapping) or not given:
        raise ValueError("should name at least one experiment, as in `experiments: {mine: {replicates: 10}}`")
    check_names(given)
    parsed = {}
    for name in sorted(given, key=str):
        entry = given[name]
        kind = next(
            (_KINDS[key] for key in _KINDS if isinstance(entry, Mapping) and key in entry), Experiment
        )
        parsed[str(name)] = kind.parse(entry, str(name))
    return parsed


Experiments = Annotated[
    dict[str, Any],
    PlainValidator(_experiments),
    PlainSerializer(lambda all_: {name: one.model_dump(mode="json") for name, one in all_.items()}),
]


class Study(Settings):
    seed: int = Field(7, ge=0, description="The root of every random stream.")
    shard_size: int = Field(50, ge=1, description="The most replicates that one job handles.")
    output: str = Field("results", min_length=1, description="The folder that results go to.")
    figures: FigureOptions = Field(
        FigureOptions(), description="The size, font, formats and style of figures."
    )
    side_by_side: tuple[str, ...] = Field((), description="Experiments to compare in one figure and table.")
    experiments: Experiments = Field(description="Experiments by name.")

    @field_validator("output")
    @classmethod
    def _usable_folder(cls, output: str) -> str:
        output = str(users_path(output))
        if set("{}") & set(output):
            raise ValueError("cannot hold braces, which Snakemake reads as wildcards")
        return output

    @model_validator(mode="after")
    def _can_be_compared(self) -> Self:
        scored = [
            name for name, one in self.experiments.items() if isinstance(one, Experiment) and one.methods
        ]
        for name in self.side_by_side:
            if name not in scored:
                raise KeyProblem(
                    "side_by_side", f"'{name}' is no experiment with methods; {suggest(name, scored)}"
                )
        return self

    @model_validator(mode="after")
    def _weights_suit_their_markets(self) -> Self:
        pretrainings = {name: one for name, one in self.experiments.items() if isinstance(one, Pretraining)}
        for name, experiment in self.experiments.items():
            for _, point in experiment.points if isinstance(experiment, Experiment) else ():
                for method, choice in point.methods.items():
                    if choice.use == "pretrained":
                        key = f"experiments.{name}.methods.{method}.weights"
                        check_weights(key, choice.options.weights, point, pretrainings)
        return self

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        points = [
            p.experiment for e in self.experiments.values() if isinstance(e, Experiment) for p in e.points
        ]
        totals = {
            "fits": (sum(p.replicates * len(p.methods) for p in points), limits.MAX_SCORED_FITS),
            "simulated steps": (sum(p.replicates * p.market.steps for p in points), limits.MAX_STORED_STEPS),
            "agent-steps": (
                sum(p.replicates * p.market.steps * p.market.agents for p in points),
                limits.MAX_AGENT_STEPS,
            ),
        }
        for what, (total, limit) in totals.items():
            if total > limit:
                raise KeyProblem("experiments", f"ask for {total:,} {what}, and the limit is {limit:,}")
        jobs = sum(
            ceil(p.replicates / self.shard_size_for(p.market.steps)) * (1 + 2 * len(p.methods))
            for p in points
        )
        if jobs > limits.MAX_JOBS:
            raise KeyProblem(
                "shard_size", f"gives {jobs:,} jobs, and the limit is {limits.MAX_JOBS:,}; raise it"
            )
        return self

    def shard_size_for(self, steps: int) -> int:
        return max(1, min(self.shard_size, STEPS_PER_SHARD // steps))
