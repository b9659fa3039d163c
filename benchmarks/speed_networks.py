"""Training and running the networks, beside plain PyTorch loops."""

from functools import partial

import numpy as np

from benchmarks import plain_methods
from benchmarks.case import Case, Units

SEED = 5
TRAIN, BINS, HIDDEN, EPOCHS = 4_500, 20, 200, 10


def market(steps, replicate=0):
    import marketmood as mm

    run = mm.simulate(market={"steps": steps}, sentiment={"stay": [0.97, 1]}, seed=SEED, replicate=replicate)
    return run.prices, run.states


def our_epochs(steps, replicates):
    """Whole fits, with Lightning's set-up, counted per replicate and epoch."""
    import marketmood as mm
    from marketmood.regimes.neural.paper_rnn import PaperRnn

    method, runs = PaperRnn(epochs=EPOCHS), [market(steps, replicate) for replicate in range(replicates)]

    def work():
        method.fit_many(
            [mm.Sample(prices, 3, np.random.default_rng(SEED), states) for prices, states in runs]
        )
        return Units(EPOCHS * replicates)

    return work


def plain_epochs(steps):
    prices, states = market(steps)
    symbols, epochs = plain_methods.price_symbols(prices, BINS), min(EPOCHS, max(1, 2 * TRAIN // steps))

    def work():
        plain_methods.train_rnn(symbols, states, epochs=epochs)
        return Units(epochs)

    return work


def epoch_products(steps):
    """An epoch's three products with the recurrent matrix, at the best rate of the kernel that we use."""
    from marketmood.core.numerics.small_products import matmul

    rows, columns, repeats = 500, 192, 100  # Whole tiles, so no work is wasted.
    shapes = [(1, rows, HIDDEN), (1, HIDDEN, columns), (1, rows, columns)]
    arrays = [np.ones(shape, np.float32) for shape in shapes]

    def work():
        for _ in range(repeats):
            matmul(*arrays)
        return Units(repeats * rows * columns / (3 * steps * HIDDEN))

    return work


def our_lstm(steps):
    import marketmood as mm

    prices, states = market(steps)
    return partial(mm.fit, prices, "lstm", labels=states)


def plain_lstm(steps):
    prices, states = market(steps)
    return lambda: plain_methods.train_lstm(prices, states)(prices)


def our_filter(method, steps):
    import marketmood as mm

    prices, states = market(TRAIN)
    return partial(mm.fit(prices, method, labels=states, epochs=1).filter, np.resize(prices, steps))


def plain_filter(method, steps):
    prices, states = market(TRAIN)
    longer = np.resize(prices, steps)
    if method == "lstm":
        return partial(plain_methods.train_lstm(prices, states, epochs=1), longer)
    predict = plain_methods.train_rnn(plain_methods.price_symbols(prices, BINS), states, epochs=1)
    return lambda: predict(plain_methods.price_symbols(longer, BINS, TRAIN))


def epoch_case(steps, replicates):
    size = f"{steps:,} steps, " + (f"{replicates} replicates" if replicates > 1 else "alone")
    peers = {"nn.RNN, one stream": partial(plain_epochs, steps)}
    ours = partial(our_epochs, steps, replicates)
    return Case("paper_rnn epoch", size, ours, peers, floor=partial(epoch_products, steps))


def lstm_case(steps):
    return Case(
        "lstm fit", f"{steps:,} steps", partial(our_lstm, steps), {"nn.LSTM": partial(plain_lstm, steps)}
    )


def filter_case(method, peer, steps):
    peers = {peer: partial(plain_filter, method, steps)}
    return Case(f"{method} filter", f"{steps:,} steps", partial(our_filter, method, steps), peers)


CASES = [
    *(epoch_case(*size) for size in [(300, 1), (TRAIN, 1), (TRAIN, 8), (30_000, 1)]),
    *(lstm_case(steps) for steps in (300, TRAIN, 30_000)),
    *(filter_case("paper_rnn", "nn.RNN", steps) for steps in (300, 100_000)),
    *(filter_case("lstm", "nn.LSTM", steps) for steps in (300, 1_000_000)),
]
