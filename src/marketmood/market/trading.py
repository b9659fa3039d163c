"""The agents: who places which order, and what the auction does to their holdings."""

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.market.auction import clear


@kernel()
def trade(
    cash: Floats,
    shares: Ints,
    group_ends: Ints,
    buy_chance: Floats,
    volatility: Floats,
    participation: Floats,
    price: float,
    rng: np.random.Generator,
) -> tuple[Floats, Ints, Ints]:
    """Prices, volumes and flows for (T, groups) paths. `cash` and `shares` are updated in place."""
    steps, agents = len(buy_chance), len(cash)
    prices, volumes = np.empty(steps), np.empty(steps, np.int64)
    flows = np.empty(steps, np.int64)
    owners, limits, sizes = np.empty(agents, np.uint64), np.empty(agents), np.empty(agents, np.int64)
    scratch = np.empty((3, agents), np.int64)
    outstanding = float(shares.sum())

    for step in range(steps):
        count = start = flow = 0
        for group, end in enumerate(group_ends):
            buying, spread = buy_chance[step, group], price * volatility[step, group]
            per_buy, per_sell = 1 / max(buying, 1e-300), 1 / max(1 - buying, 1e-300)
            # Gaps between traders are geometric, so idle agents cost nothing.
            mean_gap = 1 / max(-np.log1p(-participation[step, group]), 1e-300)
            agent = start + int(min(rng.standard_exponential() * mean_gap, agents))
            while agent < end:
                owner = np.uint64(agent)
                limit = price + spread * rng.standard_normal()
                # One uniform draw gives both the side and, rescaled within that side, the fraction.
                draw = rng.random()
                bid = min(draw * per_buy * cash[owner] / max(limit, 1e-300), outstanding)
                offer = min((draw - buying) * per_sell, 1.0) * shares[owner]
                size = int(bid * (draw < buying) - max(offer, 0.0))
                slot = np.uint64(count)
                owners[slot], limits[slot], sizes[slot] = owner, limit, size
                count += (size != 0) & (limit > 0)
                flow += size * (limit > 0)
                agent += 1 + int(min(rng.standard_exponential() * mean_gap, agents))
            start = end

        price, volumes[step] = clear(limits[:count], sizes[:count], price, scratch)
        prices[step], flows[step] = price, flow
        for order in range(count):
            owner = owners[order]
            shares[owner] += sizes[order]
            # An all-in bid can overshoot by a rounding error, never by more.
            cash[owner] = max(cash[owner] - sizes[order] * price, 0.0)
    return prices, volumes, flows
