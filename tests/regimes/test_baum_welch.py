from functools import cache

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM, GaussianHMM

import marketmood as mm
from benchmarks import plain_methods
from marketmood.core.arrays import percent_returns
from marketmood.regimes.hmm import baum_welch
from marketmood.regimes.price_bins import bin_edges, binned

TRANSITION = np.array([[0.95, 0.04, 0.01], [0.05, 0.9, 0.05], [0.005, 0.025, 0.97]])
both_models = pytest.mark.parametrize("name", ["paper_hmm", "gaussian_hmm"])


@cache
def market(replicate=0):
    return mm.simulate(
        market={"steps": 600}, sentiment={"stay": [0.95, 0.98]}, seed=1000, replicate=replicate
    )


@cache
def chain(steps):
    path, bounds = np.zeros(steps, int), TRANSITION.cumsum(axis=1)
    for t, draw in enumerate(np.random.default_rng(1000).random(steps - 1)):
        path[t + 1] = np.searchsorted(bounds[path[t]], draw)
    return path


def as_hmmlearn(model, prices):
    """The same model in hmmlearn, and the series as that reads it."""
    parameters = model.parameters
    if model.name == "paper_hmm":
        twin, series = CategoricalHMM(3), binned(prices, parameters["edges"])
        twin.emissionprob_ = parameters["emission"]
        twin.startprob_ = np.full(3, 1 / 3)
    else:
        twin, series = GaussianHMM(3), percent_returns(prices)
        twin.means_, twin.covars_ = parameters["means"][:, None], parameters["variances"][:, None]
        twin.startprob_ = model.transition.mean(axis=0)
    twin.transmat_ = model.transition
    return twin, series[:, None]


@both_models
def test_inference_matches_hmmlearn(name):
    prices = market().prices
    model = mm.fit(prices, name)
    twin, series = as_hmmlearn(model, prices)
    np.testing.assert_allclose(model.smooth(prices)[-len(series) :], twin.predict_proba(series), atol=1e-8)
    np.testing.assert_array_equal(model.decode(prices)[-len(series) :], twin.predict(series))
    np.testing.assert_allclose(model.filter(prices)[-101], twin.predict_proba(series[:-100])[-1], atol=1e-8)


@both_models
@pytest.mark.parametrize("replicate", range(3))
def test_the_likelihood_is_at_least_that_of_ten_plain_starts(name, replicate):
    prices = market(replicate).prices
    model = mm.fit(prices, name)
    twin, series = as_hmmlearn(model, prices)
    scores = []
    for twin.startprob_ in np.eye(3):
        scores.append(twin.score(series))
    plain = plain_methods.categorical_hmm if name == "paper_hmm" else plain_methods.gaussian_hmm
    assert max(scores) > plain(series[:, 0]).score(series) - 0.05
    assert model.parameters["log_likelihood"] == pytest.approx(max(scores), abs=0.05)


@both_models
def test_a_long_true_hmm_is_recovered_with_the_bullish_state_first(name):
    path = chain(baum_welch.STRETCHES * baum_welch.STRETCH + 5_000)
    values = np.array([3.0, 0.0, -3.0])[path] + np.random.default_rng(1001).normal(size=len(path))
    prices = 100 + values if name == "paper_hmm" else np.exp(np.cumsum(values) / 1000)
    model = mm.fit(prices, name, starts=8)
    assert model.diagnostics.converged
    np.testing.assert_allclose(model.transition, TRANSITION, atol=0.012)
    assert (model.decode(prices) == path).mean() > 0.97


@both_models
def test_reaching_the_limit_is_not_convergence(name):
    stopped = mm.fit(market().prices, name, screening=0, iterations=3).diagnostics
    assert (stopped.converged, stopped.iterations) == (False, 3)
    finished = mm.fit(market().prices, name, screening=0).diagnostics
    assert finished.converged
    assert finished.iterations > 3


def test_labels_as_fitted_are_arbitrary_and_the_ordered_model_is_not():
    models = [mm.fit(market().prices, "paper_hmm", seed=seed) for seed in range(1000, 1030)]
    assert len({tuple(model.parameters["as_fitted"]) for model in models}) == 6
    for model in models:
        np.testing.assert_allclose(model.transition, models[0].transition, atol=1e-9)


def test_bins_hold_equal_shares_and_take_prices_beyond_their_range():
    prices = np.random.default_rng(1000).lognormal(size=1000)
    edges = bin_edges(prices, 10)
    assert np.bincount(binned(prices, edges)).tolist() == [100] * 10
    assert binned(np.array([1e-9, 1e9]), edges).tolist() == [0, 9]
