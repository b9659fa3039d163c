"""An order book written for clarity: one list of resting orders, searched in full for every trade."""

import math


def naive_trades(orders, lifetime=math.inf):
    """`orders` are (id, price, size, time). Gives (price, size, buyer, seller) for each trade."""
    resting, trades = [], []
    for owner, limit, size, time in orders:
        resting = [one for one in resting if one["size"] and time - one["time"] < lifetime]
        if size == 0:
            resting = [one for one in resting if one["owner"] != owner]
        side = 1 if size > 0 else -1
        while size:
            crossing = [
                one
                for one in resting
                if one["size"] * side < 0 and (math.isinf(limit) or one["price"] * side <= limit * side)
            ]
            if not crossing:
                break
            best = min(crossing, key=lambda one: one["price"] * side)  # The first of equals is the oldest.
            traded = min(abs(size), abs(best["size"]))
            trades.append((best["price"], traded, *(owner, best["owner"])[::side]))
            size -= side * traded
            best["size"] += side * traded
        if size and not math.isinf(limit):
            resting.append({"owner": owner, "price": limit, "size": size, "time": time})
    return trades
