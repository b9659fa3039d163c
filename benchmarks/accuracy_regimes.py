"""Accuracy on the same series of a simulated market, beside other libraries.

python -m benchmarks.accuracy_regimes [--seed 1] [--replicates 100] [--markets NAME ...] [--only NAME ...]

The comparison favours the peers: each of their fits is relabelled to agree best with the truth, and
jumpmodels gets the best of three penalties on each series. Where volatility changes or prices have errors,
the peers are told so, and get prepared prices. marketmood's labels are scored as they come.
"""

import argparse

import numpy as np
from scipy.optimize import linear_sum_assignment

import marketmood as mm
from benchmarks import regime_peers
from benchmarks.markets import MARKETS

OURS = ["switching", "gaussian_hmm", "paper_hmm"]
PEERS = {
    "dynamax": regime_peers.dynamax_regression,
    "statsmodels": regime_peers.statsmodels_regression,
    "jumpmodels": regime_peers.jump_model,
    "hmmlearn": regime_peers.hmmlearn_gaussian,
}
# Weak sentiment shows only over many steps, which jumpmodels needs a higher penalty to see.
PENALTIES = {"lifelike": (3.0, 10.0, 30.0), "faint": (1.0, 3.0, 10.0), "sparse": (1.0, 3.0, 10.0)}
PREPARATIONS = {"lifelike": {"rescale": True}, "stormy": {"rescale": True}, "noisy": {"smoothing": 6}}


def relabelled_accuracy(path, truth, states):
    agreement = np.zeros((states, states))
    np.add.at(agreement, (path, truth), 1)
    return agreement[linear_sum_assignment(agreement, maximize=True)].sum() / len(truth)


def scores(name, run, market):
    """Hindsight and causal accuracy, from the second price on, since the first has no return."""
    states, truth = len(run.transition), run.states[1:]
    if name in OURS:
        model = mm.fit(run.prices, name, states)
        paths = model.decode(run.prices), model.filter(run.prices).argmax(axis=1)
        return tuple((path[1:] == truth).mean() for path in paths)
    prices = regime_peers.prepared(run.prices, **PREPARATIONS.get(market, {}))
    settings = [(each,) for each in PENALTIES.get(market, (0.3, 1.0, 3.0))] if name == "jumpmodels" else [()]
    fits = [PEERS[name](prices, states, *setting) for setting in settings]
    return max(
        tuple(relabelled_accuracy(call(prices), truth, states) if call else np.nan for call in peer)
        for peer in fits
    )


def mean_with_interval(values):
    if np.isnan(values).all():
        return "none"
    return f"{values.mean():.3f} ± {1.96 * values.std(ddof=1) / len(values) ** 0.5:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--only", nargs="+", choices=[*OURS, *PEERS], default=[*OURS, *PEERS])
    parser.add_argument("--markets", nargs="+", choices=MARKETS, default=["section 3"])
    arguments = parser.parse_args()
    if arguments.replicates < 2:
        parser.error("--replicates should be 2 or more")
    for market in arguments.markets:
        runs = [
            mm.simulate(**MARKETS[market], seed=arguments.seed, replicate=i)
            for i in range(arguments.replicates)
        ]
        print(f"\n{market}\n")
        print_table(market, runs, arguments.only)


def print_table(market, runs, names):
    print("| Method | Labels | Hindsight (95% interval) | Worst run | Causal | Failed fits |")
    print("| --- " * 6 + "|")
    for name in names:
        results = []
        for run in runs:
            try:
                results.append(scores(name, run, market))
            except (np.linalg.LinAlgError, RuntimeError):  # statsmodels gives up on some series.
                continue
        hindsight, causal = np.array(results or [(np.nan, np.nan)]).T
        cells = [name, "its own" if name in OURS else "best for the truth", mean_with_interval(hindsight)]
        cells += [f"{hindsight.min():.3f}", mean_with_interval(causal), str(len(runs) - len(results))]
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
