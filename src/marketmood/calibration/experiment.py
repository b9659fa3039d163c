"""The workflow's two kinds of experiment here: calibrating models to series, and simulating one model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, PlainValidator, field_validator, model_validator

from marketmood.calibration.catalog import SIMULATORS, SimulatorListing
from marketmood.calibration.models.market_keys import typical_scenario, with_defaults
from marketmood.calibration.options import CalibrationOptions, Steps
from marketmood.core.errors import InputError
from marketmood.core.names import named_entries
from marketmood.core.registry import Choice, dump_all
from marketmood.core.settings import KeyedError, KeyProblem, Settings, switched
from marketmood.market.options import Scenario
from marketmood.market.process_options import Chain
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.experiment import Prices

MAX_SIMULATED_STEPS = 10**8


@dataclass(frozen=True)
class Calibration:
    """One entry under `calibrate`."""

    choice: Choice[SimulatorListing]
    options: CalibrationOptions
    scenario: Scenario | None  # of the agent market, so that the user's files in it are fingerprinted

    @classmethod
    def parse(cls, name: str, given: Mapping[str, Any]) -> "Calibration":
        keys = CalibrationOptions.model_fields
        # Only a user's class has options of its own.
        is_users = "file" in given or "class" in given
        its = {key: one for key, one in given.items() if (key not in keys if is_users else key == "use")}
        choice = SIMULATORS.choose(name, its)
        options = CalibrationOptions.parse({key: one for key, one in given.items() if key not in its}, name)
        scenario = None
        try:
            options.uses_likelihood(choice.listing.has_likelihood)
            if choice.use == "market":
                # Jobs run in another folder, so they get the keys with the user's files resolved.
                scenario = typical_scenario(parameters := with_defaults(options))
                fixed = scenario.model_dump(
                    mode="json", include={"market", "sentiment", "observe"}, exclude_none=True
                )
                del fixed["market"]["steps"]
                options = options.model_copy(update={"priors": parameters.priors, "fixed": fixed})
        except InputError as error:
            raise KeyedError(name, str(error)) from None
        return cls(choice, options, scenario)

    @property
    def uses_likelihood(self) -> bool:
        return self.options.uses_likelihood(self.choice.listing.has_likelihood)

    def dump(self) -> dict[str, Any]:
        return self.choice.dump() | self.options.model_dump(mode="json")


Calibrations = Annotated[
    dict[str, Any],
    PlainValidator(lambda given: {n: Calibration.parse(n, o) for n, o in named_entries(given or []).items()}),
    PlainSerializer(dump_all),
]
Forecasters = Annotated[dict[str, Any], PlainValidator(FORECASTERS.choose_all), PlainSerializer(dump_all)]


class SentimentTest(Settings):
    train: float = Field(0.5, gt=0, lt=1, description="Share of the returns that models are fitted on.")
    beside: Forecasters = Field(
        ["garch", "gjr"], validate_default=True, description="Forecasters that are scored on the same days."
    )
    markets: Scenario = Field(
        {"preset": "lifelike"}, validate_default=True, description="The market that the test is tried on."
    )
    strengths: tuple[Annotated[float, Field(ge=0, le=20)], ...] = Field(
        (0, 0.1, 0.2, 0.4),
        min_length=1,
        max_length=20,
        description="Its largest level of sentiment, in turn.",
    )
    replicates: int = Field(50, ge=1, le=10_000, description="Simulated markets at each strength.")

    @model_validator(mode="after")
    def _can_be_scaled(self) -> Self:
        sentiment = self.markets.sentiment
        if not (isinstance(sentiment, Chain) and any(sentiment.levels)):
            raise KeyProblem("markets.sentiment", "should be a chain with levels, which the strengths scale")
        if any(group.sentiment is not None for group in self.markets.market.groups):
            raise KeyProblem("markets.market.groups", "cannot have sentiments of their own in this test")
        if "egarch" in self.beside:
            raise KeyProblem("beside.egarch", "is always in the test; leave it out, or give a variant a name")
        return self


class CalibrationExperiment(Settings):
    prices: Prices = Field(description="The series: sp500, nasdaq, files or patterns of files.")
    calibrate: Calibrations = Field(description="Models, each with its priors, fixed values and options.")
    sentiment_test: SentimentTest | None = Field(None, description="Also test each series for a sentiment.")

    _switch = field_validator("sentiment_test", mode="before")(switched)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not (self.calibrate or self.sentiment_test):
            raise KeyProblem("calibrate", "is empty, and nothing else is asked for; list a model")
        for name, one in self.calibrate.items():
            if not one.choice.listing.prices and any(hasattr(source, "dataset") for source in self.prices):
                raise KeyProblem(f"calibrate.{name}", "is no model of prices, so its series must be files")
        return self

    @cached_property
    def sources(self) -> dict[str, Any]:
        return {source.name: source for source in self.prices}


def _simulator(given: Any) -> Choice[SimulatorListing]:
    entry = dict(given) if isinstance(given, Mapping) else {"use": given}
    if (choice := SIMULATORS.choose("", entry)).use == "market":
        raise ValueError("the agent market has an experiment of its own, with the keys market and sentiment")
    return choice


class SimulatorExperiment(Settings):
    simulator: Annotated[Any, PlainValidator(_simulator), PlainSerializer(Choice.dump)] = Field(
        description="franke_westerhoff, herding, herding_sv, or your own file and class."
    )
    values: dict[str, Any] = Field({}, description="Its parameters. Those omitted are the model's defaults.")
    steps: Steps = Field(6_750, description="The length of each run.")
    replicates: int = Field(100, ge=1, description="Number of runs.")

    @model_validator(mode="after")
    def _sized(self) -> Self:
        if self.steps * self.replicates > MAX_SIMULATED_STEPS:
            raise KeyProblem("replicates", f"times steps is past the limit of {MAX_SIMULATED_STEPS:,}")
        return self
