"""The spread of a zero-intelligence book: `python -m benchmarks.zero_intelligence`.

On each side, market orders of one share come at the rate mu, and limit orders at alpha per unit of log price.
Each is cancelled at the rate delta. The law of Farmer, Patelli and Zovko says that the mean spread over
mu / alpha depends on epsilon = delta / mu alone, and gives a curve fitted to their simulations.
"""

import bisect
import math
import random
from typing import Any

import marketmood as mm

WINDOW = 0.01


class ZeroIntelligence(mm.Agent):
    """One share at the market, or at a price drawn evenly from a window up to the other side's best."""

    at_market: float

    def act(self, market: Any, me: Any, rng: Any) -> None:
        me.cancel()
        side = 1 if rng.random() < 0.5 else -1
        if rng.random() < self.at_market:
            me.order(side, math.inf)
        else:
            best = market.ask if side > 0 else market.bid
            me.order(side, best * math.exp(-side * WINDOW * rng.random()))


def spread_law(epsilon: float) -> float:
    return 0.28 + 1.86 * epsilon**0.75


def scaled_spread(epsilon: float, agents: int, cancel_rate: float, steps: int) -> float:
    at_market = 2 / (agents * epsilon)
    market = {"mechanism": "book", "agents": agents, "participation": cancel_rate, "steps": steps}
    market |= {
        "tick": 1e-6,
        "lifetime": steps,
        "groups": [{"kind": ZeroIntelligence, "at_market": at_market}],
    }
    run = mm.simulate(market, seed=1)
    mu_over_alpha = at_market / (1 - at_market) * WINDOW
    return (run.columns["spread"] / run.prices)[steps // 20 :].mean() / mu_over_alpha


def event_by_event(epsilon: float, events: int = 1_000_000, window: float = 25) -> float:
    """The same model in continuous time on two sorted lists, with mu = alpha = 1."""
    rng, spreads, time = random.Random(1), 0.0, 0.0
    sides = [[1.0], [1.0]]  # the offers' prices, and minus the bids'
    for _ in range(events):
        own, other = sides if rng.random() < 0.5 else sides[::-1]
        rate = 2 + 2 * window + epsilon * (len(own) + len(other))
        spreads, time = spreads + (own[0] + other[0]) / rate, time + 1 / rate
        draw = rng.random() * rate
        if draw < 2 * window:
            bisect.insort(own, window * rng.random() - other[0])
            continue
        place = 0 if draw < 2 * window + 2 else rng.randrange(len(own) + len(other))
        side, place = (own, place) if place < len(own) else (other, place - len(own))
        if len(side) > 1:
            side.pop(place)
    return spreads / time


if __name__ == "__main__":
    print("epsilon  the book  event by event  the curve")
    for one in (0.02, 0.05, 0.1, 0.2, 0.5, 1):
        book = scaled_spread(one, 2000, 0.02, 100_000)
        print(f"{one:7} {book:9.2f} {event_by_event(one):15.2f} {spread_law(one):10.2f}")
