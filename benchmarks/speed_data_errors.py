"""Looking for data errors in heavy-tailed prices, beside a Hampel filter of the returns in pandas."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.case import Case


def prices_of(rows: int) -> Any:
    import numpy as np

    prices = np.exp(np.cumsum(np.random.default_rng(0).standard_t(4, rows)) / 1000)
    prices[rows // 2] *= 100
    return prices


def ours(rows: int) -> Callable[[], object]:
    from marketmood.prices.data_errors.screening import screen

    prices = prices_of(rows)
    return lambda: screen(prices).hindsight()


def hampel(rows: int) -> Callable[[], object]:
    import numpy as np
    import pandas as pd

    prices = pd.Series(prices_of(rows))

    def work() -> object:
        sizes = np.log(prices).diff().abs()
        return sizes > 12 * sizes.rolling(100).median()

    return work


CASES = [
    Case(
        "find data errors",
        f"{rows:,} prices",
        partial(ours, rows),
        {"pandas rolling median": partial(hampel, rows)},
    )
    for rows in (5_000, 1_000_000)
]
