"""The route by simulation, on a model whose exact posterior is known."""

import numpy as np
import pytest

import marketmood as mm
from marketmood.calibration.matching import matched_point
from marketmood.calibration.options import Parameters
from marketmood.calibration.problem import Problem
from marketmood.calibration.summaries import summarise
from marketmood.calibration.training_set import TrainingSet, simulate_training_set
from marketmood.core.arrays import percent_returns
from marketmood.returns.nine_moments import moment_intervals


class Walk(mm.Simulator):
    """A random walk whose volatility doubles in hidden spells. Its one summary all but suffices."""

    priors = {"sd": {"log_uniform": [0.3, 3]}, "idle": [0, 1]}  # noqa: RUF012

    def simulate(self, values, steps, rng):
        stormy = np.cumsum(rng.random(steps) < 0.02) % 2
        returns = values["sd"] * (1 + stormy) * rng.standard_normal(steps)
        # One run in twenty fails, whatever its parameters.
        return (np.exp(returns.cumsum() / 100), {"stormy": stormy}) if rng.random() > 0.05 else None

    def summaries(self, series):
        return np.log(np.abs(percent_returns(series)).mean())


def run_of(sd, steps, seed=1):
    return mm.simulate_model(Walk, {"sd": sd, "idle": 0}, steps, seed)


@pytest.fixture(scope="module")
def posteriors():
    series = {"calm": run_of(0.5, 300)["price"], "wild": run_of(2, 450)["price"]}
    return mm.calibrate(series, Walk, simulations=1200, checks=100)


def test_one_estimator_serves_series_of_several_lengths(posteriors):
    assert posteriors["calm"].estimator is posteriors["wild"].estimator
    for posterior, sd in zip(posteriors.values(), (0.5, 2), strict=True):
        low, high = posterior.draws["sd"].quantile([0.01, 0.99])
        assert sd / 1.7 < low < sd < high < sd * 1.7
        assert posterior.converged and not posterior.outside and posterior.log_evidence is None
        assert posterior.unidentified == ["idle"]
        assert 30 < posterior.sampler["failed"] < 100


def test_a_hidden_path_is_learned_from_the_runs(posteriors):
    hidden, truth = posteriors["wild"].hidden, run_of(2, 450)["stormy"]
    assert ((hidden["stormy"] > 0.5) == truth).mean() > 0.75
    assert truth.between(hidden["stormy_low"], hidden["stormy_high"]).mean() > 0.85


def test_a_saved_estimator_gives_the_same_draws_and_refuses_other_problems(posteriors, tmp_path):
    posteriors["calm"].estimator.save(file := tmp_path / "estimator.zip")
    prices = run_of(0.5, 300)["price"]
    assert mm.calibrate(prices, Walk, estimator=file, checks=50).draws.equals(posteriors["calm"].draws)
    with pytest.raises(mm.InputError, match="other priors"):
        mm.calibrate(prices, Walk, {"sd": [0.3, 3]}, estimator=file)
    with pytest.raises(mm.InputError, match="300 to 450 steps, and this one has 100"):
        mm.calibrate(prices[:100], Walk, estimator=file)
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(mm.InputError, match="damaged"):
        mm.calibrate(prices, Walk, estimator=file)


@pytest.mark.parametrize("kind", ["too calm for the prior", "trending"])
def test_a_series_outside_the_model_is_caught(posteriors, kind):
    prices = (
        run_of(0.05, 300)["price"]
        if kind != "trending"
        else run_of(1, 300)["price"] * 1.008 ** np.arange(300)
    )
    with pytest.warns(mm.CalibrationWarning, match="lies outside"):
        mm.calibrate(prices, Walk, estimator=posteriors["calm"].estimator, checks=100)


def test_shards_can_be_cut_anywhere():
    problem = Problem.of("Walk", Walk(), Parameters())
    whole = simulate_training_set(problem, (60, 90), 1, range(50))
    shards = [
        simulate_training_set(problem, (60, 90), 1, part).contents() for part in (range(7), range(7, 64))
    ]
    for joined, expected in zip(TrainingSet.joined(shards, 50), whole, strict=True):
        np.testing.assert_array_equal(joined, expected)


def test_matching_finds_the_volatility_from_the_whole_prior():
    problem, scores = (
        Problem.of("Walk", Walk(), Parameters()),
        np.random.default_rng(0).standard_normal((100, 2)),
    )
    intervals = moment_intervals(percent_returns(run_of(2, 3000)["price"].to_numpy()))
    point = matched_point(problem, scores, np.zeros(2), intervals, 3000, 0, lambda _: None)
    assert problem.rows(point[None])[0]["sd"] == pytest.approx(2, rel=0.15)


def test_summaries_ignore_the_unit_and_survive_a_flat_series():
    prices = run_of(1, 300)["price"].to_numpy()
    np.testing.assert_allclose(summarise(prices, True), summarise(1e4 * prices, True), atol=1e-6)
    for is_prices in (True, False):
        flat = summarise(np.ones(50), is_prices)
        assert np.isfinite(flat).all() and len(flat) == len(summarise(prices, is_prices))
