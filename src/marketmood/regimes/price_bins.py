"""Prices as symbols, which both of the paper's methods need and the paper does not define.

Each bin holds an equal share of the fitted prices. Only ranks matter, so neither the price unit nor a bad
tick moves the bins, and a later price beyond the fitted range joins the outermost one.
"""

import numpy as np

from marketmood.core.arrays import Floats, Ints


def bin_edges(prices: Floats, bins: int) -> Floats:
    """The (bins - 1,) inner edges. Each is one of the prices, so no rounding decides a tie."""
    return np.sort(prices)[np.arange(1, bins) * len(prices) // bins]


def binned(prices: Floats, edges: Floats) -> Ints:
    return np.searchsorted(edges, prices, side="right")


def edge_range(edges: Floats) -> tuple[float, float] | None:
    return (float(edges[0]), float(edges[-1])) if len(edges) else None
