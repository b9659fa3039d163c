"""The sentiment paper alone, as one plain script: the yardstick for the default run.

`python -m benchmarks.plain_paper REPLICATES` runs its two sweeps and three single runs, and draws nothing.
"""

import sys

import numpy as np

from benchmarks.plain_market import random_states, simulate
from benchmarks.plain_methods import categorical_hmm, price_symbols, train_rnn


def hmm_run(rng: np.random.Generator) -> float:
    states = random_states(1000, (0.95, 0.98), rng)
    symbols = price_symbols(simulate(states, 1000, rng), 10)
    return float(np.mean(categorical_hmm(symbols).predict(symbols.reshape(-1, 1)) == states))


def rnn_run(rng: np.random.Generator, unroll: int) -> float:
    states = random_states(5000, (0.97, 1), rng)
    symbols = price_symbols(simulate(states, 1000, rng), 20, 4500)
    predict = train_rnn(symbols[:4500], states[:4500], unroll=unroll)
    return float(np.mean(predict(symbols)[4500:].argmax(axis=1) == states[4500:]))


if __name__ == "__main__":
    replicates, generator = int(sys.argv[1]), np.random.default_rng(11)
    print("Section 2:", simulate(np.repeat([1, 0, 2], [3333, 4167, 2500]), 1000, generator).mean())
    print("Single runs:", hmm_run(generator), rnn_run(generator, 100))
    print("Viterbi:", np.mean([hmm_run(generator) for _ in range(replicates)]))
    print("RNN:", np.mean([rnn_run(generator, 50) for _ in range(replicates)]))
