"""The section 3 market as a careful NumPy user would write it: vectorised, with one sort a step."""

import numpy as np

LEVELS = np.array([1.0, 0.0, -1.0])


def random_states(steps: int, stay: tuple[float, float], rng: np.random.Generator) -> np.ndarray:
    matrix = np.diag(rng.uniform(*stay, 3))
    matrix[~np.eye(3, dtype=bool)] = (rng.dirichlet([1, 1], 3) * (1 - matrix.diagonal())[:, None]).ravel()
    cumulative, state = matrix.cumsum(axis=1), int(rng.integers(3))
    states = np.empty(steps, int)
    for step, uniform in enumerate(rng.random(steps)):
        states[step], state = state, min(2, int(cumulative[state].searchsorted(uniform)))
    return states


def simulate(states: np.ndarray, agents: int, rng: np.random.Generator) -> np.ndarray:
    cash, shares, price = rng.normal(1e5, 1e3, agents), np.full(agents, 1000.0), 100.0
    buy_chances = 1 / (1 + np.exp(-LEVELS[states]))
    prices = np.empty(len(states))
    for step, (buy_chance, sigma) in enumerate(
        zip(buy_chances, rng.normal(0.02, 0.005, len(states)), strict=True)
    ):
        traders = np.flatnonzero(rng.random(agents) < 0.1)
        count = len(traders)
        buys, fractions = rng.random(count) < buy_chance, rng.random(count)
        limits = price * (1 + abs(sigma) * rng.standard_normal(count))
        sizes = np.floor(fractions * np.where(buys, cash[traders] / limits, shares[traders]))

        order = limits.argsort()
        traders, buys, limits, sizes = traders[order], buys[order], limits[order], sizes[order]
        bids, offers = sizes * buys, sizes * ~buys
        supply, demand = offers.cumsum(), bids[::-1].cumsum()[::-1]
        matched = np.minimum(supply, demand)
        if count and (volume := matched.max()) > 0:
            price = limits[min(count - 1, (supply + bids.cumsum()).searchsorted(demand[0]))]
            bought = np.minimum(np.maximum(volume - demand + bids, 0), bids)
            sold = np.minimum(np.maximum(volume - supply + offers, 0), offers)
            shares[traders] += bought - sold
            cash[traders] -= (bought - sold) * price
        prices[step] = price
    return prices
