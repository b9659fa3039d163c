"""The facts of `lifelike_book`, and the order of a flock: `python -m benchmarks.accuracy_market`."""

import argparse
from typing import Any

import numpy as np
import pandas as pd

import marketmood as mm
from marketmood.core.arrays import percent_returns
from marketmood.core.seeds import stream
from marketmood.market.flock import mean_headings
from marketmood.market.mood_options import Flocking
from marketmood.returns.nine_moments import inside
from marketmood.returns.stylised_facts import NINE_MOMENTS, stylised_facts

# Franke and Westerhoff's 95% intervals for the S&P 500, in the order of the moments.
INTERVALS = np.array(
    [
        [-0.042, 0.269, 0.672, 0.106, 0.142, 0.118, 0.095, 0.074, 0.041],
        [0.027, 0.334, 0.754, 0.280, 0.231, 0.200, 0.162, 0.148, 0.105],
    ]
).T


def variants() -> dict[str, dict[str, Any]]:
    """The preset's market, and the same with one thing taken out."""
    market = mm.preset("lifelike_book")["market"]
    traders, *others = market["groups"]
    changes = {
        "preset": {},
        "one volatility": {"volatility": 0.021},
        "no fear": {"groups": [traders | {"fear": 0}, *others]},
        "no margin": {"groups": [traders | {"margin": 0}, *others]},
    }
    for gone in others:
        changes[f"no {gone['kind']}s"] = {"groups": [traders, *(one for one in others if one is not gone)]}
    return {name: market | change for name, change in changes.items()}


def facts_of(market: dict[str, Any], seed: int, replicates: int) -> pd.DataFrame:
    given = mm.preset("lifelike_book") | {"market": market}
    runs = (mm.simulate(**given, seed=seed, replicate=one) for one in range(replicates))
    return pd.DataFrame(stylised_facts(percent_returns(run.prices), run.volume[1:]) for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=5000)
    parser.add_argument("--replicates", type=int, default=100)
    asked = parser.parse_args()
    medians = {}
    for name, market in variants().items():
        facts = facts_of(market, asked.seed, asked.replicates)
        covered = inside(facts[list(NINE_MOMENTS)].to_numpy(), INTERVALS).all(axis=1)
        medians[name] = facts.assign(all_nine_inside=covered.mean()).median()
    print(pd.DataFrame(medians).round(3).to_string(), end="\n\n")

    def order(agents: int, noise: float) -> float:
        flock = Flocking(agents=agents, noise=noise)
        return np.hypot(*mean_headings(flock, 2000, stream(asked.seed)).T).mean()

    noises = (0.5, 2, 3, 3.5, 4, 5)
    orders = {noise: {agents: order(agents, noise) for agents in (100, 1000)} for noise in noises}
    print("The flock's order, by agents and noise", pd.DataFrame(orders).round(2), sep="\n")


if __name__ == "__main__":
    main()
