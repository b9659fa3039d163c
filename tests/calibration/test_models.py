"""The built-in models, against plain transcriptions of their equations."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import marketmood as mm
from marketmood.calibration.catalog import SIMULATORS
from marketmood.calibration.models.franke_westerhoff import PUBLISHED, FrankeWesterhoff
from marketmood.calibration.models.herding import Herding
from marketmood.calibration.models.herding_sv import HerdingSv
from marketmood.calibration.models.market import AgentMarket
from marketmood.calibration.models.market_keys import DEFAULT_PRIORS, scenario_at
from marketmood.calibration.options import Parameters
from marketmood.calibration.problem import Problem
from marketmood.core.arrays import percent_returns
from marketmood.study.loading import parse_study


def columns(*sets):
    return {name: np.array([one[name] for one in sets]) for name in sets[0]}


def test_the_catalog_tells_the_truth():
    for name, listing in SIMULATORS.items():
        kind = SIMULATORS.load(name)[1]
        assert (kind.has_likelihood(), kind.prices) == (listing.has_likelihood, listing.prices)


def plain_franke_westerhoff(prices, phi, chi, a0, an, ap, sf, sc, fundamental, drift, follow):
    """Each percent return's mean and sd given the past, and the share of fundamentalists behind it."""
    p, value, appeal, rows = np.log(prices), np.log(fundamental), 0.0, []
    for t in range(len(p) - 1):
        nf = 1 / (1 + np.exp(-appeal))
        mean = nf * phi * (value - p[t]) + (1 - nf) * chi * (p[t] - p[max(t - 1, 0)])
        rows.append((mean, np.hypot(nf * sf, (1 - nf) * sc), nf))
        appeal = a0 + an * (2 * nf - 1) + ap * (p[t] - value) ** 2
        value += drift + follow * (p[t] - value)
    return np.transpose(rows)


def test_franke_westerhoff_follows_its_equations():
    values = PUBLISHED | {"fundamental": 50.0, "drift": 1e-4, "follow": 0.002}
    run = mm.simulate_model("franke_westerhoff", values, steps=2000, seed=3)
    prices, returns = run["price"].to_numpy(), percent_returns(run["price"].to_numpy())
    mean, sd, share = plain_franke_westerhoff(prices, **values)
    assert stats.kstest((returns - mean) / sd, "norm").pvalue > 0.01
    np.testing.assert_allclose(run["fundamentalists"][:-1], share)

    sets = [values | {"ap": 3.0 * number, "fundamental": 45.0 + number} for number in range(9)]
    expected = [stats.norm.logpdf(returns, *plain_franke_westerhoff(prices, **one)[:2]).sum() for one in sets]
    np.testing.assert_allclose(FrankeWesterhoff().log_likelihoods(columns(*sets), prices), expected)


def test_franke_westerhoff_is_recovered_in_any_unit_and_past_a_split():
    run = mm.simulate_model("franke_westerhoff", {"fundamental": 250}, steps=3000, seed=4)
    prices = run["price"] / np.where(run.index >= 2000, 2, 1)
    with pytest.warns(mm.DataErrorWarning):
        posterior = mm.calibrate(
            prices, "franke_westerhoff", fixed={"phi": 0.12, "fundamental": 250}, checks=100
        )
    truth = np.array([PUBLISHED[name] for name in posterior.draws])
    assert (abs(posterior.draws.mean() - truth) < 3 * posterior.draws.std()).all()
    assert not posterior.outside and "chi" in posterior.unidentified
    assert (posterior.hidden["fundamentalists"] - run["fundamentalists"]).abs().mean() < 0.04


def test_herding_scores_each_set_whatever_its_neighbours():
    prices = mm.simulate_model("herding", {"agents": 6}, steps=100)["price"].to_numpy()
    sets = [Herding.defaults | {"agents": 4 + number % 2, "beta": 1 / (1 + number)} for number in range(19)]
    alone = [Herding().log_likelihoods(columns(one), prices)[0] for one in sets]
    np.testing.assert_allclose(Herding().log_likelihoods(columns(*sets), prices), alone)
    noise = Herding.defaults | {"agents": 4, "beta": 1e-9, "a1": 0.0}
    expected = stats.norm.logpdf(percent_returns(prices)).sum()
    assert Herding().log_likelihoods(columns(noise), prices)[0] == pytest.approx(expected)


def test_herding_sv_draws_its_hidden_path_from_the_posterior():
    """The truth is one more draw, so it is as far from a draw as two draws are from each other."""
    values, rng = (
        HerdingSv.defaults | {"agents": 7, "alpha_sell": 0.05, "alpha_buy": 0.05},
        np.random.default_rng(0),
    )
    run = mm.simulate_model("herding_sv", values, steps=10_000)
    first, second = (
        HerdingSv().hidden_path(values, run["price"].to_numpy(), rng)["buyers"] for _ in range(2)
    )
    to_truth = np.mean((first - run["buyers"]) ** 2)
    assert to_truth == pytest.approx(np.mean((first - second) ** 2), rel=0.15)
    assert to_truth < run["buyers"].var()


def test_market_keys_reach_into_lists_and_matrices():
    market = scenario_at(
        {
            "preset": "lifelike",
            "market.volatility.matrix.0.1": 0.2,
            "market.volatility.levels.3": 0.1,
            "market.groups": [{}, {"kind": "chartist", "share": 0.1}],
            "market.groups.1.share": 0.3,
            "observe.every": 4,
        },
        100,
    ).market
    assert market.volatility.matrix[0] == pytest.approx((0.8, 0.2, 0, 0))
    assert market.volatility.levels == (0.012, 0.02, 0.036, 0.1)
    assert (market.group_sizes, market.steps) == ([210, 90], 400)


def market_problem(**given):
    return Problem.of("market", AgentMarket(), Parameters.parse(given))


def test_priors_stand_alone_and_fixed_values_amend_the_default_market():
    own = market_problem(priors={"market.agents": [50, 90], "sentiment.levels.0": [0.5, 2]})
    assert own.rows(np.zeros((1, 2))) == [{"market.agents": 70, "sentiment.levels.0": 1.25}]
    assert market_problem(fixed={"market": {"mechanism": "book"}}).free == list(DEFAULT_PRIORS)
    steady = market_problem(fixed={"market.volatility": 0.02, "sentiment": 0})
    assert steady.free == ["market.growth", "market.groups.0.fear", "market.groups.0.memory"]


def test_the_config_gives_the_same_returns_in_the_unit_of_the_prices():
    values = {"market.agents": 200, "sentiment.strength": 0.3}
    keys = AgentMarket().experiment(values, np.full(80, 3200.0))
    assert (
        parse_study({"experiments": {"calibrated": keys}}, Path()).experiments["calibrated"].market.steps
        == 80
    )
    scaled = mm.simulate(keys["market"], keys["sentiment"], seed=1).prices
    np.testing.assert_allclose(
        scaled, 32 * mm.simulate({"agents": 200, "steps": 80}, {"strength": 0.3}, 1).prices
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"priors": {"market.agnets": [50, 90]}}, "did you mean 'agents'"),
        ({"priors": {"market.participation": [0.1, 2]}}, "market.participation: should be from 0 to 1"),
        ({"priors": {"market.groups.3.share": [0, 1]}}, "list of 1, counted from 0"),
        ({"priors": {"market.agents.0": [0, 1]}}, "is no list"),
        ({"priors": {"market.steps": [100, 200]}}, "not a parameter"),
        ({"fixed": {"preset": "lifelike"}}, "name the keys that are free"),
        ({"route": "likelihood"}, "has no likelihood"),
        ({"steps": 5000}, "this one has 100"),
        ({"model": "franke_westerhoff", "priors": {"sf": [-1, 1]}}, "sf: should be a number from"),
        ({"model": "franke_westerhoff", "fixed": {"phi": "big"}}, "phi: should be a number"),
        ({"model": "herding", "fixed": {"agents": 5000}}, "agents: should be a number from 2 to 200"),
        ({"model": "herding", "fixed": {"agents": 7.5}}, "agents: should be a whole number"),
    ],
)
def test_impossible_parameters_are_refused_before_any_work(given, message):
    with pytest.raises(mm.InputError, match=message):
        mm.calibrate(100 + np.sin(np.arange(100)), **given)
