"""Accuracy and calibration of `pretrained` on simulated markets, and how often it calls a series unfamiliar.

python -m benchmarks.accuracy_pretrained [--seed 1] [--replicates 100] [--weights FILE]
"""

import argparse
from functools import partial

import numpy as np
from arch.data import nasdaq, sp500

import marketmood as mm
from marketmood.core.observations import Observations
from marketmood.regimes.scoring.states import log_loss

MARKETS = {
    "The paper's section 3": {},
    "`lifelike`": mm.preset("lifelike"),
    "Stormy: volatility of 0.015, 0.03 or 0.07, with stays of 0.99": {
        "market": {"volatility": {"levels": [0.015, 0.03, 0.07], "stay": 0.99}}
    },
    "Noisy: errors of sd 0.02 in the log price": {"observe": {"noise": 0.02}},
    "Faint: strength 0.1": {"sentiment": {"strength": 0.1}},
    "Sparse: 50 agents": {"market": {"agents": 50}},
    "Stays of 0.6 to 0.8": {"sentiment": {"stay": [0.6, 0.8]}},
    "Levels ±1": {"sentiment": {"levels": [1, -1]}},
    "Levels 1.5, 0.7, −1": {"sentiment": {"levels": [1.5, 0.7, -1]}},
    "Levels ±0.5, ±1.5": {"sentiment": {"levels": [1.5, 0.5, -0.5, -1.5]}},
    "Levels 0, ±1, ±2": {"sentiment": {"levels": [2, 1, 0, -1, -2]}},
    "A start price of 60": {"market": {"start_price": 60}},
    "100 steps": {"market": {"steps": 100}},
    "20,000 steps, 30 runs": {"market": {"steps": 20_000}},
    "An order book, which the prior lacks, 30 runs": {"market": {"mechanism": "book"}},
}


def scores(run, fit):
    seen = Observations(run.prices)
    model = fit(seen, states=len(run.levels))
    hindsight, causal = model.smooth(seen), model.filter(seen)
    return [
        (hindsight.argmax(axis=1) == run.states).mean(),
        hindsight.max(axis=1).mean(),
        log_loss(run.states, hindsight),
        (causal.argmax(axis=1) == run.states).mean(),
        causal.max(axis=1).mean(),
        bool(model.diagnostics.verdict),
    ]


def strangers(seed, count):
    """By kind, log prices that the simulator did not make."""
    rng = np.random.default_rng(seed)
    indices = [np.log(index.load()["Adj Close"].to_numpy()) for index in (sp500, nasdaq)]
    paper = np.log([mm.simulate(seed=seed, replicate=number).prices for number in range(count)])
    return {
        "The S&P 500 and NASDAQ, 1999 to 2018": indices,
        **{
            f"{days:,} days of either": [
                x[i : i + days] for x in indices for i in range(0, len(x) - days, 250)
            ]
            for days in (2500, 1000)
        },
        **{
            f"A random walk with a drift of {drift} sd, {steps:,} steps": (
                0.01 * rng.normal(drift, 1, (count, steps)).cumsum(axis=1)
            )
            for drift, steps in [(0.2, 5000), (0.2, 1000), (0, 1000)]
        },
        "Section 3 with returns 100 times smaller": paper / 100,
        "Section 3 with returns 30 times larger": paper * 30,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--weights")
    given = parser.parse_args()
    fit = partial(mm.fit, method="pretrained", weights=given.weights)
    print("| Market | Hindsight | Its confidence | Its log loss | Causal | Its confidence | Verdicts |")
    print("| --- " * 7 + "|")
    for name, scenario in MARKETS.items():
        count = 30 if name.endswith("30 runs") else given.replicates
        runs = (mm.simulate(**scenario, seed=given.seed, replicate=i) for i in range(count))
        *means, verdicts = np.mean([scores(run, fit) for run in runs], axis=0)
        print(f"| {name} | {' | '.join(f'{mean:.3f}' for mean in means)} | {verdicts:.0%} |", flush=True)
    print("\n| Series | Tried | Verdicts |\n| --- | --- | --- |")
    for name, series in strangers(given.seed, given.replicates).items():
        verdicts = [bool(fit(Observations(np.exp(one))).diagnostics.verdict) for one in series]
        print(f"| {name} | {len(verdicts)} | {np.mean(verdicts):.0%} |", flush=True)


if __name__ == "__main__":
    main()
