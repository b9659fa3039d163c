import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from marketmood.core.archive import Archive, write_archive
from marketmood.regimes.history.choice import choose
from marketmood.regimes.history.finding import find_regimes
from marketmood.regimes.history.page import regime_report
from marketmood.regimes.history.result import Regimes
from marketmood.regimes.history.statistics import measure
from marketmood.regimes.history.walk import schedule
from marketmood.regimes.switching.inference import predictive


def dated(returns, frequency="B"):
    index = pd.date_range("2001-01-01", periods=len(returns), freq=frequency)
    return pd.Series(100 * np.exp(np.cumsum(returns) / 100), index)


def two_regimes(steps, seed=1000):
    """Daily volatilities of 0.7% and 2%, each lasting 50 days on average."""
    rng = np.random.default_rng(seed)
    states = (rng.random(steps) < 0.02).cumsum() % 2
    return dated(np.take([0.7, 2], states) * rng.standard_normal(steps)), states


def one_step_forecasts(prices, train):
    values = np.asarray(prices)
    return predictive(choose(values[:train]).fit.parameters, values)


@pytest.fixture(scope="module")
def prices():
    return two_regimes(2000)[0]


@pytest.fixture(scope="module")
def found(prices):
    return find_regimes(prices)


NOISES = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "very heavy": lambda rng, n: rng.standard_t(2, n),
    "laplace": lambda rng, n: rng.laplace(size=n),
    "skewed": lambda rng, n: rng.exponential(size=n) - 1,
    "whole ticks": lambda rng, n: rng.standard_normal(n).round(),
    "jumps": lambda rng, n: rng.standard_normal(n) * np.where(rng.random(n) < 0.01, 10, 1),
}


@pytest.mark.parametrize("noise", NOISES)
def test_a_random_walk_has_no_regimes(noise):
    rng = np.random.default_rng(1000)
    for steps in (200, 1000, 1000, 5000):
        assert choose(dated(NOISES[noise](rng, steps)).to_numpy()).states == 1


def test_finds_volatility_regimes_in_the_users_units(found):
    table = found.regimes
    assert (found.form, table["regime"].tolist()) == ("volatility", ["calm", "turbulent"])
    assert found.bars_per_year == pytest.approx(261, abs=1)
    np.testing.assert_allclose(table["yearly_volatility"], np.array([0.7, 2]) * np.sqrt(261), rtol=0.06)
    np.testing.assert_allclose(table["duration_days"], table["duration"] * 7 / 5, rtol=0.01)
    assert (found.hindsight["state"] == two_regimes(2000)[1]).mean() > 0.93
    stay = found.model.transition.diagonal()[found.current["state"][0]]
    assert found.current["leave_within_5"][0] == pytest.approx(1 - stay**5)


def test_intervals_cover_the_truth():
    covered = []
    for seed in range(1000, 1040):
        values = two_regimes(2000, seed)[0].to_numpy()
        model = mm.fit(values, states=2, form="volatility")
        ends = measure(model.parameters, values, model.smooth(values))[:, 1:].reshape(2, 3, 3)
        truth = np.array([[0, 0.7, 50], [0, 2, 50]])
        covered.append((ends[..., 1] < truth) & (truth < ends[..., 2]))
    assert np.mean(covered, axis=(0, 1)).min() >= 0.85


@pytest.mark.parametrize("length", [61, 81, 700])
def test_appending_prices_changes_no_earlier_row(prices, found, length):
    earlier = find_regimes(prices[:length]).history
    pd.testing.assert_frame_equal(earlier, found.history[:length], check_exact=True)


def test_a_rows_density_was_forecast_before_its_price(prices, found):
    first, end = list(schedule(len(prices)))[-2]
    law = one_step_forecasts(prices, train=first)
    expected = law.log_density(100 * np.diff(np.log(prices)))[first - 1 : end - 1]
    np.testing.assert_allclose(found.history["log_density"][first:end], expected)


def test_refitting_costs_linear_time():
    assert sum(first for first, _ in schedule(1_000_000)) < 12_000_000


def test_a_simulated_market_gives_back_its_sentiment():
    run = mm.simulate(seed=1002)
    found = find_regimes(run.prices)
    assert found.regimes["regime"].tolist() == ["bullish", "neutral", "bearish"]
    np.testing.assert_array_equal(found.hindsight["state"], mm.fit(run.prices).decode(run.prices))
    assert (found.history["state"][500:] == run.states[500:]).mean() > 0.92


def test_late_2008_is_turbulent_and_known_to_be_at_the_time():
    from arch.data import sp500

    found = find_regimes(sp500.load()["Adj Close"][:"2009"])
    for table in (found.history, found.hindsight):
        assert (table.set_index("date")["regime"]["2008-10":"2008-11"] == "turbulent").all()


def test_the_top_regime_stretches_to_a_crisis_worse_than_any_seen(prices):
    storm = 8 * np.random.default_rng(1001).standard_normal(200)
    longer = np.append(prices, prices.iloc[-1] * np.exp(storm.cumsum() / 100))
    assert np.median(one_step_forecasts(longer, len(prices)).scales[-100:, -1]) == pytest.approx(8, rel=0.25)


def test_a_real_crash_is_kept_and_a_bad_tick_is_not(prices, found):
    crashed, ticked = prices.copy(), prices.copy()
    crashed.iloc[1500:] /= 2
    ticked.iloc[1500] *= 10
    after = find_regimes(crashed, states=2)
    assert after.history["return"][1500] < -60
    assert after.regimes["volatility"][1] > 1.2 * found.regimes["volatility"][1]
    np.testing.assert_allclose(
        find_regimes(ticked).regimes["volatility"], found.regimes["volatility"], rtol=0.03
    )


@pytest.mark.parametrize("ratio", [1.5, 0.5])
@pytest.mark.parametrize("row", [300, 900, 1500])
def test_a_lone_jump_is_no_regime(prices, found, ratio, row):
    jumped = prices.to_numpy(copy=True)
    jumped[row:] *= ratio
    scales = choose(jumped).fit.parameters["scale"]
    np.testing.assert_allclose(scales, found.model.parameters["scale"], rtol=0.15)


def test_a_series_may_open_flat(prices):
    history = find_regimes(np.append(np.full(300, prices.iloc[0]), prices[:200])).history
    assert history["regime"][:300].isna().all()
    assert history["regime"][400:].notna().all()


def test_a_saved_model_is_applied_with_no_refit(prices, found, tmp_path):
    found.model.save(tmp_path / "model.zip")
    longer = two_regimes(2500, seed=1001)[0]
    applied = find_regimes(longer, model=mm.load(tmp_path / "model.zip"))
    pd.testing.assert_frame_equal(applied.regimes, found.regimes)
    np.testing.assert_array_equal(applied.history[["p_calm", "p_turbulent"]], found.model.filter(longer))
    assert applied.history["look_ahead"].tolist() == [True] * 2000 + [False] * 500


def test_what_cannot_work_is_refused(prices, found):
    refusals = [
        (prices[:60], {}, "too few prices"),
        (np.ones(100), {}, "constant"),
        (prices, {"states": 6}, "from 1 to 5"),
        (prices, {"form": "volatile"}, "did you mean 'volatility'"),
        (prices, {"model": found.model, "states": 2}, "its own form"),
        (prices.to_numpy(), {"model": found.model}, "with dates"),
        (dated(np.diff(np.log(prices)), "h"), {"model": found.model}, "bars a year"),
        (prices, {"model": mm.fit(prices, "oracle", 1, labels=np.zeros(2000))}, "need a switching model"),
    ]
    for given, options, message in refusals:
        with pytest.raises(mm.InputError, match=message):
            find_regimes(given, **options)


def test_a_result_comes_back_whole_from_an_archive(found, tmp_path):
    write_archive(tmp_path / "found.zip", found.contents())
    with Archive(tmp_path / "found.zip") as archive:
        stored = Regimes.from_contents(archive)
    assert regime_report(stored, "A").files == regime_report(found, "A").files
