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

    prices: Floats  # (T,) as observed, after each step
    columns: Mapping[str, np.ndarray]  # each (T,): whatever else is observed, such as volume and flow
    true_prices: Floats  # (T,) without the errors of observation
    states: Ints  # (T,) the true state; 0 is the most bullish, the calmest or the least active
    levels: Floats  # (K,) the value of the recovered quantity in each state
    transition: Floats | None  # (K, K) from one observation to the next; None unless it is a Markov chain
    continuous_truth: Floats | None  # (T,) where the states are only bands of a continuous quantity
    pooled_volatility: Floats | None  # (T,) root mean square over all orders; older shards lack it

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
        """All that a method may read."""
        return Observations(self.prices, {name: one.astype(float) for name, one in self.columns.items()})

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        first = {"price": self.prices, "volume": self.volume, "state": self.states}
        return pd.DataFrame({**first, **self.columns}).rename_axis("step")

    def __repr__(self) -> str:
        return f"Record(steps={len(self.prices):,}, states={len(self.levels)})"


@dataclass(frozen=True, repr=False)
class Run(Record):
    sentiment: Floats  # (T, groups)
    volatility: Floats  # (T, groups)
    participation: Floats  # (T, groups)
    group_sizes: Ints  # (groups,)
    sentiment_followers: Ints  # (groups,) the size of each group whose agents read their sentiment, else 0
    cash_per_share: Floats  # (T,)
    cash: Floats  # (agents,) at the end
    shares: Ints  # (agents,) at the end
    # The paper's market has none of these.
    value: Floats | None = None  # (T,) the fundamental value
    orders: int | None = None  # how many were placed
    trades: np.ndarray | None = None  # if the tape was asked for

    @property
    def tape(self) -> "pd.DataFrame":
        """A row for each trade. `step` counts unobserved steps too, and `side` is the incoming order's."""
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
