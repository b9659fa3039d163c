"""One price series as the steps that models read, and what was known of them at each time.

A step is the move from one price to the next. Step i has `returns[i]`, `bars[i]` and the label `index[i]`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats, Ints, as_prices, percent_returns
from marketmood.core.errors import InputError
from marketmood.core.robust import robust_scale
from marketmood.prices.data_errors.screening import Screening, screen
from marketmood.returns.bars import RETURN, VOLUME, bar_rows
from marketmood.returns.walking import capped

_SPLIT = 20.0  # the smallest return that a split gives


@contextmanager
def naming(symbol: object) -> Iterator[None]:
    """Say which of several series was refused."""
    try:
        yield
    except InputError as error:
        if symbol is None:
            raise
        raise type(error)(f"{symbol}: {error}") from None


class ReturnSeries:
    def __init__(self, screening: Screening, frame: Any = None) -> None:
        """`frame` may have the open, high, low and volume of each price."""
        self.screening = screening
        self.returns: Floats = percent_returns(screening.prices)  # as given, with any data errors
        self.index: pd.Index = (
            pd.RangeIndex(len(screening.prices)) if screening.index is None else screening.index
        )[1:]
        self.bars = bar_rows(self.returns, screening.index, frame)
        self.kept: np.ndarray = screening.hindsight().kept[1:]  # the steps that are no data errors

    @classmethod
    def of(
        cls, prices: Any, real_moves: Any = (), data_errors: Any = (), strict: bool = True
    ) -> "ReturnSeries":
        """From what a library user gives, with a warning of any data errors."""
        if isinstance(prices, ReturnSeries):
            return prices
        as_prices(prices, at_least=2)
        screening = screen(prices, real_moves, data_errors, strict=strict)
        screening.warn(2)
        return cls(screening, prices)

    def __len__(self) -> int:
        return len(self.returns)

    def trusted(self, steps: int) -> Ints:
        """Which of the first `steps` steps were trusted just after them."""
        return np.flatnonzero(self.screening.as_of(steps + 1).kept[1:])

    def inputs(self, steps: Ints, scale: float | None = None) -> Floats:
        """The bars of these steps, with crashes capped by `scale`, or else by their own."""
        bars = self.bars[steps]
        bars[:, RETURN] = capped(self.returns[steps], scale or robust_scale(self.returns[steps]))
        # A split also changes the number of shares, so the volume's move across it is left out too.
        for place in np.flatnonzero(np.diff(steps) > 1) + 1:
            if abs(self.returns[steps[place - 1] + 1 : steps[place]].sum()) > _SPLIT:
                bars[place:, VOLUME] -= np.nan_to_num(bars[place, VOLUME] - bars[place - 1, VOLUME])
        return bars

    def spans(self, first: int) -> Iterator[tuple[int, int, Ints]]:
        """The steps from `first` on, cut wherever an earlier one is judged anew: (first, end, trusted steps).

        The forecast of a step in that range rests on the trusted steps before it.
        """
        for start, end in self.screening.spans(first):
            # The last of these steps leads into the next span, so its own row is judged with that span.
            last = np.flatnonzero(self.screening.as_of(end + 1).kept[end:]) + end - 1
            yield start, end, np.append(self.trusted(end - 1), last)
