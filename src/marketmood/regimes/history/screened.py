"""A series with its data errors left out, as it stood at any row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats, percent_returns
from marketmood.core.dates import dates_of
from marketmood.core.errors import InputError
from marketmood.core.observations import Observations, as_observations
from marketmood.prices.data_errors.options import DataErrorOptions
from marketmood.prices.data_errors.screening import Screening, screen

MAX_PRICES = 3_000_000


@dataclass(frozen=True, repr=False)
class Screened:
    given: Observations  # indexed by dates if there are any, and else by steps
    screening: Screening

    @classmethod
    def of(cls, prices: Any, columns: Sequence[str], rulings: DataErrorOptions, at_least: int) -> "Screened":
        given = as_observations(prices, columns, at_least)
        if len(given) > MAX_PRICES:
            raise InputError(
                f"too many prices: got {len(given):,}, the limit is {MAX_PRICES:,}; resample them"
            )
        dates = dates_of(given.index)
        named = pd.Series(given.prices, given.index if dates is None else dates)
        return cls(replace(given, index=named.index), screen(named, **dict(rulings)))

    def as_of(self, end: int | None = None) -> tuple[Observations, Floats]:
        """The rows before `end`, judged from those rows alone; or all rows, in hindsight.

        With them come the percent returns into each row, which are NaN where a move is left out.
        """
        repaired = self.screening.hindsight() if end is None else self.screening.as_of(end)
        returns = np.where(repaired.kept, np.append(np.nan, percent_returns(repaired.prices)), np.nan)
        return replace(self.given[:end], prices=repaired.with_gaps()), returns

    def varying(self, names: Sequence[str], end: int | None = None) -> list[str]:
        """Those of the columns that take more than one value before `end`."""
        return [name for name in names if pd.Series(self.given.columns[name][:end]).nunique() > 1]

    def unit_change(self) -> float:
        """The factor from repaired prices, which keep the opening unit, to the unit of the last price."""
        return float((ratios := self.given.prices / self.as_of()[0].prices)[~np.isnan(ratios)][-1])

    @property
    def time_name(self) -> str:
        return "date" if isinstance(self.given.index, pd.DatetimeIndex) else "step"

    @property
    def positions(self) -> np.ndarray:
        """Rows as numbers that can be compared between two files."""
        index = self.given.index
        if self.time_name == "date":
            return index.as_unit("us").asi8
        return index.to_numpy() if index.dtype.kind in "iuf" else np.arange(len(index))
