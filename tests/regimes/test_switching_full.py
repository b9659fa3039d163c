"""`switching` where the plain model is not enough: its accuracy, its doubt, and what more it reads."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from marketmood.core.observations import as_observations
from marketmood.regimes.switching.inference import transitions

STORMY = {"volatility": {"levels": [0.015, 0.03, 0.07], "stay": 0.99}}
MARKETS = {
    "paper": {},
    "lifelike": mm.preset("lifelike"),
    "stormy": {"market": STORMY},
    "noisy": {"observe": {"noise": 0.02}},
    "stormy and noisy": {"market": STORMY, "observe": {"noise": 0.02}},
    "sparse": {"market": {"agents": 50}},
    "fundamentalists": {
        "market": {"mechanism": "book", "groups": [{"share": 0.9}, {"share": 0.1, "kind": "fundamentalist"}]}
    },
    "coarse": {"market": {"steps": 3000}, "observe": {"every": 10}},
    "volatility": {"market": STORMY | {"steps": 2000}, "recover": "volatility"},
    "participation": {
        "market": {"participation": {"levels": [0.03, 0.1, 0.3], "stay": 0.98}},
        "recover": "participation",
    },
}


@cache
def runs(market, count):
    return [mm.simulate(**MARKETS[market], seed=1000, replicate=i) for i in range(count)]


def accuracy_and_confidence(several, **options):
    scores = []
    for run in several:
        smoothed = mm.fit(run.observations, states=len(run.levels), **options).smooth(run.observations)
        scores.append([(smoothed.argmax(axis=1) == run.states).mean(), smoothed.max(axis=1).mean()])
    return np.mean(scores, axis=0)


@pytest.mark.parametrize(
    ("market", "count", "options", "least"),
    [
        ("lifelike", 4, {}, 0.78),
        ("stormy", 5, {}, 0.96),
        ("noisy", 5, {}, 0.93),
        ("stormy and noisy", 4, {}, 0.9),
        ("sparse", 20, {}, 0.65),
        ("sparse", 6, {"signals": ["volume", "flow"]}, 0.74),
        ("fundamentalists", 12, {}, 0.76),
        ("coarse", 4, {}, 0.88),
        ("volatility", 4, {"form": "volatility"}, 0.93),
        ("participation", 3, {"form": "participation", "signals": ["volume"]}, 0.97),
    ],
)
def test_is_accurate_and_about_as_sure_as_it_should_be(market, count, options, least):
    accuracy, confidence = accuracy_and_confidence(runs(market, count), **options)
    assert accuracy > least
    assert confidence == pytest.approx(accuracy, abs=0.07)


def test_the_data_decide_which_parts_are_needed():
    paper, stormy, noisy = (
        mm.fit(runs(name, 5)[0].prices).parameters for name in ("paper", "stormy", "noisy")
    )
    assert "draw_weights" not in paper
    assert stormy["price_error"] == 0
    assert np.ptp(np.log(stormy["volatility_levels"])) == pytest.approx(np.log(0.07 / 0.015), rel=0.2)
    assert noisy["price_error"] == pytest.approx(0.02, rel=0.1)
    assert len(noisy["volatility_levels"]) == 1


def test_levels_that_narrow_are_followed_causally():
    rng, steps = np.random.default_rng(1000), 1500
    states, x = np.cumsum((rng.random(steps) < 0.03) * rng.integers(1, 3, steps)) % 3, np.zeros(steps)
    for t, width in enumerate(np.linspace(0.5, 0.1, steps - 1), 1):
        x[t] = x[t - 1] + 0.03 * (width * (1 - states[t]) - x[t - 1]) + 0.005 * rng.standard_normal()
    prices = 100 * np.exp(x)
    model = mm.fit(prices)
    assert model.parameters["changing_levels"]
    assert (model.decode(prices) == states)[-500:].mean() > 0.7
    np.testing.assert_allclose(model.filter(prices[:700]), model.filter(prices)[:700], atol=1e-12)


def test_frequent_switches_keep_a_state_that_is_seldom_entered():
    matrix = [[0.72, 0.26, 0.02], [0.33, 0.65, 0.02], [0.04, 0.27, 0.69]]
    several = [mm.simulate(sentiment={"matrix": matrix}, seed=1000, replicate=i) for i in range(6)]
    assert accuracy_and_confidence(several)[0] > 0.85


def test_labels_that_could_be_off_by_one_show_their_doubt():
    run = mm.simulate({"start_price": 130}, {"levels": [0.6, -0.3]}, seed=1000)
    smoothed = mm.fit(run.prices, states=3).smooth(run.prices)
    assert smoothed.max(axis=1).mean() < 0.85
    # The switches themselves are in no doubt.
    assert np.corrcoef(smoothed @ np.arange(3), run.states)[0, 1] > 0.9


def test_says_when_a_series_has_no_sentiment_or_fits_badly():
    walks = np.exp(np.random.default_rng(1000).normal(0, 0.01, (10, 2000)).cumsum(axis=1))
    for form, missing in (("sentiment", "no sentiment"), ("volatility", "no changes of volatility")):
        assert sum(missing in mm.fit(walk, form=form).diagnostics.verdict for walk in walks) >= 7
    cycle = 0.03 * np.sin(np.arange(2000) * 2 * np.pi / 7)
    assert "fits badly" in mm.fit(walks[0] * np.exp(cycle)).diagnostics.verdict
    for market in ("paper", "stormy", "noisy"):
        assert not any(mm.fit(run.prices).diagnostics.verdict for run in runs(market, 5))


def test_missing_prices_are_missing_observations():
    run = runs("paper", 5)[0]
    prices = np.where(np.random.default_rng(1000).random(1000) < 0.5, np.nan, run.prices)
    prices[:3] = prices[-3:] = np.nan
    for model in (mm.fit(prices), mm.fit(run.prices)):
        assert (model.decode(prices) == run.states).mean() > 0.95


def test_a_gap_changes_no_earlier_row_of_a_plain_model():
    prices = runs("paper", 5)[0].prices
    for model in (
        mm.fit(prices),
        mm.fit(
            np.exp(np.random.default_rng(1).normal(0, np.repeat([1, 3], 300)).cumsum() / 100),
            form="volatility",
            states=2,
        ),
    ):
        assert "draw_weights" not in model.parameters
        np.testing.assert_allclose(
            model.filter(np.append(prices, np.nan))[:-1], model.filter(prices), atol=1e-9
        )


def test_one_model_for_several_series_learns_from_them_all():
    several = runs("sparse", 20)
    model = mm.fit([run.prices for run in several[:10]])
    pooled = np.mean([(model.decode(run.prices) == run.states).mean() for run in several[10:]])
    assert pooled > 0.62
    assert model.parameters["drift"][0] / model.parameters["reversion"] == pytest.approx(0.85, rel=0.3)


def test_pooled_series_may_be_pieces_of_one_or_in_different_units():
    several = runs("paper", 5)
    pieces = [(several[0].prices[part], several[0].states[part]) for part in (slice(500), slice(500, None))]
    units = [(run.prices * 7**i, run.states) for i, run in enumerate(several[:3])]
    for given in (pieces, units):
        model = mm.fit([prices for prices, _ in given])
        assert min((model.decode(prices) == states).mean() for prices, states in given) > 0.95


@pytest.fixture(scope="module")
def driven():
    """Two states. A high `vix` makes the next step leave state 0, and stay in state 1."""
    rng = np.random.default_rng(1000)
    vix, states, x = rng.normal(20, 5, 3000), np.zeros(3000, int), np.zeros(3000)
    for t in range(1, 3000):
        odds = np.exp(-3 + (0.2, -0.1)[states[t - 1]] * (vix[t - 1] - 20))
        states[t] = states[t - 1] ^ (rng.random() < odds / (1 + odds))
        x[t] = 0.98 * x[t - 1] + (0.01, -0.01)[states[t]] + 0.005 * rng.normal()
    return pd.DataFrame({"close": 100 * np.exp(x), "vix": vix, "volume": rng.lognormal(states)})


def test_covariates_agree_with_statsmodels(driven):
    from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

    x, drivers = (
        np.log(driven["close"].to_numpy() / 100),
        np.column_stack([np.ones(3000), driven["vix"] - 20]),
    )
    peer = MarkovRegression(100 * np.diff(x), 2, exog=x[:-1], switching_exog=False, exog_tvtp=drivers[:-1])
    found = peer.fit([3, -3, 0, 0, 1, -1, -2, 0.25], em_iter=0, cov_type="none")
    model = mm.fit(driven, states=2, covariates=["vix"], noise_memory=0)
    ours = transitions(model.parameters, as_observations(driven, ["vix"]))[:-1]
    np.testing.assert_allclose(
        ours, peer.regime_transition_matrix(found.params).transpose(2, 1, 0), atol=0.02
    )
    assert np.abs(model.smooth(driven)[1:].to_numpy() - found.smoothed_marginal_probabilities).mean() < 0.003
    effects, errors = (
        model.parameters[name][0, [0, 1], [1, 0]] for name in ("covariate_effects", "covariate_errors")
    )
    assert (np.abs(effects - [1, -0.5]) < 3 * errors).all() and (errors < 0.2).all()


def test_the_filter_is_causal_in_every_column_and_survives_saving(driven, tmp_path):
    frame = driven[:600].copy()
    frame.iloc[[40, 41, 300], 0], frame.iloc[[0, 50], 1], frame.iloc[60, 2] = np.nan, np.nan, np.nan
    model = mm.fit(frame, states=2, signals=["volume"], covariates=["vix"])
    model.save(tmp_path / "model.zip")
    whole = mm.load(tmp_path / "model.zip").filter(frame)
    for length in (1, 2, 41, 333):
        np.testing.assert_allclose(model.filter(frame[:length]), whole[:length], atol=1e-9)
    changed = frame.copy()
    changed.loc[200, "vix"] += 15
    differs = (model.filter(changed) - whole).abs().max(axis=1) > 1e-12
    assert differs.idxmax() == 201


def test_refuses_columns_that_it_cannot_use(driven):
    with pytest.raises(mm.InputError, match="'vix' never changes"):
        mm.fit(driven.assign(vix=1.0), covariates=["vix"])
    with pytest.raises(mm.InputError, match="at most 8 states"):
        mm.fit(driven, states=9, covariates=["vix"])


@pytest.mark.parametrize("market", ["stormy", "noisy"])
def test_the_oracle_is_a_ceiling(market):
    several, scores = runs(market, 5), []
    for run in several:
        truth = {"labels": run.states, "transition": run.transition, "volatility": run.pooled_volatility}
        oracle = mm.fit(run.prices, "oracle", **truth)
        scores.append((oracle.decode(run.prices) == run.states).mean())
    assert np.mean(scores) > accuracy_and_confidence(several)[0]
    with pytest.raises(mm.InputError, match="columns price and volatility"):
        oracle.decode(run.prices[100:])
    later = pd.DataFrame({"price": run.prices, "volatility": run.pooled_volatility})[100:]
    assert (oracle.decode(later) == run.states[100:]).mean() > scores[-1] - 0.03
