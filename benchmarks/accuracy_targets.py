"""Accuracy of `switching` beside `oracle` on simulated markets, with the target for each setting.

python -m benchmarks.accuracy_targets [--seed 1] [--replicates 100] [--only NAME ...]
"""

import argparse
from typing import NamedTuple

import numpy as np

import marketmood as mm

STAY = [0.95, 0.98]
NEAR_ORACLE = "within 0.02 of oracle"


class Setting(NamedTuple):
    target: str
    market: dict
    sentiment: dict
    train: float = 1.0  # below 1, only the rest is scored
    share: float = 1.0  # of the replicates, for settings that are slow to simulate


SETTINGS = {
    "section3": Setting("hindsight 0.98, worst 0.93, causal 0.95, matrix 0.007", {}, {"stay": STAY}),
    "section4": Setting("causal 0.96 on the last 10%", {"steps": 5000}, {"stay": [0.97, 1]}, train=0.9),
    "short-lived": Setting("hindsight 0.88", {}, {"stay": [0.6, 0.8]}),
    "weak": Setting("hindsight 0.83", {}, {"stay": STAY, "levels": [0.3, 0, -0.3]}),
    "thin": Setting("hindsight 0.79", {"agents": 100}, {"stay": STAY}),
    "uneven": Setting(NEAR_ORACLE, {}, {"stay": STAY, "levels": [1.5, 0.7, -1]}),
    "two-states": Setting(NEAR_ORACLE, {}, {"stay": STAY, "levels": [1, -1]}),
    "four-states": Setting(NEAR_ORACLE, {}, {"stay": STAY, "levels": [1.5, 0.5, -0.5, -1.5]}),
    "four-uneven": Setting(NEAR_ORACLE, {}, {"stay": STAY, "levels": [2, 1.2, 0, -1.6]}),
    "long": Setting(NEAR_ORACLE, {"steps": 50_000}, {"stay": STAY}, share=0.1),
}


def score(run, method: str, train: float) -> tuple[float, float, float, bool]:
    """Hindsight accuracy, causal accuracy, mean absolute error of the matrix, and convergence."""
    end = int(train * len(run.prices))
    scored = slice(end if train < 1 else 0, None)
    truth = {"labels": run.states[:end], "transition": run.transition} if method == "oracle" else {}
    model = mm.fit(run.prices[:end], method, len(run.levels), **truth)
    hindsight = (model.decode(run.prices) == run.states)[scored].mean()
    causal = (model.filter(run.prices).argmax(axis=1) == run.states)[scored].mean()
    return hindsight, causal, np.abs(model.transition - run.transition).mean(), model.diagnostics.converged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--only", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    arguments = parser.parse_args()
    print("| Setting | Runs | Hindsight | Worst | Causal | Matrix error | Converged ", end="")
    print("| Oracle hindsight | Oracle causal | Target |\n" + "| --- " * 10 + "|")
    for name in arguments.only:
        setting = SETTINGS[name]
        count = max(1, round(setting.share * arguments.replicates))
        runs = (mm.simulate(setting.market, setting.sentiment, arguments.seed, i) for i in range(count))
        scores = np.array(
            [[score(run, each, setting.train) for each in ("switching", "oracle")] for run in runs]
        )
        ours, oracle = scores.mean(axis=0)
        print(
            f"| {name} | {count} | {ours[0]:.3f} | {scores[:, 0, 0].min():.3f} | {ours[1]:.3f} "
            f"| {ours[2]:.4f} | {ours[3]:.0%} | {oracle[0]:.3f} | {oracle[1]:.3f} | {setting.target} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
