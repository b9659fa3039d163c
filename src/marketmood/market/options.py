"""The market's settings. Defaults are those of the sentiment paper's section 3."""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate, pairwise
from math import prod
from typing import Any, Literal, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_AGENTS, MAX_GROUPS, MAX_STATES, MAX_STEPS
from marketmood.core.settings import KeyProblem, Settings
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


class Group(Settings):
    share: float = Field(gt=0, le=1, description="Fraction of the agents.")
    sentiment: Sentiment | None = Field(None, description="The group's own process, if not the common one.")
    volatility: Volatility | None = Field(None, description="The group's own process, if not the common one.")
    participation: Participation | None = Field(
        None, description="The group's own process, if not the common one."
    )


class Market(Settings):
    agents: int = Field(1000, ge=2, le=MAX_AGENTS, description="Number of agents.")
    steps: int = Field(1000, ge=1, le=MAX_STEPS, description="Number of auctions, and so of prices.")
    start_price: float = Field(100.0, ge=1e-9, le=1e12, description="The price before the first auction.")
    shares: int = Field(1000, ge=1, description="Shares that each agent starts with.")
    cash: Gaussian = Field(Gaussian(mean=1e5, sd=1e3), description="Cash that each agent starts with.")
    volatility: Volatility = Field(
        Gaussian(mean=0.02, sd=0.005), description="Spread of limit prices, relative to the last price."
    )
    participation: Participation = Field(0.1, description="Chance that an agent places an order in a step.")
    groups: tuple[Group, ...] = Field(
        (Group(share=1),), min_length=1, max_length=MAX_GROUPS, description="How the agents are divided."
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
        total = sum(group.share for group in self.groups)
        if abs(total - 1) > 1e-6:
            raise KeyProblem("groups", f"the shares sum to {total:.7g}, not 1")
        if min(self.group_sizes) == 0:
            raise KeyProblem("groups", f"with {self.agents} agents, one group would be empty")
        return self

    @property
    def group_sizes(self) -> list[int]:
        ends = [round(self.agents * share) for share in accumulate(group.share for group in self.groups)]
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
        return self

    @property
    def observed_steps(self) -> int:
        return self.market.steps // self.observe.every

    def drivers(self, quantity: str) -> tuple[list[Process], list[int]]:
        """The separate processes behind a quantity, and which of them each group follows."""
        common = self.sentiment if quantity == "sentiment" else getattr(self.market, quantity)
        own = [getattr(group, quantity) for group in self.market.groups]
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
        """Combinations of the values of the recovered quantity's chains and piecewise processes."""
        chains = [process for process in self.drivers(self.recover)[0] if isinstance(process, Chain)]
        return len(set(self.phases().values())) * prod(len(chain.levels) for chain in chains)

    @property
    def has_matrix(self) -> bool:
        return self.states > 1 and len(set(self.phases().values())) == 1


def _overridden(base: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key, but a process of another kind replaces the old one whole."""
    merged = dict(base)
    for key, value in given.items():
        old = base.get(key)
        if isinstance(old, Mapping) and isinstance(value, Mapping | None):
            value = value or {}
            if key not in QUANTITIES or value.keys() <= kind_of(old).model_fields.keys():
                value = _overridden(old, value)
        merged[key] = value
    return merged
