"""The market's settings. Defaults are those of the sentiment paper's section 3."""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate, pairwise
from math import floor, log10, prod
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, PlainValidator, ValidationInfo, field_validator, model_serializer, model_validator

from marketmood.core.errors import InputError, suggest
from marketmood.core.limits import MAX_AGENTS, MAX_GROUPS, MAX_STATES, MAX_STEPS
from marketmood.core.registry import Choice
from marketmood.core.settings import KeyProblem, Settings
from marketmood.market.agents.catalog import AGENTS, listing_of
from marketmood.market.mood_options import MAX_FLOCK_PAIRS, Banded, FilePath, Flocking, Herding
from marketmood.market.presets import preset
from marketmood.market.process_options import (
    Chain,
    Gaussian,
    Participation,
    Piecewise,
    Process,
    RandomChain,
    Sentiment,
    Volatility,
    kind_of,
)

Quantity = Literal["sentiment", "volatility", "participation"]
QUANTITIES = get_args(Quantity)

# Keeps the sum of all bids inside a 64-bit integer.
MAX_TOTAL_SHARES = 10**11
# Cash may grow by e to this power over a run.
MAX_GROWTH = 100


class Group(Settings):
    share: float | None = Field(None, gt=0, le=1, description="Fraction of the agents; if omitted, the rest.")
    sentiment: Sentiment | None = Field(None, description="The group's own process, if not the common one.")
    volatility: Volatility | None = Field(None, description="The group's own process, if not the common one.")
    participation: Participation | None = Field(
        None, description="The group's own process, if not the common one."
    )
    agent: Annotated[Any, PlainValidator(lambda choice: choice)] = Field(
        exclude=True,
        description="A `Choice`, from the keys kind, or file and class, and the agent's options.",
    )

    @model_validator(mode="before")
    @classmethod
    def _other_keys_are_the_agents(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        keys = ["share", *QUANTITIES]
        rest = {key: value for key, value in given.items() if key not in keys}
        return {key: given[key] for key in keys if key in given} | {"agent": _choose_agent(rest, keys)}

    @model_validator(mode="after")
    def _own_processes_matter(self) -> Self:
        for quantity in QUANTITIES:
            if getattr(self, quantity) is not None and not self.follows(quantity):
                raise KeyProblem(
                    quantity, f"changes nothing, since this group's agents do not read their {quantity}"
                )
        return self

    @model_serializer(mode="wrap")
    def _as_in_a_config(self, plain: Any) -> dict[str, Any]:
        return plain(self) | {"kind" if key == "use" else key: one for key, one in self.agent.dump().items()}

    def follows(self, quantity: str) -> bool:
        return quantity in self.agent.listing.reads


def _choose_agent(given: dict[str, Any], group_keys: list[str]) -> Choice:
    if "kind" in given and given.keys() & {"file", "class"}:
        raise KeyProblem("kind", "names a built-in agent, so it cannot stand beside 'file' or 'class'")
    if "file" in given or isinstance(given.get("class"), str):
        return AGENTS.choose("", given)
    origin = "class" if "class" in given else "kind"
    try:
        use, listing = listing_of(given.pop(origin, "sentiment"))
    except InputError as error:
        raise KeyProblem(origin, str(error)) from None
    known = [*group_keys, "kind", "file", "class", *listing.options.model_fields]
    for key in given:
        if key not in known:
            raise KeyProblem(str(key), f"unknown key; {suggest(str(key), known)}")
    return Choice(use, listing, listing.options.parse(given))


class Value(Settings):
    sd: float = Field(0.005, ge=0, le=1, description="The sd of a step's change in the log value.")
    reversion: float = Field(
        0.001, ge=0, le=1, description="The part of its gap to the trend closed each step."
    )


class Market(Settings):
    mechanism: Literal["auction", "book"] = Field("auction", description="How orders meet.")
    agents: int = Field(1000, ge=2, le=MAX_AGENTS, description="Number of agents.")
    steps: int = Field(1000, ge=1, le=MAX_STEPS, description="Number of steps, and so of prices.")
    start_price: float = Field(100.0, ge=1e-9, le=1e12, description="The price before the first step.")
    shares: int = Field(1000, ge=1, description="Shares that each agent starts with.")
    cash: Gaussian = Field(Gaussian(mean=1e5, sd=1e3), description="Cash that each agent starts with.")
    volatility: Volatility = Field(
        Gaussian(mean=0.02, sd=0.005), description="Spread of limit prices, relative to the last price."
    )
    participation: Participation = Field(0.1, description="Chance that an agent places an order in a step.")
    groups: tuple[Group, ...] = Field(
        (Group.parse({"share": 1}),),
        min_length=1,
        max_length=MAX_GROUPS,
        description="How the agents are divided.",
    )
    growth: float = Field(0.0, ge=0, le=1, description="The log growth of everyone's cash in a step.")
    value: Value = Field(Value(), description="The fundamental value that fundamentalists estimate.")
    tick: float | None = Field(None, gt=0, description="The book's step between prices.")
    lifetime: int = Field(
        2, ge=1, le=MAX_STEPS, description="Steps that an order rests in the book, at most."
    )

    @field_validator("cash", "volatility", mode="before")
    @classmethod
    def _omitted_keys_take_the_papers_values(cls, given: Any, info: ValidationInfo) -> Any:
        if isinstance(given, Mapping) and given.keys() <= {"mean", "sd"}:
            return {**cls.model_fields[str(info.field_name)].default.model_dump(), **given}
        if info.field_name == "cash" and isinstance(given, int | float | str):
            return {"mean": given, "sd": 0}
        return given

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not 0 < self.cash.mean <= 1e15 or self.cash.sd > 1e15:
            raise KeyProblem("cash", "should have a mean above 0, and a mean and sd of at most 1e15")
        if self.agents * self.shares > MAX_TOTAL_SHARES:
            raise KeyProblem("shares", f"times agents is past the limit of {MAX_TOTAL_SHARES:,}")
        given = [group.share for group in self.groups if group.share]
        total, omitted = sum(given), len(self.groups) - len(given)
        if omitted > 1:
            raise KeyProblem("groups", "only one group can omit its share, and it takes the rest")
        if total > 1 + 1e-6 or (total < 1 - 1e-6 and not omitted):
            raise KeyProblem("groups", f"the shares sum to {total:.7g}, not 1")
        if min(self.group_sizes) <= 0:
            raise KeyProblem("groups", f"with {self.agents} agents, one group would be empty")
        if self.growth * self.steps > MAX_GROWTH:
            raise KeyProblem("growth", f"is per step; times the steps it is past the limit of {MAX_GROWTH}")
        if self.tick and not 1e-12 <= self.tick / self.start_price <= 1:
            raise KeyProblem("tick", "should be from a trillionth of the start price up to the start price")
        return self

    @property
    def tick_size(self) -> float:
        """By default a power of ten, fine enough for the start price and for where the cash will take it."""
        lowest = max(min(self.start_price, self.cash.mean / self.shares), 1e-100)
        return self.tick or 10.0 ** (floor(log10(lowest)) - 4)

    @property
    def columns(self) -> tuple[str, ...]:
        """What a run records at each step beside its price."""
        of_book = ("open", "high", "low", "spread", "signed_volume") if self.mechanism == "book" else ()
        return ("volume", "flow", *of_book)

    def followers(self, quantity: str) -> list[int]:
        """The size of each group whose agents read a quantity, and 0 for the others."""
        return [
            size * group.follows(quantity) for size, group in zip(self.group_sizes, self.groups, strict=True)
        ]

    @property
    def group_sizes(self) -> list[int]:
        rest = 1 - sum(group.share or 0 for group in self.groups)
        ends = [round(self.agents * end) for end in accumulate(group.share or rest for group in self.groups)]
        return [end - start for start, end in pairwise([0, *ends[:-1], self.agents])]


class Observe(Settings):
    noise: float = Field(0.0, ge=0, le=10, description="The sd of an error in the observed log price.")
    every: int = Field(1, ge=1, description="Keep every n-th step.")


class Scenario(Settings):
    """Everything that decides a simulated run, apart from its seed."""

    market: Market = Field(Market(), description="Agents, their wealth and how they trade.")
    sentiment: Sentiment = Field(RandomChain(), description="Log odds of buying rather than selling.")
    observe: Observe = Field(Observe(), description="What methods see of the run.")
    recover: Quantity = Field("sentiment", description="The quantity whose states are the truth.")
    preset: str | None = Field(None, exclude=True, description="A named market that other keys override.")

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or given.get("preset") is None:
            return given
        try:
            return _overridden(preset(given["preset"]), given)
        except InputError as error:
            raise KeyProblem("preset", str(error)) from None

    @model_validator(mode="after")
    def _can_be_observed(self) -> Self:
        if self.states > MAX_STATES:
            key = "sentiment" if self.recover == "sentiment" else f"market.{self.recover}"
            raise KeyProblem(key, f"has {self.states} states over all groups; the limit is {MAX_STATES}")
        if not self.observed_steps:
            raise KeyProblem("observe.every", f"is more than the market's {self.market.steps} steps")
        if len(self.pushed_herds) > 1:
            raise KeyProblem("sentiment", "only one herd can have feedback; let the groups share it")
        for process in (one for quantity in QUANTITIES for one in self.drivers(quantity)[0]):
            if isinstance(process, Flocking) and process.pairs * self.market.steps > MAX_FLOCK_PAIRS:
                raise KeyProblem("sentiment", f"the flock's pairs times the steps pass {MAX_FLOCK_PAIRS:.0e}")
            if isinstance(process, FilePath) and len(process.path) > self.market.steps:
                raise KeyProblem(
                    "market.steps", f"should be at least the {len(process.path)} values in {process.file}"
                )
        return self

    @property
    def pushed_herds(self) -> dict[int, Herding]:
        """The herds that follow returns, by their place among the sentiment's drivers."""
        processes = enumerate(self.drivers("sentiment")[0])
        return {i: process for i, process in processes if isinstance(process, Herding) and process.feedback}

    @property
    def is_the_papers(self) -> bool:
        """Whether the market is the sentiment paper's, whatever its processes."""
        market = self.market
        agents = [group.agent for group in market.groups]
        plain = all(one.use == "sentiment" and not (one.options.fear or one.options.margin) for one in agents)
        return plain and market.mechanism == "auction" and not market.growth and not self.pushed_herds

    @property
    def observed_steps(self) -> int:
        return self.market.steps // self.observe.every

    def drivers(self, quantity: str) -> tuple[list[Process], list[int]]:
        """The separate processes behind a quantity, and which of them each group follows."""
        common = self.sentiment if quantity == "sentiment" else getattr(self.market, quantity)
        own = [getattr(group, quantity) if group.follows(quantity) else 0.0 for group in self.market.groups]
        processes = [common] if None in own else []
        followed = []
        for process in own:
            if process is not None:
                processes.append(process)
            followed.append(0 if process is None else len(processes) - 1)
        return processes, followed

    def phases(self) -> dict[int, tuple[float, ...]]:
        """The values of the recovered quantity's piecewise processes, by the step from which they hold."""
        steps = self.market.steps
        pieces = [
            (process.values, process.first_steps(steps))
            for process in self.drivers(self.recover)[0]
            if isinstance(process, Piecewise)
        ]
        starts = sorted({0, *(step for _, changes in pieces for step in changes if step < steps)})
        return {at: tuple(values[bisect_right(changes, at)] for values, changes in pieces) for at in starts}

    @property
    def states(self) -> int:
        """Combinations of the values of the recovered quantity's chains, bands and piecewise processes."""
        chains = [process for process in self.drivers(self.recover)[0] if isinstance(process, Chain | Banded)]
        return len(set(self.phases().values())) * prod(len(chain.values) for chain in chains)

    @property
    def has_matrix(self) -> bool:
        for process in self.drivers(self.recover)[0]:
            if isinstance(process, Banded) or (isinstance(process, Chain) and process.shape != 1):
                return False
        return self.states > 1 and len(set(self.phases().values())) == 1


def _overridden(base: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key, but a process of another kind replaces the old one whole."""
    merged = dict(base)
    for key, value in given.items():
        old = base.get(key)
        if isinstance(old, Mapping) and isinstance(value, Mapping | None):
            value = value or {}
            if key not in QUANTITIES or (
                value.keys() <= kind_of(old).model_fields.keys()
                and value.get("kind") in (None, old.get("kind"))
            ):
                value = _overridden(old, value)
        merged[key] = value
    return merged
