"""The price at which cash flows balance: equations (4) to (7) of the sentiment paper.

P = (M / S) * sum_g w[g] * buy[g] / sum_g w[g] * (1 - buy[g]),    buy = 1 / (1 + exp(-psi))
"""

import numpy as np
from numpy.typing import ArrayLike

from marketmood.core.arrays import Floats


def buy_chance(sentiment: ArrayLike) -> Floats:
    return 1 / (1 + np.exp(-np.clip(sentiment, -500.0, 500.0)))


def equilibrium_price(
    sentiment: ArrayLike, weights: ArrayLike | None = None, cash_per_share: float = 100.0
) -> Floats:
    """The price at which buyers' and sellers' cash flows balance, for each given sentiment.

    With `weights`, the last axis of `sentiment` runs over groups of agents. A group's weight is its share of
    the orders: its size times its participation.
    """
    buying, selling = buy_chance(sentiment), buy_chance(np.negative(sentiment))
    if weights is not None:
        shares = np.asarray(weights, dtype=float)
        buying, selling = (buying * shares).sum(axis=-1), (selling * shares).sum(axis=-1)
    return cash_per_share * buying / selling
