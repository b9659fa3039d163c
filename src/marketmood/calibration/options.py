"""The settings of one calibration."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_serializer, model_validator

from marketmood.core.errors import InputError, suggest
from marketmood.core.settings import KeyedError, KeyProblem, Settings

MIN_STEPS = 50
MAX_STEPS = 200_000
MAX_FREE = 30
FILES = (
    "calibration.html",
    "draws.csv",
    "parameters.csv",
    "hidden.csv",
    "checks.csv",
    "moments.csv",
    "calibrated.yaml",
)
_SLACK = 1.1  # a series may be this factor shorter or longer than those that an estimator was trained on
Family = Literal["uniform", "log_uniform", "logit_uniform", "normal", "log_normal"]
Steps = Annotated[int, Field(ge=MIN_STEPS, le=MAX_STEPS)]


class Prior(Settings):
    """Written as `[low, high]`, which is uniform, or as `{family: [first, second]}`."""

    family: Family
    numbers: tuple[float, float]

    @model_validator(mode="wrap")
    @classmethod
    def _as_written(cls, given: Any, parse: Any) -> Self:
        if isinstance(given, cls):
            return given
        entries = list(given.items()) if isinstance(given, Mapping) else [("uniform", given)]
        try:
            ((family, numbers),) = entries
            first, second = map(float, [numbers] if isinstance(numbers, str) else numbers)
        except (TypeError, ValueError):
            form = "[low, high] or, for example, {log_uniform: [low, high]}"
            raise ValueError(f"should be {form}, not {given!r:.60}; a single value goes in fixed") from None
        if family not in get_args(Family):
            raise KeyProblem(str(family), f"unknown prior; {suggest(str(family), get_args(Family))}")
        form, possible = {
            "uniform": ("[low, high] with low < high", first < second),
            "log_uniform": ("[low, high] with 0 < low < high", 0 < first < second),
            "logit_uniform": ("[low, high] with 0 < low < high < 1", 0 < first < second < 1),
            "normal": ("[mean, sd] with sd > 0", second > 0),
            "log_normal": ("[median, sd of the log], both above 0", min(first, second) > 0),
        }[family]
        if not (possible and math.isfinite(second - first)):
            raise ValueError(f"should be finite numbers {form}, not [{first:g}, {second:g}]")
        return parse({"family": family, "numbers": (first, second)})

    @model_serializer
    def _written(self) -> dict[str, list[float]]:
        return {self.family: list(self.numbers)}

    @property
    def middle(self) -> float:
        return self.numbers[0] if self.family.endswith("normal") else sum(self.numbers) / 2

    def __str__(self) -> str:
        return f"{self.family.replace('_', '-')} ({self.numbers[0]:.4g}, {self.numbers[1]:.4g})"


class Parameters(Settings):
    """Which of a model's parameters are free, and the values of the others."""

    priors: dict[str, Prior] = Field({}, max_length=MAX_FREE, description="Priors of free parameters.")
    fixed: dict[str, Any] = Field({}, description="Values of parameters that are not free.")

    @field_validator("priors", "fixed", mode="before")
    @classmethod
    def _none_is_empty(cls, given: Any) -> Any:
        return {} if given is None else given

    @model_validator(mode="after")
    def _free_or_fixed(self) -> Self:
        for name in self.priors:
            if name in self.fixed:
                raise KeyProblem(f"fixed.{name}", "also has a prior; give it one or the other")
        return self


class CalibrationOptions(Parameters):
    route: Literal["auto", "likelihood", "simulation"] = Field(
        "auto", description="By default, the likelihood if the model has one."
    )
    draws: int | None = Field(
        None,
        ge=100,
        le=100_000,
        description="Posterior draws; by default 2,000, or 600 for the herding models.",
    )
    simulations: int = Field(
        10_000,
        ge=200,
        le=1_000_000,
        description="Runs that the estimator is trained on, without a likelihood.",
    )
    steps: tuple[Steps, Steps] | None = Field(
        None, description="The shortest and longest series that the estimator serves; by default those given."
    )
    checks: int = Field(400, ge=50, le=20_000, description="Runs behind the predictive checks.")

    @field_validator("steps", mode="before")
    @classmethod
    def _number_is_a_range(cls, given: Any) -> Any:
        return (given, given) if isinstance(given, int | str) else given

    @field_validator("steps")
    @classmethod
    def _rising(cls, steps: tuple[int, int] | None) -> tuple[int, int] | None:
        return steps and (min(steps), max(steps))

    def uses_likelihood(self, has_likelihood: bool) -> bool:
        if self.route == "likelihood" and not has_likelihood:
            raise KeyedError("route", "this model has no likelihood; leave the route out, or give simulation")
        return has_likelihood and self.route != "simulation"

    def steps_for(self, lengths: Sequence[int]) -> tuple[int, int]:
        """The lengths to train an estimator on, for series of these."""
        for length in lengths if self.steps else ():
            check_length(length, self.steps or ())
        return self.steps or (min(lengths), max(lengths))


def check_length(length: int, steps: Sequence[int]) -> None:
    if not steps[0] / _SLACK <= length <= steps[1] * _SLACK:
        raise InputError(
            f"the estimator is for series of {steps[0]:,} to {steps[1]:,} steps, and this one has "
            f"{length:,}; train one with steps that cover it"
        )
