"""The processes that can drive a group's sentiment, volatility or participation."""

from collections.abc import Mapping, Sized
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from marketmood.core.errors import suggest
from marketmood.core.limits import MAX_STATES
from marketmood.core.settings import KeyProblem, Settings
from marketmood.market.mood_options import FilePath, Flocking, Herding, Mood

_CROWDS: dict[str, type[Mood]] = {"herding": Herding, "flocking": Flocking}


class Gaussian(Settings):
    mean: float = Field(description="Mean of an independent draw.")
    sd: float = Field(ge=0, description="Its standard deviation.")


class Piecewise(Settings):
    values: tuple[float, ...] = Field(min_length=1, max_length=10_000, description="The values, in turn.")
    at: tuple[float, ...] = Field((), description="When each change happens, as a fraction of the run.")

    @model_validator(mode="after")
    def _one_time_per_change(self) -> Self:
        if len(self.at) != len(self.values) - 1:
            raise KeyProblem("at", f"needs one time for each change of value: {len(self.values) - 1} in all")
        if not all(early < late for early, late in pairwise((0, *self.at, 1))):
            raise KeyProblem("at", f"should rise, strictly between 0 and 1, not {list(self.at)}")
        return self

    def first_steps(self, steps: int) -> list[int]:
        return [round(fraction * steps) for fraction in self.at]


class Chain(Settings):
    levels: tuple[float, ...] = Field(
        (1.0, 0.0, -1.0), min_length=1, max_length=MAX_STATES, description="The value in each state."
    )
    strength: float = Field(1.0, gt=0, description="Multiplies every level.")
    shape: float = Field(1.0, ge=0.01, le=1e6, description="Above 1, stays are more regular than geometric.")

    @field_validator("levels")
    @classmethod
    def _distinct(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(levels)) < len(levels):
            raise ValueError(f"should all differ, not {list(levels)}")
        return levels

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(level * self.strength for level in self.levels)


class RandomChain(Chain):
    stay: tuple[float, float] = Field(
        (0.95, 0.98), description="Range of each replicate's diagonal entries, or one number for all."
    )

    @field_validator("stay", mode="before")
    @classmethod
    def _number_is_a_range(cls, stay: Any) -> Any:
        if isinstance(stay, str) or not isinstance(stay, Sized):
            return (stay, stay)
        if len(stay) != 2:
            raise ValueError(f"should be one number or [low, high], not {stay}")
        return stay

    @field_validator("stay")
    @classmethod
    def _possible(cls, stay: tuple[float, float]) -> tuple[float, float]:
        if not 0 <= stay[0] <= stay[1] <= 1:
            raise ValueError(f"should be [low, high] with 0 <= low <= high <= 1, not {list(stay)}")
        return stay


class GivenChain(Chain):
    matrix: tuple[tuple[float, ...], ...] = Field(
        description="P(next state | state), in the order of levels."
    )

    @model_validator(mode="after")
    def _stochastic(self) -> Self:
        size = len(self.levels)
        if len(self.matrix) != size or any(len(row) != size for row in self.matrix):
            raise KeyProblem("matrix", f"should be {size} by {size}, to match the {size} levels")
        for number, row in enumerate(self.matrix, 1):
            if min(row) < 0:
                raise KeyProblem("matrix", f"row {number} has the negative entry {min(row):g}")
            if abs(sum(row) - 1) > 1e-6:
                raise KeyProblem("matrix", f"row {number} sums to {sum(row):.7g}, not 1")
        return self


def _kind_from_keys(given: Any) -> Any:
    if isinstance(given, Settings):
        return given
    if not isinstance(given, Mapping):
        return _number(given)
    if {"matrix", "stay"} <= given.keys():
        raise KeyProblem("stay", "draws a random matrix, so it cannot stand beside 'matrix'")
    return kind_of(given).parse(given)


def kind_of(given: Mapping[str, Any]) -> type[Settings]:
    if "kind" in given:
        if (name := str(given["kind"])) not in _CROWDS:
            raise KeyProblem("kind", f"there is no process '{name:.60}'; {suggest(name, _CROWDS)}")
        return _CROWDS[name]
    if "file" in given:
        return FilePath
    for keys, kind in (({"mean", "sd"}, Gaussian), ({"values", "at"}, Piecewise), ({"matrix"}, GivenChain)):
        if keys & given.keys():
            return kind
    return RandomChain


def _number(given: Any) -> float:
    try:
        return float(str(given))
    except ValueError:
        raise ValueError(f"should be a number or the keys of a process, not {given!r:.60}") from None


Process = float | Gaussian | Piecewise | RandomChain | GivenChain | Herding | Flocking | FilePath


def _within(low: float, high: float) -> BeforeValidator:
    def check(given: Any) -> Process:
        process = _kind_from_keys(given)
        values: tuple[float, ...]
        if isinstance(process, float):
            key, values = "", (process,)
        elif isinstance(process, Gaussian):
            key, values = "mean", (process.mean,)
        elif isinstance(process, FilePath):
            key, values = "file", (process.strength * min(process.path), process.strength * max(process.path))
        elif isinstance(process, Herding | Flocking):
            if low >= 0:
                raise KeyProblem("kind", "can only drive a sentiment")
            return process
        else:
            key, values = "values" if isinstance(process, Piecewise) else "levels", process.values
        for value in values:
            if not low <= value <= high:
                hint = "; scale the values with standardise and strength" * (key == "file")
                raise KeyProblem(key, f"should be from {low:g} to {high:g}, not {value:g}{hint}")
        return process

    return BeforeValidator(check)


Sentiment = Annotated[Process, _within(-20, 20)]
Volatility = Annotated[Process, _within(0, 10)]
Participation = Annotated[Process, _within(0, 1)]
