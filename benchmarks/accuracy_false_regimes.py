"""How often `find_regimes` invents regimes, how often it finds real ones, and how often its intervals hold.

python -m benchmarks.accuracy_false_regimes [--runs 40] [--seed 20000] [--parts alarms power intervals]
"""

import argparse
from collections.abc import Iterator

import numpy as np

import marketmood as mm
from benchmarks.no_regimes import CYCLES, NO_REGIMES, noise, priced, two_regimes
from marketmood.core.observations import as_observations
from marketmood.regimes.history.choice import choose
from marketmood.regimes.history.statistics import measure

LENGTHS = (100, 500, 2_000, 10_000)
WALKED = 1_500
# Volatilities, mean durations, degrees of freedom of the noise, rows.
CHAINS = {
    "Two, far apart": ((0.7, 2), (50, 50), 1000, 2000),
    "Two, overlapping": ((1, 1.5), (50, 50), 1000, 2000),
    "Two, one of them brief": ((1, 2), (100, 15), 6, 2000),
    "Four": ((0.6, 1, 1.6, 3), (50, 40, 40, 25), 8, 5000),
}


def alarms(seeds) -> Iterator[list]:
    yield [
        "Runs with regimes",
        *(f"{rows:,} rows" for rows in LENGTHS),
        f"Any row of a history of {WALKED:,}",
    ]
    for name, make in NO_REGIMES.items():
        finals = [
            sum(choose(as_observations(make(rng, rows))).states > 1 for rng in generators(seeds, rows))
            for rows in LENGTHS
        ]
        walks = [mm.find_regimes(make(rng, WALKED), real_moves="all") for rng in generators(seeds, WALKED)]
        yield [name, *finals, sum((each.refits["states"] > 1).any() for each in walks)]


def power(seeds) -> Iterator[list]:
    lengths = 300, 1000, 4000
    yield ["Runs with regimes, with the right number, and their accuracy", *(f"{n:,} rows" for n in lengths)]

    def market(rng, rows):
        run = mm.simulate(market={"steps": rows}, seed=int(rng.integers(2**31)))
        return run.prices, run.states, 3

    def on_top_of(make):
        def with_regimes(rng, rows):
            volatility = two_regimes(rng, rows)
            return make(rng, rows, volatility), volatility > 1, 2

        return with_regimes

    plain = {"Random walk": lambda rng, rows, volatility: priced(volatility * noise(rng, rows))}
    kinds = {"The paper's market": market} | {name: on_top_of(one) for name, one in (plain | CYCLES).items()}
    for name, make in kinds.items():
        cells = []
        for rows in lengths:
            found, accuracies = 0, []
            for prices, truth, states in (make(rng, rows) for rng in generators(seeds, rows)):
                choice = choose(seen := as_observations(prices))
                found += choice.states > 1
                if choice.states == states:
                    accuracies.append((choice.method.decode(choice.fit.parameters, seen) == truth).mean())
            cells.append(f"{found}, {len(accuracies)}, {np.mean(accuracies):.2f}")
        yield [name, *cells]


def intervals(seeds) -> Iterator[list]:
    yield ["Coverage of 95% intervals", "Drift", "Volatility", "Duration"]
    for name, (volatilities, durations, dof, rows) in CHAINS.items():
        truth, covered = np.array([[0.03, *each] for each in zip(volatilities, durations, strict=True)]), []
        for rng in generators([(seed, part) for seed in seeds for part in range(3)], rows):
            path, state, top = [], rng.integers(len(durations)), len(durations) - 1
            while len(path) < rows:
                path += [state] * rng.geometric(1 / durations[state])
                state += 1 if state == 0 else -1 if state == top else rng.choice([-1, 1])
            shocks = rng.standard_t(dof, rows) * np.sqrt(1 - 2 / dof)
            returns = 0.03 + np.take(volatilities, path[:rows]) * shocks
            seen = as_observations(priced(returns))
            method, _, fit, _ = choose(seen, "volatility", top + 1)
            beliefs = (each(fit.parameters, seen) for each in (method.filter, method.smooth))
            ends = measure(fit.parameters["transition"], returns, *beliefs)[:, 1:].reshape(-1, 3, 3)
            covered.append((ends[..., 1] < truth) & (truth < ends[..., 2]))
        yield [name, *(f"{share:.0%}" for share in np.mean(covered, axis=(0, 1)))]


def generators(seeds, rows):
    return (np.random.default_rng([*np.atleast_1d(seed), rows]) for seed in seeds)


def main() -> None:
    parts = {each.__name__: each for each in (alarms, power, intervals)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--seed", type=int, default=20_000)
    parser.add_argument("--parts", nargs="*", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.parts:
        for number, row in enumerate(parts[part](range(arguments.seed, arguments.seed + arguments.runs))):
            print("| " + " | ".join(map(str, row)) + " |", flush=True)
            if not number:
                print("| --- " * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
