import numpy as np
import pytest
import torch

import marketmood as mm
from marketmood.regimes.neural.inference import lstm_probabilities, tanh
from marketmood.regimes.neural.lstm_features import fit_pressure, training_streams


def error_correcting(levels, labels, seed=1000):
    """Prices that close 1.2% of the gap to their state's level at each step, with noise of 0.4%."""
    noise = np.random.default_rng(seed).normal(0, 0.004, len(labels))
    x = np.zeros(len(labels))
    for t in range(1, len(x)):
        x[t] = x[t - 1] + 0.012 * (levels[labels[t]] - x[t - 1]) + noise[t]
    return 100 * np.exp(x)


def test_tanh_is_right_to_single_precision():
    values = np.concatenate([np.linspace(-12, 12, 4001), [1e-20, 1e30]]).astype(np.float32)
    np.testing.assert_allclose([tanh(each) for each in values], np.tanh(values.astype(float)), rtol=5e-7)


def test_inference_matches_pytorch():
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(1000)
        lstm, head, features = torch.nn.LSTM(4, 11), torch.nn.Linear(11, 3), 3 * torch.randn(200, 4)
        wanted = head(lstm(features)[0]).softmax(1)
        gates = torch.vstack([lstm.weight_ih_l0.T, lstm.weight_hh_l0.T, lstm.bias_ih_l0 + lstm.bias_hh_l0])
    got = lstm_probabilities(*(each.detach().numpy() for each in (features, gates, head.weight, head.bias)))
    np.testing.assert_allclose(got, wanted, atol=1e-6)


def test_pressure_recovers_the_pull_and_places_a_missing_state():
    labels = np.arange(4000) // 100 % 2
    pressure = fit_pressure(error_correcting([1, 0, -1], labels), labels, 3)
    assert pressure.pull == pytest.approx(0.012, abs=0.001)
    np.testing.assert_allclose(np.diff(pressure.means), -1.2, atol=0.08)
    np.testing.assert_allclose(pressure.scales, 0.4, atol=0.02)


def test_redrawn_streams_show_every_state_and_real_ones_are_untouched():
    labels = np.arange(500) // 100 % 2
    prices = error_correcting([1, 0, -1], labels)
    pressure = fit_pressure(prices, labels, 3)
    features, path = training_streams(pressure, prices, labels, (500, 8), 6, np.random.default_rng(1000))
    assert set(path[:, :6].ravel()) == {0, 1, 2}
    assert (features[..., 1:].argmax(axis=-1) == path).mean() > 0.85
    real = pressure.features(pressure.of(prices))
    np.testing.assert_array_equal(np.sort(features[:, 7], axis=0), np.sort(real, axis=0))


def test_it_finds_a_state_and_price_levels_that_training_never_met():
    labels = np.concatenate([np.arange(2000) // 100 % 2, np.full(400, 2), np.zeros(100, int)])
    prices = error_correcting([1, 0, -1], labels)
    assert prices[2000:].min() < 0.5 * prices[:2000].min()
    model = mm.fit(prices[:2000], "lstm", labels=labels[:2000])
    assert (model.decode(prices) == labels)[2000:].mean() > 0.95


def test_accuracy_in_section_four():
    scores = []
    for replicate in range(6):
        run = mm.simulate(
            market={"steps": 5000}, sentiment={"stay": [0.97, 1]}, seed=1000, replicate=replicate
        )
        model = mm.fit(run.prices[:4500], "lstm", labels=run.states[:4500])
        scores.append((model.filter(run.prices).argmax(axis=1) == run.states)[4500:].mean())
    assert np.mean(scores) > 0.95
