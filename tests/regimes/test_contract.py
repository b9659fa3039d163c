"""What every method in the catalog promises."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from marketmood.core.seeds import stream
from marketmood.core.targets import load_target
from marketmood.regimes.catalog import METHODS
from marketmood.regimes.model import sample_for

QUICK = {"paper_rnn": {"hidden": 32, "epochs": 4, "unroll": 25}, "lstm": {"epochs": 6}}
UNSUPERVISED = [name for name, listing in METHODS.items() if listing.role == "unsupervised"]
every_method = pytest.mark.parametrize("name", METHODS)


@cache
def market(states=3):
    sentiment = {"levels": np.linspace(1, -1, states).tolist(), "stay": [0.96, 0.98]}
    return mm.simulate(market={"steps": 800}, sentiment=sentiment, seed=1000)


def fit(name, prices=None, labels=None, states=3, **options):
    run = market(states)
    prices = run.prices if prices is None else prices
    labels = run.states[: len(prices)] if labels is None else labels
    return mm.fit(
        prices, name, states, labels=labels, transition=run.transition, **QUICK.get(name, {}), **options
    )


fitted = cache(fit)


def assert_well_formed(model, prices, states):
    for probabilities in (model.filter(prices), model.smooth(prices)):
        assert probabilities.shape == (len(prices), states)
        assert probabilities.min() >= 0
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-9)
    path = model.decode(prices)
    assert path.shape == (len(prices),)
    assert set(path) <= set(range(states))
    assert not any(np.isnan(value).any() for value in model.parameters.values())


def assert_same_parameters(one, other):
    assert list(one) == list(other)
    for key in one:
        np.testing.assert_array_equal(one[key], other[key], err_msg=key)


@every_method
def test_the_catalog_describes_the_class(name):
    listing = METHODS[name]
    method = load_target(listing.target)
    assert issubclass(method, mm.Method)
    assert method.role == listing.role
    assert method().model_dump() == listing.options().model_dump()
    assert all(field.description for field in method.model_fields.values())


@every_method
@pytest.mark.parametrize("states", [2, 3, 4])
def test_outputs_are_probabilities_and_paths(name, states):
    assert_well_formed(fitted(name, states=states), market(states).prices, states)


@every_method
def test_one_state_is_always_certain(name):
    prices = market().prices[:200]
    model = mm.fit(prices, name, 1, labels=np.zeros(200), transition=[[1]], **QUICK.get(name, {}))
    assert_well_formed(model, prices, 1)


@every_method
def test_diagnostics_describe_the_fit(name):
    model = fitted(name)
    diagnostics = model.diagnostics
    assert diagnostics.hit_limit is (not diagnostics.converged)
    assert diagnostics.converged or diagnostics.iterations > 0
    assert set(diagnostics.empty_states) == {0, 1, 2} - set(model.decode(market().prices))


@every_method
def test_a_fit_repeats_exactly(name):
    assert_same_parameters(fit(name).parameters, fitted(name).parameters)


@every_method
def test_fitting_many_equals_fitting_each(name):
    method, run = fitted(name).method, market()

    def samples():
        parts = [slice(0, 300), slice(300, 600), slice(600, 800)]
        return [
            sample_for(method, run.prices[p], 3, stream(1000, p.start), run.states[p], run.transition)
            for p in parts
        ]

    for together, sample in zip(method.fit_many(samples()), samples(), strict=True):
        assert_same_parameters(together.parameters, method.fit(sample).parameters)


@pytest.mark.parametrize("name", UNSUPERVISED)
def test_labels_do_not_depend_on_the_seed(name):
    prices = market().prices
    for seed in (1001, 1002):
        np.testing.assert_array_equal(fit(name, seed=seed).decode(prices), fitted(name).decode(prices))


@every_method
@pytest.mark.parametrize("unit", [1e-6, 137.0])
def test_labels_do_not_depend_on_the_price_unit(name, unit):
    prices = market().prices
    np.testing.assert_array_equal(fit(name, prices * unit).decode(prices * unit), fitted(name).decode(prices))


@every_method
def test_appending_prices_never_changes_earlier_rows(name):
    model, prices = fitted(name), market().prices
    whole = model.filter(np.concatenate([prices, prices[::-1] * 50]))
    for end in (1, 2, 17, 333, 800):
        np.testing.assert_array_equal(model.filter(prices[:end]), whole[:end])


@every_method
@pytest.mark.parametrize(("place", "factor"), [(400, 100.0), (0, 0.001)])
def test_one_bad_tick_does_not_ruin_a_fit(name, place, factor):
    run = market()
    prices = run.prices.copy()
    prices[place] *= factor
    model = fit(name, prices)
    assert_well_formed(model, prices, 3)
    clean = (fitted(name).decode(run.prices) == run.states).mean()
    # The paper's training is chaotic: any change of input moves its score by several points.
    margin = 0.15 if name == "paper_rnn" else 0.03
    assert (model.decode(prices) == run.states).mean() > clean - margin


@every_method
@pytest.mark.parametrize("kind", ["shortest", "short", "stale", "steady growth", "one move"])
def test_awkward_series_give_no_nan_and_no_noise(name, kind, capfd, caplog, recwarn):
    prices = {
        "shortest": market().prices[:20],
        "short": market().prices[:60],
        "stale": np.repeat(market().prices[:300:30], 30),
        "steady growth": 1.01 ** np.arange(100),
        "one move": np.repeat([100.0, 50.0], 50),
    }[kind]
    model = fit(name, prices)
    assert_well_formed(model, prices, 3)
    assert_well_formed(model, np.array([1e-300, 1e300, prices[0]]), 3)
    assert capfd.readouterr() == ("", "")
    assert not caplog.records
    assert not [warning for warning in recwarn if warning.category is RuntimeWarning]


@every_method
@pytest.mark.parametrize("present", [(0, 2), (1,)])
def test_labels_may_lack_a_state(name, present):
    run = market()
    model = fit(name, labels=np.where(np.isin(run.states, present), run.states, present[0]))
    assert_well_formed(model, run.prices, 3)


@every_method
def test_a_series_keeps_its_index(name):
    model, prices = fitted(name), market().prices
    series = pd.Series(prices, pd.date_range("2020-01-01", periods=len(prices)))
    for call in (model.filter, model.smooth, model.decode):
        assert call(series).index.equals(series.index)
        np.testing.assert_array_equal(call(series).to_numpy(), call(prices))


@every_method
def test_a_saved_model_answers_exactly_as_before(name, tmp_path):
    model, prices = fitted(name), market().prices
    model.save(tmp_path / "model.zip")
    loaded = mm.load(tmp_path / "model.zip")
    assert (loaded.method, loaded.diagnostics) == (model.method, model.diagnostics)
    for call in ("filter", "smooth", "decode"):
        np.testing.assert_array_equal(getattr(loaded, call)(prices), getattr(model, call)(prices))


@every_method
def test_a_method_sees_only_what_its_role_allows(name):
    run, role = market(), METHODS[name].role
    sample = sample_for(fitted(name).method, run.prices, 3, stream(1000), run.states, run.transition)
    assert (sample.labels is None) == (role == "unsupervised")
    assert (sample.transition is None) == (role != "oracle")


def test_majority_gives_the_smoothed_frequencies_in_both_modes():
    model = mm.fit(market().prices[:27], "majority", labels=[2] * 20 + [0] * 7)
    np.testing.assert_allclose(model.filter([1.0, 2.0]), [[8 / 30, 1 / 30, 21 / 30]] * 2)
    assert model.method.overrides("smooth")
    assert model.diagnostics.empty_states == [0, 1]
