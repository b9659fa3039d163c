"""A simulated run. T counts the observed steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.errors import InputError
from marketmood.core.observations import Observations
from marketmood.market.equilibrium import equilibrium_price

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Record:
    """What is observed of a run, and the truth that methods are scored against. Shards store this much."""

    prices: Floats  # (T,) the observed price after each step
    columns: Mapping[str, np.ndarray]  # whatever else is observed, such as volume and flow; each is (T,)
    true_prices: Floats  # (T,) the prices without the errors of observation
    states: Ints  # (T,) the true state; 0 is the most bullish, the calmest or the least active
    levels: Floats  # (K,) the value of the recovered quantity in each state
    transition: Floats | None  # (K, K) the true matrix between observations; None without a Markov chain
    continuous_truth: Floats | None  # (T,) the quantity that the states are bands of, if it is continuous
    pooled_volatility: Floats | None  # (T,) root mean square over all orders; None in an old output folder

    @property
    def volume(self) -> Ints:
        """(T,) shares traded since the last observation."""
        return self.columns["volume"]

    @property
    def flow(self) -> Ints:
        """(T,) shares bid less shares offered since the last observation."""
        return self.columns["flow"]

    @property
    def observations(self) -> Observations:
        """The prices and columns, which is all that a method may read."""
        return Observations(self.prices, {name: one.astype(float) for name, one in self.columns.items()})

    def to_frame(self) -> "pd.DataFrame":
        """A frame with a row for each step: `price`, `volume`, the true `state`, and the other columns."""
        import pandas as pd

        first = {"price": self.prices, "volume": self.volume, "state": self.states}
        return pd.DataFrame({**first, **self.columns}).rename_axis("step")

    def __repr__(self) -> str:
        return f"Record(steps={len(self.prices):,}, states={len(self.levels)})"


@dataclass(frozen=True, repr=False)
class Run(Record):
    """What `simulate` returns: what is observed, the hidden truth, and the agents' final wealth."""

    sentiment: Floats  # (T, groups) each group's log odds of buying
    volatility: Floats  # (T, groups) the spread of each group's limit prices
    participation: Floats  # (T, groups) the chance that an agent takes a turn
    group_sizes: Ints  # (groups,) the number of agents in each
    sentiment_followers: Ints  # (groups,) the size of each group whose agents read their sentiment, else 0
    cash_per_share: Floats  # (T,)
    cash: Floats  # (agents,) each agent's cash at the end
    shares: Ints  # (agents,) each agent's shares at the end
    # The paper's market has none of these.
    value: Floats | None = None  # (T,) the fundamental value; None in the paper's market
    orders: int | None = None  # the number of orders placed; None in the paper's market
    trades: np.ndarray | None = None  # if the tape was asked for

    @property
    def tape(self) -> "pd.DataFrame":
        """With `tape=True`, a row for each trade. `step` counts unobserved steps too.

        `side` is that of the incoming order.
        """
        import pandas as pd

        if self.trades is None:
            raise InputError("this run kept no tape; simulate it on the book with tape=True")
        return pd.DataFrame(self.trades).rename(columns={"time": "step"})

    @property
    def equilibrium(self) -> Floats:
        """(T,) the price at which sentiment traders' cash flows would balance; NaN where none trades."""
        weights = self.participation * self.sentiment_followers
        with np.errstate(invalid="ignore"):
            return self.cash_per_share * equilibrium_price(self.sentiment, weights, 1.0)

    def __repr__(self) -> str:
        return f"Run(steps={len(self.prices):,}, agents={len(self.cash):,}, states={len(self.levels)})"
