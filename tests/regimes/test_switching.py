import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import marketmood as mm
from marketmood.core.observations import Observations
from marketmood.regimes import markov
from marketmood.regimes.switching.forms import CENTRED, FREE
from marketmood.regimes.switching.plain import predictive
from marketmood.regimes.switching.series import Scaling, training_series
from marketmood.regimes.switching.starts import sticky
from marketmood.regimes.switching.steps import BLOCK, DOFS, Solution, improve


@pytest.fixture(scope="module")
def run():
    return mm.simulate(seed=1000)


@pytest.fixture(scope="module")
def model(run):
    return mm.fit(run.prices)


def draw(levels, scales, steps=4000, dof=5, visited=None):
    """Prices from the model's own law, with a reversion of 0.02 and stays of 0.96."""
    rng = np.random.default_rng(1000)
    visited = np.arange(len(levels)) if visited is None else np.array(visited)
    moves = (rng.random(steps) < 0.04) * rng.integers(1, len(visited), steps)
    states = visited[moves.cumsum() % len(visited)]
    pushes = 0.02 * np.take(levels, states) + np.take(scales, states) * rng.standard_t(dof, steps)
    x = np.zeros(steps)
    for t in range(1, steps):
        x[t] = 0.98 * x[t - 1] + pushes[t]
    return 100 * np.exp(x), states


def test_em_computes_the_exact_likelihood_across_blocks_for_every_tail():
    prices, _ = draw([1, 0, -1], [0.005] * 3, steps=2 * BLOCK + 100)
    prices[50:60] = prices[50]
    series = training_series(prices, Scaling.measure(prices, 100))
    start = Solution(FREE, np.array([2.0, 0.1, -2]), 0.02, np.array([0.5, 0.7, 1]), sticky(3, 0.05), 3)
    seen = series.inverse_noise > 0
    residuals = ((series.move + 0.02 * series.level)[:, None] - start.drift) * series.inverse_noise[:, None]
    for result in improve(series, [start._replace(dof=dof) for dof in DOFS], 1, 0, 12):
        logs = stats.t.logpdf(residuals, result.dof, scale=start.scale) * seen[:, None]
        expected = markov.log_likelihood(np.ones(3) / 3, start.transition, np.exp(logs))
        assert result.log_likelihood == pytest.approx(expected, rel=1e-11)


def test_a_solution_is_untouched_by_its_neighbours(run):
    series = training_series(run.prices, Scaling.measure(run.prices, 300))
    one = Solution(FREE, np.array([1.0, 0, -1]), 0.01, np.ones(3), sticky(3, 0.05), 7)
    others = [one._replace(form=CENTRED, dof=dof) for dof in DOFS]
    beside = next(each for each in improve(series, [*others[:5], one], 5, 0, 12) if each.form == FREE)
    np.testing.assert_array_equal(beside.drift, improve(series, [one], 5, 0, 12)[0].drift)


@pytest.mark.parametrize(
    ("levels", "scales", "even", "shared"),
    [
        ([1, 0, -1], [0.005] * 3, True, True),
        ([1, 0.4, -1], [0.005] * 3, False, True),
        ([1, 0, -1], [0.003, 0.005, 0.008], True, False),
        ([3, 2, 0.5, 0, -1, -3], [0.003] * 6, False, True),
    ],
)
def test_recovers_its_own_parameters_and_form(levels, scales, even, shared):
    prices, _ = draw(levels, scales)
    fitted = mm.fit(prices, states=len(levels), noise_memory=0).parameters
    assert (fitted["even_levels"], fitted["shared_noise"]) == (even, shared)
    assert fitted["reversion"] == pytest.approx(0.02, rel=0.05)
    assert fitted["dof"] in (5, 7)
    np.testing.assert_allclose(fitted["drift"] / fitted["reversion"], levels, atol=0.08)
    np.testing.assert_allclose(fitted["scale"], scales, rtol=0.12)
    np.testing.assert_allclose(fitted["transition"].diagonal(), 0.96, atol=0.015)


def test_recovers_the_sentiment_of_simulated_markets():
    runs = [mm.simulate(seed=1001, replicate=i) for i in range(15)]
    accuracies = [(mm.fit(run.prices).decode(run.prices) == run.states).mean() for run in runs]
    assert np.mean(accuracies) > 0.975
    assert min(accuracies) > 0.93


@pytest.mark.parametrize("visited", [[0, 1], [1, 2], [0, 2]])
def test_a_state_that_is_never_visited_stays_empty(visited):
    prices, states = draw([1, 0, -1], [0.005] * 3, steps=1000, visited=visited)
    assert (mm.fit(prices).decode(prices) == states).mean() > 0.97


@pytest.mark.parametrize(
    ("steps", "sentiment", "least"),
    [(12_000, {"values": [0, 0.17, -0.34], "at": [0.33, 0.66]}, 0.98), (1000, {"stay": [0.3, 0.5]}, 0.78)],
)
def test_finds_very_long_and_very_short_states(steps, sentiment, least):
    run = mm.simulate({"steps": steps}, sentiment, seed=1000)
    assert (mm.fit(run.prices).decode(run.prices) == run.states).mean() > least


def test_a_series_that_stays_neutral_gets_a_verdict_and_no_confidence():
    series = [mm.simulate({"steps": 2000}, 0.0, seed=1000, replicate=i).prices for i in range(9)]
    models = [mm.fit(prices) for prices in series]
    assert np.mean([one.smooth(p).max(axis=1) for one, p in zip(models, series, strict=True)]) < 0.6
    assert sum("shows no sentiment" in one.diagnostics.verdict for one in models) >= 6


def test_labels_depend_on_neither_seed_nor_unit(run, model):
    for factor in (1e-6, 1e9):
        other = mm.fit(run.prices * factor, seed=1999)
        np.testing.assert_allclose(other.smooth(run.prices * factor), model.smooth(run.prices), atol=1e-6)


@pytest.mark.parametrize("place", [0, 1, 500, 999])
@pytest.mark.parametrize("factor", [1e-3, 1.04, 1.2, 100])
def test_one_bad_tick_does_not_ruin_a_fit(run, model, place, factor):
    prices = run.prices.copy()
    prices[place] *= factor
    assert (mm.fit(prices).decode(prices) == model.decode(run.prices)).mean() > 0.985


@pytest.mark.parametrize("form", ["sentiment", "volatility"])
def test_a_run_of_zero_returns_collapses_no_scale(run, form):
    stalled = np.insert(run.prices, 500, np.full(2000, run.prices[499]))
    plain, fitted = (mm.fit(prices, form=form).parameters for prices in (run.prices, stalled))
    assert fitted["scale"].min() > 0.8 * plain["scale"].min()


@pytest.mark.parametrize("form", ["sentiment", "volatility"])
def test_appending_prices_changes_no_earlier_row(run, form):
    fitted = mm.fit(run.prices, form=form)
    whole = fitted.filter(run.prices)
    for length in (1, 2, 3, 9, 100, 333, 999):
        np.testing.assert_array_equal(fitted.filter(run.prices[:length]), whole[:length])


def test_a_later_piece_of_the_series_is_read_on_the_same_levels(run, model):
    assert (model.decode(run.prices[600:]) == run.states[600:]).mean() > 0.95


@given(
    st.lists(st.sampled_from([0, 0, 0, 1e-13, 0.01, -0.01, 0.013, -0.7, 5, -5]), min_size=20, max_size=60),
    st.sampled_from([1, 2, 3, 7, 32]),
    st.sampled_from(["sentiment", "volatility"]),
)
def test_odd_series_never_give_nan(returns, states, form):
    prices = Observations(np.exp(np.cumsum([0, 0.01, *returns])))
    fitted = mm.fit(prices, states=states, form=form)
    assert all(np.isfinite(value).all() for value in fitted.parameters.values())
    assert np.isfinite(fitted.smooth(prices)).all()


def test_reports_reaching_its_limit(run, model):
    assert model.diagnostics.converged
    assert mm.fit(run.prices, iterations=2, tolerance=1e-15).diagnostics.hit_limit


def test_options_overrule_the_choice_of_form():
    prices, _ = draw([1, 0.4, -1], [0.003, 0.005, 0.008])
    fitted = mm.fit(prices, levels="even", noise="shared").parameters
    assert fitted["even_levels"]
    assert np.ptp(fitted["scale"]) < 1e-7


def test_viterbi_makes_no_more_switches_than_the_marginal_path(run, model):
    path = mm.fit(run.prices, decoding="viterbi").decode(run.prices)
    assert (path == run.states).mean() > 0.95
    assert np.count_nonzero(np.diff(path)) <= np.count_nonzero(np.diff(model.decode(run.prices)))


def test_forecasts_are_calibrated_and_score_as_scipy_does():
    prices, _ = draw([1, 0, -1], [0.003, 0.005, 0.008])
    law = predictive(mm.fit(prices).parameters, prices)
    returns = 100 * np.diff(np.log(prices))
    parts = stats.t(law.dof, law.locations[:-1], law.scales[:-1])
    density = (law.weights[:-1] * parts.pdf(returns[:, None])).sum(axis=1)
    np.testing.assert_allclose(law.log_density(np.append(returns, 0))[:-1], np.log(density), atol=1e-9)
    ranks = (law.weights[:-1] * parts.cdf(returns[:, None])).sum(axis=1)
    assert stats.kstest(ranks, "uniform").pvalue > 0.05
