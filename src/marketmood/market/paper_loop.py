"""The sentiment paper's market: sentiment traders alone, in an auction.

The exchange could run it too. This loop is twice as fast and compiles sooner, and its order of random draws
gives each seed the prices that it has always had.
"""

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.market.agents.built_in import sentiment_order
from marketmood.market.auction import clear

_order = kernel(inline="always")(sentiment_order)


@kernel(inline="always")
def mean_gap(participation: float) -> float:
    return 1 / max(-np.log1p(-participation), 1e-300)


@kernel(inline="always")
def idle_agents(gap: float, most: int, rng: np.random.Generator) -> int:
    """How many agents come before the next who takes part. It is geometric, so idle agents cost nothing."""
    return int(min(rng.standard_exponential() * gap, most))


@kernel()
def trade_as_in_paper(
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
            gap = mean_gap(participation[step, group])
            agent = start + idle_agents(gap, agents, rng)
            while agent < end:
                owner = np.uint64(agent)
                limit, wanted = _order(price, spread, buying, cash[owner], shares[owner], rng)
                size = int(min(wanted, outstanding))
                slot = np.uint64(count)
                owners[slot], limits[slot], sizes[slot] = owner, limit, size
                count += (size != 0) & (limit > 0)
                flow += size * (limit > 0)
                agent += 1 + idle_agents(gap, agents, rng)
            start = end

        price, volumes[step] = clear(limits[:count], sizes[:count], price, scratch)
        prices[step], flows[step] = price, flow
        for order in range(count):
            owner = owners[order]
            shares[owner] += sizes[order]
            # An all-in bid can overshoot by a rounding error, never by more.
            cash[owner] = max(cash[owner] - sizes[order] * price, 0.0)
    return prices, volumes, flows
