"""The methods as a competent user of PyTorch and hmmlearn would first write them."""

import logging

import numpy as np


def price_symbols(prices, bins, fitted=None):
    """Equal-share bins of the first `fitted` prices, applied to all of them."""
    known = np.sort(prices[:fitted])
    return np.searchsorted(known[np.arange(1, bins) * len(known) // bins], prices, side="right")


def best_hmm(make, series, starts):
    """The likeliest of `starts` fits of `make(seed)`. hmmlearn fails on some starts, which are skipped."""
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    best, best_score = None, -np.inf
    for seed in range(starts):
        try:
            model = make(seed).fit(series[:, None])
            score = model.score(series[:, None])
        except ValueError:
            continue
        if score > best_score:
            best, best_score = model, score
    return best


def categorical_hmm(symbols, states=3, bins=10, starts=10):
    from hmmlearn.hmm import CategoricalHMM

    def make(seed):
        return CategoricalHMM(
            states, n_features=bins, n_iter=500, implementation="scaling", random_state=seed
        )

    return best_hmm(make, symbols, starts)


def gaussian_hmm(returns, states=3, starts=10):
    """Give it returns in percent: hmmlearn's prior on the variance swamps those of plain log returns."""
    from hmmlearn.hmm import GaussianHMM

    def make(seed):
        return GaussianHMM(states, n_iter=500, implementation="scaling", random_state=seed)

    return best_hmm(make, returns, starts)


def train_rnn(symbols, labels, states=3, bins=20, hidden=200, unroll=50, epochs=10, streams=1, seed=0):
    """The paper's network. Returns a function from symbols to (T, K) probabilities."""
    import torch

    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    rnn, head = torch.nn.RNN(bins, hidden), torch.nn.Linear(hidden, states)
    weights = [*rnn.parameters(), *head.parameters()]
    for each in weights:
        torch.nn.init.normal_(each, std=0.01 if each.ndim == 2 else 0)
    optimiser = torch.optim.Adagrad(weights, lr=0.1, eps=1e-8)
    one_hot = torch.eye(bins)
    places = torch.arange(len(symbols) // streams * streams).reshape(streams, -1).T
    inputs, targets = one_hot[torch.as_tensor(symbols)[places]], torch.as_tensor(labels)[places]
    for _ in range(epochs):
        memory = torch.zeros(1, streams, hidden)
        for chunk, wanted in zip(inputs.split(unroll), targets.split(unroll), strict=True):
            outputs, memory = rnn(chunk, memory.detach())
            scores = head(outputs).flatten(0, 1)
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(scores, wanted.flatten(), reduction="sum").backward()
            torch.nn.utils.clip_grad_value_(weights, 5)
            optimiser.step()

    @torch.no_grad()
    def predict(symbols):
        return head(rnn(one_hot[torch.as_tensor(symbols)])[0]).softmax(1).numpy()

    return predict


def train_lstm(prices, labels, states=3, hidden=16, unroll=50, streams=30, epochs=30, seed=0):
    """An LSTM on the standardised return and log level. Returns a function from prices to probabilities."""
    import torch

    def raw(prices):
        levels = np.log(prices)
        return np.column_stack([np.diff(levels, prepend=levels[0]), levels])

    centre, spread = raw(prices).mean(0), raw(prices).std(0)

    def features(prices):
        return torch.as_tensor((raw(prices) - centre) / spread, dtype=torch.float32)

    torch.manual_seed(seed)
    lstm, head = torch.nn.LSTM(2, hidden), torch.nn.Linear(hidden, states)
    optimiser = torch.optim.Adam([*lstm.parameters(), *head.parameters()], lr=0.03)
    places = torch.arange(len(prices) // streams * streams).reshape(streams, -1).T
    inputs, targets = features(prices)[places], torch.as_tensor(labels)[places]
    for _ in range(epochs):
        memory = None
        for chunk, wanted in zip(inputs.split(unroll), targets.split(unroll), strict=True):
            outputs, memory = lstm(chunk, memory)
            memory = tuple(part.detach() for part in memory)
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(head(outputs).flatten(0, 1), wanted.flatten()).backward()
            optimiser.step()

    @torch.no_grad()
    def predict(prices):
        return head(lstm(features(prices)[:, None])[0][:, 0]).softmax(1).numpy()

    return predict
