"""An experiment on real price series: the models to forecast them with, and what else to report."""

from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
    field_serializer,
    field_validator,
    model_validator,
)

from marketmood.core import limits
from marketmood.core.errors import suggest
from marketmood.core.registry import Choice
from marketmood.core.settings import KeyProblem, Settings, switched
from marketmood.market.holders.options import HolderNetworkOptions
from marketmood.market.options import Scenario
from marketmood.prices.sources import price_sources
from marketmood.regimes.history.options import RegimeOptions
from marketmood.returns.catalog import FORECASTERS, ForecastListing
from marketmood.returns.particles.options import HerdingProcess, PaperArchOptions

DEFAULT_MODELS = [name for name in FORECASTERS if not name.startswith("paper_")]
NETWORK_KEYS = ("agents", "degree")
MAX_SEEDS = 10_000
MAX_FACT_AGENT_STEPS = 10**11


ModelChoice = Choice[ForecastListing]


def is_particle_filter(choice: ModelChoice) -> bool:
    return choice.use is not None and isinstance(choice.options, PaperArchOptions)


def _choose_models(given: Any) -> dict[str, ModelChoice]:
    models = FORECASTERS.choose_all(given)
    for name, choice in models.items():
        if name != choice.use and name in FORECASTERS:
            raise KeyProblem(name, "is the name of another built-in model; give this entry a name of its own")
    return models


Prices = Annotated[
    list[Any],
    PlainValidator(price_sources),
    PlainSerializer(lambda sources: [one.model_dump(mode="json", exclude_none=True) for one in sources]),
]
Models = Annotated[dict[str, Any], PlainValidator(_choose_models)]


class Network(HolderNetworkOptions):
    apply: bool = Field(True, description="Whether N and D go to the models that do not set their own.")


class StylisedFacts(Scenario):
    replicates: int = Field(
        20, ge=1, le=MAX_SEEDS, description="Runs of each simulator, of market.steps each."
    )
    herding: HerdingProcess | None = Field(
        None, description="The herding process; by default the fitted one."
    )

    @model_validator(mode="after")
    def _sized(self) -> Self:
        if self.market.steps < 50:
            raise KeyProblem("market.steps", "should be 50 or more, to measure tails and memory")
        if self.replicates * self.market.steps * self.market.agents > MAX_FACT_AGENT_STEPS:
            raise KeyProblem(
                "replicates", f"times steps and agents is past the limit of {MAX_FACT_AGENT_STEPS:.0e}"
            )
        return self


class PriceExperiment(Settings):
    prices: Prices = Field(description="The series: sp500, nasdaq, files or patterns of files.")
    models: Models = Field(
        DEFAULT_MODELS, validate_default=True, description="Forecasting models, with options."
    )
    compare: list[str] | None = Field(None, description="The models in the paired tests; by default all.")
    train: float = Field(0.8, gt=0, lt=1, description="Share of the returns that models are fitted on.")
    replicates: int = Field(20, ge=1, le=MAX_SEEDS, description="Seeds for each particle filter.")
    density_steps: tuple[Annotated[int, Field(ge=0)], ...] = Field(
        (0, 100), min_length=1, max_length=4, description="Held-out steps whose particle forecasts are drawn."
    )
    horizons: tuple[Annotated[int, Field(ge=1, le=1_000)], ...] = Field(
        (1, 5, 20), max_length=12, description="Steps past the last price to forecast."
    )
    regimes: RegimeOptions | None = Field(None, description="Also find each series' regimes.")
    network: Network | None = Field(None, description="A holder network, which gives N and D.")
    stylised_facts: StylisedFacts | None = Field(None, description="Set the series beside both simulators.")

    _switch = field_validator("regimes", "stylised_facts", mode="before")(switched)

    @field_validator("density_steps", "horizons")
    @classmethod
    def _in_order(cls, steps: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(steps)))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.models or self.regimes or self.network or self.stylised_facts):
            raise KeyProblem(
                "models", "is empty, and nothing else is asked for; list a model, or set regimes"
            )
        for name in self.compare or ():
            if name not in self.models:
                raise KeyProblem("compare", f"'{name}' is not among the models; {suggest(name, self.models)}")
        if (jobs := len(self.prices) * (len(self.models) + 8)) > limits.MAX_JOBS:
            raise KeyProblem("prices", f"need about {jobs:,} jobs, and the limit is {limits.MAX_JOBS:,}")
        return self

    @field_serializer("models")
    def _dump_models(self, models: dict[str, ModelChoice]) -> dict[str, Any]:
        return {name: self.entry_of(choice) for name, choice in models.items()}

    @cached_property
    def sources(self) -> dict[str, Any]:
        return {source.name: source for source in self.prices}

    def network_keys(self, choice: ModelChoice) -> list[str]:
        """The options that were left for the holder network to set."""
        unset = type(choice.options).model_fields.keys() - choice.options.model_fields_set
        return [key for key in NETWORK_KEYS if key in unset and self.network and self.network.apply]

    def entry_of(self, choice: ModelChoice) -> dict[str, Any]:
        """A model as a config has it, without the options that the network sets."""
        return {key: value for key, value in choice.dump().items() if key not in self.network_keys(choice)}
