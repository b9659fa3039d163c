import numpy as np
import pytest
import torch

import marketmood as mm
from marketmood.core.seeds import stream
from marketmood.regimes.neural import rnn_training
from marketmood.regimes.neural.paper_rnn import PaperRnn
from marketmood.regimes.neural.rnn_gradients import Backend, Unrolled, Weights
from marketmood.regimes.neural.rnn_training import backend_for, stream_places
from marketmood.regimes.price_bins import binned

BINS, HIDDEN, STATES, STREAMS = 5, 37, 3, 11
SHAPES = [(BINS, HIDDEN), (HIDDEN, HIDDEN), (STATES, HIDDEN), (1, HIDDEN), (STATES, 1)]
DEVICE_BACKEND = backend_for(torch.device("cuda"))


def appendix_b(W, V, U, b, e, symbols, labels, start):
    """Equations (27) to (41) for one stream, as printed: the loss, the gradients and the last memory."""
    x, m, P = np.eye(W.shape[1])[symbols], {-1: start}, {}
    for t in range(len(x)):
        m[t] = np.tanh(W @ x[t] + V @ m[t - 1] + b)  # (27)
        y = U @ m[t] + e  # (28)
        P[t] = np.exp(y) / np.exp(y).sum()  # (30)
    loss = -sum(np.log(P[t][r]) for t, r in enumerate(labels))  # (31)
    dW, dV, dU, db, de = (np.zeros_like(each) for each in (W, V, U, b, e))
    dm_next = np.zeros_like(b)
    for t in reversed(range(len(x))):
        dy = P[t] - np.eye(len(e))[labels[t]]  # (32)
        dU += np.outer(dy, m[t])  # (33)
        de += dy  # (34)
        dm = U.T @ dy + dm_next  # (35)
        dm_hat = dm * (1 - m[t] ** 2)  # (38)
        dm_next = dm_hat @ V  # (36)
        dW += np.outer(dm_hat, x[t])  # (39)
        dV += np.outer(dm_hat, m[t - 1])  # (40)
        db += dm_hat  # (41)
    return loss, (dW, dV, dU, db, de), m[len(x) - 1]


def as_printed(W, V, U, b, e):
    return [np.array(each, float) for each in (W.T, V.T, U, b[0], e[:, 0])]


def problem(backend):
    """Two networks, and the work space for chunks of up to 7 steps."""
    rng = np.random.default_rng(1000)
    weights = Weights(*(0.2 * rng.standard_normal((2, *shape), np.float32) for shape in SHAPES))
    gradients = Weights(*map(np.zeros_like, weights))
    shared = [Weights(*map(backend.xp.asarray, each)) for each in (weights, gradients)]
    series = [rng.integers(size, size=(2, 11, STREAMS)) for size in (BINS, STATES)]
    return weights, gradients, Unrolled(backend, *shared, 7, STREAMS), *series


@pytest.mark.parametrize("backend", [backend_for(torch.device("cpu")), DEVICE_BACKEND], ids=["cpu", "device"])
def test_gradients_are_appendix_bs_with_the_memory_carried_into_a_shorter_chunk(backend: Backend):
    weights, gradients, unrolled, symbols, labels = problem(backend)
    memory = np.zeros((2, STREAMS, HIDDEN))
    for chunk in (slice(0, 7), slice(7, 11)):
        loss = unrolled.backpropagate(*(backend.xp.asarray(each[:, chunk]) for each in (symbols, labels)))
        for n in range(2):
            printed = as_printed(*(each[n] for each in weights))
            streams = [
                appendix_b(*printed, symbols[n, chunk, s], labels[n, chunk, s], memory[n, s])
                for s in range(STREAMS)
            ]
            losses, wanted, memory[n] = zip(*streams, strict=True)
            assert float(loss[n]) == pytest.approx(np.mean(losses), rel=1e-5)
            for got, *each in zip(as_printed(*(each[n] for each in gradients)), *wanted, strict=True):
                np.testing.assert_allclose(got, np.mean(each, axis=0), atol=1e-5)


def test_gradients_are_autograds():
    weights, gradients, unrolled, symbols, labels = problem(backend_for(torch.device("cpu")))
    unrolled.backpropagate(symbols[:, :7], labels[:, :7])
    W, V, U, b, e = leaves = [
        torch.tensor(each[1], dtype=torch.float64, requires_grad=True) for each in weights
    ]
    memory, loss = torch.zeros(STREAMS, HIDDEN, dtype=torch.float64), 0
    for t in range(7):
        memory = torch.tanh(W[symbols[1, t]] + memory @ V + b)
        loss += torch.nn.functional.cross_entropy(memory @ U.T + e.T, torch.as_tensor(labels[1, t]))
    for got, wanted in zip(gradients, torch.autograd.grad(loss, leaves), strict=True):
        np.testing.assert_allclose(got[1], wanted, atol=1e-5)


def sample(replicate, steps=530):
    run = mm.simulate(market={"steps": steps, "agents": 200}, seed=1000, replicate=replicate)
    return mm.Sample(run.prices, 3, stream(1000, replicate), run.states)


@pytest.mark.parametrize("on_device", [False, True])
def test_training_follows_equations_42_and_43_with_clipping(on_device, monkeypatch):
    if on_device:
        monkeypatch.setattr(rnn_training, "backend_for", lambda device: DEVICE_BACKEND)
    method = PaperRnn(hidden=6, bins=4, unroll=25, streams=1, epochs=2, clip=0.5, weight_scale=0.1)
    data = sample(0, 60)
    got = method.fit(data).parameters

    rng = stream(1000, 0)
    first = [0.1 * rng.standard_normal(shape, np.float32) for shape in [(4, 6), (6, 6), (3, 6)]]
    weights = as_printed(*first, np.zeros((1, 6)), np.zeros((3, 1)))
    squares, symbols = [np.zeros_like(each) for each in weights], binned(data.prices, got["edges"])
    for _ in range(2):
        memory = np.zeros(6)
        for chunk in (slice(0, 25), slice(25, 50), slice(50, 60)):
            _, gradients, memory = appendix_b(*weights, symbols[chunk], data.labels[chunk], memory)
            for weight, square, gradient in zip(weights, squares, gradients, strict=True):
                square += gradient.clip(-0.5, 0.5) ** 2
                weight -= 0.1 * gradient.clip(-0.5, 0.5) / (np.sqrt(square) + 1e-8)
    for ours, wanted in zip(as_printed(*(got[name] for name in "WVUbe")), weights, strict=True):
        np.testing.assert_allclose(ours, wanted, atol=1e-4)


@pytest.mark.parametrize(
    "options", [{}, {"hidden": 13, "streams": 3, "bins": 7}, {"hidden": 45, "streams": 1}]
)
def test_a_replicate_is_bit_identical_alone_and_in_any_stack(options):
    method = PaperRnn(epochs=2, **options)
    alone = [method.fit(sample(replicate)) for replicate in range(5)]
    for order in ([0, 1, 2, 3, 4], [3, 1], [4, 2, 0]):
        for replicate, stacked in zip(order, method.fit_many([sample(each) for each in order]), strict=True):
            assert stacked.converged == alone[replicate].converged
            for name, value in alone[replicate].parameters.items():
                assert stacked.parameters[name].tobytes() == value.tobytes()


def test_filter_runs_equations_27_to_30():
    rng = np.random.default_rng(1000)
    weights = Weights(*(0.12 * rng.standard_normal(shape, np.float32) for shape in SHAPES))
    prices, edges = rng.uniform(1, 6, 300), np.arange(2.0, 6)
    W, V, U, b, e = as_printed(*weights)
    memory, wanted = np.zeros(HIDDEN), []
    for price in prices:
        memory = np.tanh(W[:, int(price) - 1] + V @ memory + b)
        odds = np.exp(U @ memory + e)
        wanted.append(odds / odds.sum())
    got = PaperRnn().filter({"edges": edges, **weights._asdict()}, prices)
    np.testing.assert_allclose(got, wanted, atol=1e-5)


@pytest.mark.parametrize("steps", [20, 99, 101, 4500, 4507])
def test_streams_cover_the_series_in_order(steps):
    places = stream_places(steps, PaperRnn())
    assert set(places.ravel()) == set(range(steps))
    assert (np.diff(places, axis=0) == 1).all()
    assert places.size < steps + places.shape[1]


def test_it_learns_labels_that_need_memory():
    prices = np.random.default_rng(1000).uniform(1, 2, 3000)
    labels = np.roll(prices > np.median(prices[:2500]), 2).astype(int)
    model = mm.fit(prices[:2500], "paper_rnn", 2, labels=labels[:2500], hidden=32, bins=2, unroll=10)
    assert (model.decode(prices) == labels)[2500:].mean() > 0.98
    assert model.diagnostics.converged
