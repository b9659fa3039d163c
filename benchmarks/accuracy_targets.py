"""Accuracy, confidence and verdicts of `switching` on simulated markets, beside `oracle`.

python -m benchmarks.accuracy_targets [--seed 1] [--replicates 100] [--signals NAME ...] [--only NAME ...]
"""

import argparse

import numpy as np

import marketmood as mm
from benchmarks.markets import MARKETS

TRAIN = {"section 4": 0.9}  # only the rest is scored
SHARE = {"long": 0.1}  # of the replicates, for markets that are slow to simulate
OPTIONS = {
    "volatility": {"form": "volatility"},
    "participation": {"form": "participation", "signals": ["volume"]},
}
COLUMNS = ["Hindsight", "Confidence", "Log loss", "Causal", "Matrix error", "Verdicts"]


def scores(run, method, train, options):
    """One for each of COLUMNS."""
    seen, end = run.observations, int(train * len(run.prices))
    truth = {"labels": run.states[:end], "transition": run.transition, "volatility": run.pooled_volatility}
    model = mm.fit(seen[:end], method, len(run.levels), **(truth if method == "oracle" else {}), **options)
    scored = slice(end if train < 1 else 0, None)
    smoothed, filtered, states = model.smooth(seen)[scored], model.filter(seen)[scored], run.states[scored]
    return (
        (smoothed.argmax(axis=1) == states).mean(),
        smoothed.max(axis=1).mean(),
        -np.log(smoothed[np.arange(len(states)), states].clip(1e-12)).mean(),
        (filtered.argmax(axis=1) == states).mean(),
        np.abs(model.transition - run.transition).mean(),
        bool(model.diagnostics.verdict),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--signals", nargs="+", default=[])
    parser.add_argument("--only", nargs="+", choices=MARKETS, default=list(MARKETS))
    arguments = parser.parse_args()
    print(" | ".join(["| Market", "Runs", *COLUMNS, "Worst run", "Oracle |"]) + "\n" + "| --- " * 10 + "|")
    for name in arguments.only:
        count = max(1, round(SHARE.get(name, 1) * arguments.replicates))
        runs = (mm.simulate(**MARKETS[name], seed=arguments.seed, replicate=i) for i in range(count))
        given = TRAIN.get(name, 1), {"signals": arguments.signals} | OPTIONS.get(name, {})
        found = np.array([[scores(run, each, *given) for each in ("switching", "oracle")] for run in runs])
        ours, oracle = found.mean(axis=0)
        cells = [name, str(count), *(f"{each:.3f}" for each in ours[:4]), f"{ours[4]:.4f}", f"{ours[5]:.0%}"]
        print(
            "| " + " | ".join([*cells, f"{found[:, 0, 0].min():.3f}", f"{oracle[0]:.3f}"]) + " |", flush=True
        )


if __name__ == "__main__":
    main()
