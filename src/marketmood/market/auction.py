"""The call auction, cleared in linear time without sorting.

Supply covers demand at p when offers(limit <= p) >= bids(limit > p), that is, when all orders with a limit
of p or less, of either side, add up to the total bid. So the price is a weighted quantile of the limits,
which is found by narrowing a histogram.
"""

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel


@kernel()
def clear(limits: Floats, sizes: Ints, last_price: float, scratch: Ints) -> tuple[float, int]:
    """Return the price and the volume, and cut each of `sizes` to the part that is filled.

    A positive size is a bid and a negative one an offer; none is zero. Orders at the marginal limit fill in
    the order given. Where a range of prices clears the market, its middle is taken. `scratch` is (3, n).
    """
    count = len(limits)
    total_bid = 0
    for order in range(count):
        total_bid += max(sizes[order], 0)
    if total_bid == 0:
        sizes[:] = 0
        return last_price, 0
    margin = _weighted_quantile(limits, sizes, total_bid, scratch)

    bid_above = bid_at = offer_below = offer_at = 0
    for order in range(count):
        bid, offer = max(sizes[order], 0), max(-sizes[order], 0)
        bid_above += bid if limits[order] > margin else 0
        bid_at += bid if limits[order] == margin else 0
        offer_below += offer if limits[order] < margin else 0
        offer_at += offer if limits[order] == margin else 0
    volume = min(bid_above + bid_at, offer_below + offer_at)

    bid_left, offer_left = volume - bid_above, volume - offer_below
    for order in range(count):
        size = sizes[order]
        if limits[order] != margin:
            sizes[order] = size * ((limits[order] > margin) == (size > 0))
        elif size > 0:
            sizes[order] = min(size, bid_left)
            bid_left -= sizes[order]
        else:
            sizes[order] = max(size, -offer_left)
            offer_left += sizes[order]

    if volume == 0:
        return last_price, 0
    if bid_above != offer_below + offer_at:
        return margin, volume
    next_limit = np.inf
    for order in range(count):
        if margin < limits[order] < next_limit:
            next_limit = limits[order]
    return (margin + next_limit) / 2, volume


@kernel()
def _weighted_quantile(limits: Floats, sizes: Ints, weight: int, scratch: Ints) -> float:
    """The lowest limit such that the orders up to it add up to `weight`."""
    candidates, bucket_of, totals = scratch[0], scratch[1], scratch[2]
    count = len(limits)
    low = high = limits[0]
    for order in range(count):
        candidates[order] = order
        low, high = min(low, limits[order]), max(high, limits[order])
    while low < high:
        buckets = max(2, min(count // 2, 1024))
        scale = buckets / (high - low)
        for bucket in range(buckets):
            totals[bucket] = 0
        for slot in range(count):
            candidate = np.uint64(candidates[slot])  # Unsigned indices need no check for wrapping around.
            bucket = min(int((limits[candidate] - low) * scale), buckets - 1)
            bucket_of[slot] = bucket
            totals[np.uint64(bucket)] += abs(sizes[candidate])
        chosen = 0
        while totals[chosen] < weight:
            weight -= totals[chosen]
            chosen += 1
        kept = 0
        for slot in range(count):
            candidates[np.uint64(kept)] = candidates[slot]
            kept += bucket_of[slot] == chosen
        count = kept
        low = high = limits[candidates[0]]
        for slot in range(1, count):
            low, high = min(low, limits[candidates[slot]]), max(high, limits[candidates[slot]])
    return low
