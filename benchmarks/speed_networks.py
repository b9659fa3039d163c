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


def plain_epochs(steps, streams):
    prices, states = market(steps)
    symbols, epochs = plain_methods.price_symbols(prices, BINS), min(EPOCHS, max(1, 2 * TRAIN // steps))

    def work():
        plain_methods.train_rnn(symbols, states, epochs=epochs, streams=streams)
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


def our_pretrained(call, steps):
    import marketmood as mm

    prices, _ = market(steps)
    if call == "fit":
        return partial(mm.fit, prices, "pretrained")
    return partial(getattr(mm.fit(prices[:TRAIN], "pretrained"), call), prices)


def torch_pretrained(call, steps):
    """The same weights and features through PyTorch, with only the layers that the call needs."""
    import torch

    from marketmood.regimes.neural.pretrained.features import FEATURES, PATCH, features_of, new_summary
    from marketmood.regimes.neural.pretrained.network import Network
    from marketmood.regimes.neural.pretrained.options import Training
    from marketmood.regimes.neural.pretrained.weights import SHIPPED, read_weights

    prices, network, weights = market(steps)[0], Network(Training()), read_weights(SHIPPED)
    network.load_state_dict({name: torch.tensor(weights[name].T) for name in network.state_dict()})
    mode = "causal" if call == "filter" else "hindsight"
    layers, decoder = getattr(network, mode), getattr(network, f"{mode}_decoder")

    @torch.inference_mode()
    def work():
        views = [features_of(np.log(prices), 3, new_summary(), mirrored) for mirrored in (False, True)]
        features = torch.stack([torch.from_numpy(view).view(-1, PATCH, FEATURES) for view in views], 1)
        context = layers(network.shared(network.patch(network.step(features).relu().flatten(2))))
        context = context.roll(1, 0) if call == "filter" else context
        steps = network.detail(features.flatten(0, 1).transpose(0, 1))
        scores = decoder(steps, context.flatten(0, 1))[..., :3]
        return (scores[:, ::2] + scores[:, 1::2].flip(-1)).div(2).softmax(-1)

    return work


def pretrained_case(call, steps):
    peers = {} if call == "fit" else {"PyTorch": partial(torch_pretrained, call, steps)}
    return Case(f"pretrained {call}", f"{steps:,} steps", partial(our_pretrained, call, steps), peers)


def epoch_case(steps, replicates):
    size = f"{steps:,} steps, " + (f"{replicates} replicates" if replicates > 1 else "alone")
    streams = {"one stream": 1, "ten streams": min(10, steps // 50)}  # no shorter than the unroll, as in ours
    peers = {f"nn.RNN, {name}": partial(plain_epochs, steps, count) for name, count in streams.items()}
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
    pretrained_case("fit", 1_000),
    *(pretrained_case(call, steps) for call in ("filter", "smooth") for steps in (1_000, 100_000)),
]
