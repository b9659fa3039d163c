"""One run of the sentiment market."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_AGENT_STEPS
from marketmood.core.seeds import stream
from marketmood.market.equilibrium import buy_chance, equilibrium_price
from marketmood.market.options import Scenario
from marketmood.market.processes import Drawn, draw
from marketmood.market.trading import trade
from marketmood.market.truth import StateSpace

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Run:
    prices: Floats  # (T,) after each step's auction
    volume: Ints  # (T,) shares traded
    states: Ints  # (T,) the true state during each step; 0 is the most bullish
    levels: Floats  # (K,) the sentiment of each state
    transition: Floats | None  # (K, K), or None where the state is not a Markov chain
    sentiment: Floats  # (T, groups)
    volatility: Floats  # (T, groups)
    participation: Floats  # (T, groups)
    group_sizes: Ints  # (groups,)
    cash: Floats  # (agents,) at the end
    shares: Ints  # (agents,) at the end

    @property
    def equilibrium(self) -> Floats:
        """(T,) the price at which each step's cash flows would balance; NaN where nobody trades."""
        weights = self.participation * self.group_sizes
        with np.errstate(invalid="ignore"):
            return equilibrium_price(self.sentiment, weights, self.cash.sum() / self.shares.sum())

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {"price": self.prices, "volume": self.volume, "state": self.states}
        return pd.DataFrame(columns).rename_axis("step")

    def __repr__(self) -> str:
        return f"Run(steps={len(self.prices):,}, agents={len(self.cash):,}, states={len(self.levels)})"


def simulate(
    market: Mapping[str, Any] | None = None,
    sentiment: Mapping[str, Any] | float | None = None,
    seed: int = 0,
    replicate: int = 0,
) -> Run:
    """Simulate a market. `market` and `sentiment` take the config's keys; omitted ones are the paper's.

    The same `seed` and `replicate` give the same run as the workflow does.
    """
    scenario = Scenario.parse({"market": market or {}, "sentiment": {} if sentiment is None else sentiment})
    if scenario.market.agents * scenario.market.steps > MAX_AGENT_STEPS:
        raise InputError(f"market: agents times steps is past the limit of {MAX_AGENT_STEPS:.0e}")
    return simulate_replicate(StateSpace.of(scenario), seed, replicate)


def simulate_replicate(space: StateSpace, seed: int, replicate: int) -> Run:
    market = space.scenario.market

    def paths(quantity: str) -> tuple[list[Drawn], Floats]:
        processes, followed = space.scenario.drivers(quantity)
        drawn = [draw(p, market.steps, stream(seed, replicate, quantity, i)) for i, p in enumerate(processes)]
        return drawn, np.column_stack([drawn[i].values for i in followed])

    moods, sentiment = paths("sentiment")
    # A negative spread gives the same symmetric limits as its absolute value.
    volatility = np.abs(paths("volatility")[1])
    participation = paths("participation")[1].clip(0, 1)

    rng = stream(seed, replicate, "orders")
    cash = np.maximum(rng.normal(market.cash.mean, market.cash.sd, market.agents), 0)
    shares = np.full(market.agents, market.shares)
    sizes = np.array(market.group_sizes)
    prices, volume = trade(
        cash,
        shares,
        sizes.cumsum(),
        buy_chance(sentiment),
        volatility,
        participation,
        market.start_price,
        rng,
    )
    transition = space.transition([mood.matrix for mood in moods if mood.matrix is not None])
    truth = space.states(moods), space.levels, transition
    return Run(prices, volume, *truth, sentiment, volatility, participation, sizes, cash, shares)
