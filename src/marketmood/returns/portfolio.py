"""The value of a portfolio, as a price series of its own."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from marketmood.core.errors import InputError
from marketmood.prices.data_errors.screening import screen
from marketmood.returns.fitting import MIN_TRAIN
from marketmood.returns.series import ReturnSeries

NAME = "(portfolio)"


def portfolio(holdings: Mapping[str, ReturnSeries], weights: Sequence[float]) -> ReturnSeries:
    """It starts at 100, and is rebalanced at each of the times that all holdings share.

    A move that is left out of a holding as a data error counts as no move.
    """
    logs = pd.concat(
        [
            pd.Series(np.append(0, np.cumsum(one.returns * one.kept)), one.screening.index)
            for one in holdings.values()
        ],
        axis=1,
        join="inner",
    )
    if len(logs) <= MIN_TRAIN:
        raise InputError(f"the symbols share only {len(logs):,} dates, which are too few for a portfolio")
    growth = 1 + (np.expm1(np.diff(logs.to_numpy(), axis=0) / 100) * weights).sum(axis=1)
    if growth.min() <= 0:
        raise InputError(
            f"with these --weights the portfolio loses all its value, at {logs.index[1 + growth.argmin()]}"
        )
    return ReturnSeries(screen(pd.Series(100 * np.cumprod(np.append(1, growth)), logs.index), "all"))
