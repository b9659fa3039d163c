"""How often the tables' 95% intervals hold the true mean, on real scores.

python -m benchmarks.accuracy_intervals [--seed 2024] [--runs 300]

The scores of many runs stand for the population, and each trial draws its replicates from them.
"""

import argparse
from itertools import combinations

import numpy as np
import pandas as pd

import marketmood as mm
from marketmood.core.intervals import mean_interval
from marketmood.regimes.scoring import states
from marketmood.regimes.scoring.reliability import score_confidence
from marketmood.regimes.scoring.summaries import MEAN_SCORES

METHODS = ("switching", "paper_hmm", "gaussian_hmm")
TRIALS = 1000


def scores_of(run, method: str) -> dict[tuple[str, str, str], float]:
    model, found = mm.fit(run.observations, method), {}
    for mode, rows in {
        "causal": model.filter(run.observations),
        "hindsight": model.smooth(run.observations),
    }.items():
        path = rows.argmax(axis=1)
        row = score_confidence(run.states, path, rows)[0]
        row["accuracy"] = states.accuracy(run.states, path)
        row["balanced_accuracy"] = states.balanced_accuracy(run.states, path)
        row["log_loss"] = states.log_loss(run.states, rows)
        row["delay"], row["missed_switches"] = states.switch_delay(run.states, path)
        found |= {(method, mode, score): row[score] for score in MEAN_SCORES if score in row}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2024)
    parser.add_argument("--runs", type=int, default=300)
    arguments = parser.parse_args()
    runs = [mm.simulate(seed=arguments.seed, replicate=i) for i in range(arguments.runs)]
    table = pd.concat([pd.DataFrame([scores_of(run, method) for run in runs]) for method in METHODS], axis=1)
    populations = [(values.dropna().to_numpy(), MEAN_SCORES[key[2]]) for key, values in table.items()]
    for mode in ("causal", "hindsight"):
        for one, other in combinations(METHODS, 2):
            gaps = table[one, mode, "accuracy"] - table[other, mode, "accuracy"]
            populations.append((gaps.to_numpy(), (-1, 1)))

    rng = np.random.default_rng(arguments.seed)
    print(
        f"| Replicates | Mean coverage of {len(populations)} scores | Lowest | Highest |\n"
        + "| --- " * 4
        + "|"
    )
    for replicates in (2, 3, 5, 10, 20, 100):
        shares = []
        for values, bounds in populations:
            ends = np.array(
                [mean_interval(some, bounds) for some in rng.choice(values, (TRIALS, replicates))]
            )
            shares.append(np.mean((ends[:, 1] <= values.mean()) & (values.mean() <= ends[:, 2])))
        print(f"| {replicates} | {np.mean(shares):.1%} | {min(shares):.0%} | {max(shares):.0%} |", flush=True)


if __name__ == "__main__":
    main()
