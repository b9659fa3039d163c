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


class MarketFailure(InputError):
    """A market that froze or exploded. A sweep counts it as a failed replicate."""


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
        """(T,) signed order flow in shares since the last observation, positive where buyers lead."""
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
    cash: Floats  # (agents,) at the end
    shares: Ints  # (agents,) at the end

    @property
    def equilibrium(self) -> Floats:
        """(T,) the price at which each step's cash flows would balance; NaN where nobody trades."""
        weights = self.participation * self.group_sizes
        with np.errstate(invalid="ignore"):
            return equilibrium_price(self.sentiment, weights, self.cash.sum() / self.shares.sum())

    def __repr__(self) -> str:
        return f"Run(steps={len(self.prices):,}, agents={len(self.cash):,}, states={len(self.levels)})"
