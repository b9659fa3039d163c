"""How often `switching` says that a series shows no sentiment, on series that have none.

python -m benchmarks.accuracy_verdicts [--seed 1] [--replicates 100]
"""

import argparse

import numpy as np

import marketmood as mm
from benchmarks.markets import MARKETS


def random_walk(steps, seed, replicate):
    return np.exp(np.random.default_rng([seed, replicate]).normal(0.0003, 0.01, steps).cumsum())


SERIES = {
    "A neutral market": lambda *key: mm.simulate(None, 0.0, *key).prices,
    "`lifelike`, always neutral": lambda *key: mm.simulate(MARKETS["lifelike"]["market"], 0.0, *key).prices,
    "A random walk of 250 steps": lambda *key: random_walk(250, *key),
    "A random walk of 1,000 steps": lambda *key: random_walk(1000, *key),
    "A random walk of 5,000 steps": lambda *key: random_walk(5000, *key),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replicates", type=int, default=100)
    arguments = parser.parse_args()
    print("| Series | Shows no sentiment |\n| --- | --- |")
    for name, draw in SERIES.items():
        verdicts = [mm.fit(draw(arguments.seed, i)).diagnostics.verdict for i in range(arguments.replicates)]
        print(f"| {name} | {np.mean(['shows no' in verdict for verdict in verdicts]):.0%} |", flush=True)


if __name__ == "__main__":
    main()
