"""An experiment on simulated markets: a scenario, how often to repeat it, and the methods to compare."""

from functools import cached_property
from itertools import product
from math import prod
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, field_validator, model_validator

from marketmood.core.grid import axis_values, cell, with_values
from marketmood.core.limits import MAX_GRID_POINTS, MAX_REPLICATES, MIN_PRICES
from marketmood.core.registry import Choice, dump_all
from marketmood.core.settings import KeyedError, KeyProblem
from marketmood.market.options import Scenario
from marketmood.prices.sources import Dataset, File, price_sources
from marketmood.regimes.catalog import METHODS, MethodListing

PAPER_TRAIN_SHARE = 0.9

Methods = Annotated[dict[str, Any], PlainValidator(METHODS.choose_all), PlainSerializer(dump_all)]


class Point(NamedTuple):
    cells: dict[str, Any]  # grid key -> value, as shown in tables
    experiment: "Experiment"


class Experiment(Scenario):
    replicates: int = Field(100, ge=1, le=MAX_REPLICATES, description="Number of independent runs.")
    methods: Methods = Field(
        ["paper_hmm", "switching"], validate_default=True, description="Methods to fit, with their options."
    )
    train: float | None = Field(None, gt=0, le=1, description="Share of each run that methods are fitted on.")
    grid: dict[str, list[Any]] = Field({}, description="Dotted keys, each with the values to sweep.")
    stylised_facts: Dataset | File | None = Field(None, description="A real series to compare with.")

    @field_validator("stylised_facts", mode="before")
    @classmethod
    def _one_series(cls, given: Any) -> Any:
        if given is None or given is False:
            return None
        first, *others = price_sources("sp500" if given is True or given == {} else given)
        if others:
            raise ValueError(f"should name one series, not {1 + len(others)}")
        return first

    @field_validator("methods")
    @classmethod
    def _suited_to_the_hidden_state(cls, methods: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        """`switching` and `oracle` look for the quantity that is scored, unless told otherwise."""
        if (form := info.data.get("recover", "sentiment")) == "sentiment":
            return methods
        suited = {"form": form} | ({"signals": ["volume"]} if form == "participation" else {})
        return {
            name: METHODS.choose(
                name, {"use": one.use, **suited, **one.options.model_dump(exclude_unset=True)}
            )
            if one.use in ("switching", "oracle")
            else one
            for name, one in methods.items()
        }

    @field_validator("grid", mode="before")
    @classmethod
    def _axes(cls, grid: Any) -> Any:
        if not isinstance(grid, dict):
            return {} if grid is None else grid
        axes = {key: axis_values(key, grid[key]) for key in sorted(grid, key=str)}
        if (size := prod(map(len, axes.values()))) > MAX_GRID_POINTS:
            raise ValueError(f"has {size:,} points, and the limit is {MAX_GRID_POINTS:,}")
        if "recover" in axes:
            raise KeyProblem("recover", "cannot be swept; give each quantity an experiment of its own")
        if "replicates" in axes:
            raise KeyProblem("replicates", "cannot be swept; run the largest number, and take the first rows")
        return axes

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if self.stylised_facts and self.observed_steps < MIN_PRICES:
            raise KeyProblem("stylised_facts", f"needs runs of {MIN_PRICES} observed steps or more")
        if self.grid:
            for quantity, key in product(
                ("sentiment", "market.volatility", "market.participation"), self.grid
            ):
                own = [getattr(group, quantity.removeprefix("market.")) for group in self.market.groups]
                if f"{key}.".startswith(f"{quantity}.") and None not in own:
                    raise KeyProblem(
                        f"grid.{key}", f"changes nothing, since every group has its own {quantity}"
                    )
            _ = self.points
        elif self.methods:
            if self.states == 1:
                raise KeyProblem(
                    "methods", f"this {self.recover} has no states to recover; set methods to []"
                )
            if self.train_steps < MIN_PRICES:
                key = "market.steps" if self.train is None else "train"
                raise KeyProblem(key, f"leaves {self.train_steps} prices to fit on; {MIN_PRICES} are needed")
            if self._supervised and self.train_steps == self.observed_steps:
                raise KeyProblem("train", "should leave a test part, since a method learns from true states")
            self._check_columns()
        return self

    def _check_columns(self) -> None:
        for name, choice in self.methods.items():
            for column in _columns_read(choice):
                if column.lower() not in self.market.columns:
                    keys = (key for key, one in choice.options if isinstance(one, tuple) and column in one)
                    raise KeyProblem(
                        f"methods.{name}.{next(keys, 'signals')}",
                        f"this {self.market.mechanism} has no column '{column:.60}'; "
                        f"choose from {', '.join(self.market.columns)}",
                    )

    @property
    def _supervised(self) -> bool:
        return any(choice.listing.role == "supervised" for choice in self.methods.values())

    @property
    def train_steps(self) -> int:
        return round(self.observed_steps * (self.train or (PAPER_TRAIN_SHARE if self._supervised else 1)))

    @property
    def fits(self) -> int:
        return self.replicates * len(self.methods) * len(self.points)

    @property
    def scenario(self) -> Scenario:
        return Scenario.model_construct(
            **{key: getattr(self, key) for key in Scenario.model_fields if key != "preset"}
        )

    @cached_property
    def points(self) -> list[Point]:
        """The experiment at each point of its grid."""
        if not self.grid:
            return [Point({}, self)]
        base = self.model_dump(mode="json", exclude={"grid", "replicates", "stylised_facts"})
        points = []
        for combination in product(*self.grid.values()):
            values = dict(zip(self.grid, combination, strict=True))
            try:
                experiment = Experiment.parse(with_values(base, values) | {"replicates": self.replicates})
            except KeyedError as error:
                at = ", ".join(f"{key} = {value}" for key, value in values.items())
                raise KeyProblem("grid", f"at {at}: {error}") from None
            points.append(Point({key: cell(value) for key, value in values.items()}, experiment))
        return points


def _columns_read(choice: Choice[MethodListing]) -> tuple[str, ...]:
    options = choice.options
    if hasattr(options, "wanted_columns"):  # a `SignalMethod`
        return options.wanted_columns()
    # A built-in method is not imported yet, so its options must tell.
    return (*getattr(options, "signals", ()), *getattr(options, "covariates", ())) if choice.use else ()
