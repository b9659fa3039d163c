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
from marketmood.regimes.switching.plain import predictive


def dated(returns, frequency="B"):
    index = pd.date_range("2001-01-01", periods=len(returns), freq=frequency)
    return pd.Series(100 * np.exp(np.cumsum(returns) / 100), index)


def two_regimes(steps, seed=1000, volatilities=(0.7, 2)):
    """Two daily volatilities in percent, each lasting 50 days on average."""
    rng = np.random.default_rng(seed)
    states = (rng.random(steps) < 0.02).cumsum() % 2
    return dated(np.take(volatilities, states) * rng.standard_normal(steps)), states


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


@pytest.mark.parametrize("volatilities", [(0.7, 2), (1, 1.5)])
def test_intervals_cover_the_truth(volatilities):
    covered, truth = [], np.array([[0, each, 50] for each in volatilities])
    for seed in range(1000, 1040):
        prices = two_regimes(2000, seed, volatilities)[0]
        model, returns = mm.fit(prices, states=2, form="volatility"), 100 * np.log(prices).diff().to_numpy()
        table = measure(model.transition, returns, model.filter(prices).values, model.smooth(prices).values)
        ends = table[:, 1:].reshape(2, 3, 3)
        covered.append((ends[..., 1] < truth) & (truth < ends[..., 2]))
    assert np.mean(covered, axis=(0, 1)).min() >= 0.9


@pytest.mark.parametrize("length", [61, 81, 700])
def test_appending_prices_changes_no_earlier_row(prices, found, length):
    earlier = find_regimes(prices[:length]).history
    pd.testing.assert_frame_equal(earlier, found.history[:length], check_exact=True)


def test_a_rows_density_was_forecast_before_its_price(prices, found):
    first, end = list(schedule(len(prices)))[-2]
    law = one_step_forecasts(prices, train=first)
    expected = law.log_density(100 * np.diff(np.log(prices), append=0))[first - 1 : end - 1]
    np.testing.assert_allclose(found.history["log_density"][first:end], expected)


def test_refitting_costs_linear_time():
    assert sum(first for first, _ in schedule(1_000_000)) < 12_000_000


def test_a_simulated_market_gives_back_its_sentiment():
    run = mm.simulate(seed=1002)
    found = find_regimes(run.prices)
    assert found.regimes["regime"].tolist() == ["bullish", "neutral", "bearish"]
    np.testing.assert_array_equal(found.hindsight["state"], mm.fit(run.prices).decode(run.prices))
    assert found.regimes["resting_price"][1] == pytest.approx(run.prices[0], rel=0.1)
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


def test_a_real_crash_is_kept(prices, found):
    crashed = prices.copy()
    crashed.iloc[1500:] /= 2
    after = find_regimes(crashed, states=2, real_moves=[prices.index[1500]])
    assert after.history["return"][1500] < -60
    assert after.regimes["volatility"][1] > 1.2 * found.regimes["volatility"][1]


def damaged(prices, fault, row):
    values = prices.to_numpy(copy=True)
    if fault == "frozen":
        values[row:] = values[row - 1]
    else:
        values[row : row + 1 if fault == "tick" else None] *= {"tick": 100, "unit": 0.01, "split": 0.25}[
            fault
        ]
    return pd.Series(values, prices.index)


@pytest.mark.parametrize("fault", ["tick", "unit", "split", "frozen"])
def test_a_data_error_decides_nothing_and_is_named(fault):
    walk = dated(np.random.default_rng(1000).standard_normal(400))
    with pytest.warns(mm.DataErrorWarning):
        found = find_regimes(damaged(walk, fault, 350))
    assert set(found.history["regime"].dropna()) == {"no regimes"}
    assert found.regimes["volatility"][0] == pytest.approx(1, rel=0.08)
    assert found.followed["volatility"][0] == pytest.approx(1, rel=0.08)
    assert f"{walk.index[350]:%Y-%m-%d}" in found.data_errors[0]


@pytest.mark.filterwarnings("ignore::marketmood.DataErrorWarning")
@pytest.mark.parametrize("fault", ["tick", "unit", "frozen"])
def test_judging_a_move_from_later_rows_changes_no_earlier_row(prices, fault):
    faulty = damaged(prices[:260], fault, 219)  # the last row before a refit
    whole = find_regimes(faulty, states=2).history
    for length in (220, 221, 223, 235):
        pd.testing.assert_frame_equal(
            find_regimes(faulty[:length], states=2).history, whole[:length], check_exact=True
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


def test_returns_that_followed_a_label_are_those_of_the_next_bar(found):
    after = found.history["return"].shift(-1).groupby(found.history["regime"], observed=True)
    np.testing.assert_allclose(found.followed["drift"], after.mean())
    np.testing.assert_allclose(found.followed["volatility"], after.std(ddof=0))


def test_the_page_says_since_when_as_the_history_does(found):
    labels = found.history.set_index("date")["regime"]
    since = labels.index[labels != labels.shift()][-1]
    assert f"since {since:%Y-%m-%d}" in regime_report(found, "A").files["regimes.html"].decode()


def test_a_refit_that_adds_a_state_is_marked(found):
    refits = found.refits
    assert refits["names_changed"][refits["states"].diff() > 0].tolist() == [True]
    assert not refits["names_changed"][-5:].any()


def test_a_resting_price_is_never_far_outside_the_prices():
    for seed in range(1000, 1004):
        prices = dated(np.random.default_rng(seed).normal(0.3, 1, 100))
        rests = find_regimes(prices, "sentiment", 3).regimes["resting_price"].dropna()
        assert rests.between(prices.min() / 2, prices.max() * 2).all()


def driven(steps, seed=1000):
    """A rise of one in `fear` triples the odds of leaving the calm regime. `idle` does nothing."""
    rng = np.random.default_rng(seed)
    (fear, idle), draws, states = rng.standard_normal((2, steps)), rng.logistic(size=steps), [0]
    for t in range(steps - 1):
        states.append(states[-1] ^ (draws[t] < -3.5 + np.log(3) * fear[t] * (1 - states[-1])))
    prices = dated(np.take([0.5, 2.5], states) * rng.standard_normal(steps))
    return prices.to_frame("Close").assign(fear=fear, idle=idle)


def test_covariates_drive_the_transitions():
    frame = driven(3000)
    found = find_regimes(frame, states=2, covariates=["fear", "idle"])
    effects = found.effects
    truth = np.log(3) * ((effects["covariate"] == "fear") & (effects["from"] == "calm"))
    assert (abs(effects["effect"] - truth) < 0.75 * (effects["effect_high"] - effects["effect_low"])).all()
    assert effects["effect_low"][0] > 0.5
    calm = ((found.history["state"] == 0) & (found.history.index > 1500)).to_numpy(bool)
    assert np.corrcoef(np.log(found.history["leave"][calm]), frame["fear"][calm])[0, 1] > 0.8
    applied = find_regimes(frame, model=found.model)
    assert applied.current["leave_within_1"][0] == pytest.approx(applied.history["leave"].iloc[-1])


def test_covariates_and_missing_prices_never_look_ahead():
    frame = driven(260).assign(late=np.arange(260) > 200)
    frame.iloc[[0, 190, 191, 230], 0] = frame.iloc[[0, 100], 1] = np.nan
    options = {"states": 2, "covariates": ["fear", "late"]}
    whole = find_regimes(frame, **options)
    earlier = find_regimes(frame[:231], **options)
    pd.testing.assert_frame_equal(earlier.history, whole.history[:231], check_exact=True)
    pd.testing.assert_frame_equal(find_regimes(frame, previous=earlier).history, whole.history)
    with pytest.raises(mm.InputError, match="'late' never changes"):
        find_regimes(frame[:150], **options)


def test_a_missing_price_is_no_observation(prices, found):
    gapped = prices.copy()
    gapped.iloc[1000:1005] = np.nan
    history = find_regimes(gapped, model=found.model).history
    chances = history[["p_calm", "p_turbulent"]].to_numpy()
    np.testing.assert_allclose(chances[1000:1005], chances[999:1004] @ found.model.transition, atol=1e-4)
    assert history["return"].isna().sum() == history["log_density"].isna().sum() == 7


def test_an_averaged_model_from_fit_applies_in_any_unit():
    run = mm.simulate(seed=1000, observe={"noise": 0.02})
    model = mm.fit(run.prices)
    found = find_regimes(100 * run.prices, model=model)
    np.testing.assert_allclose(found.history["probability"], model.filter(run.prices).max(axis=1), atol=1e-6)
    assert found.regimes["resting_price"][1] == pytest.approx(100 * run.prices[0], rel=0.2)


def test_too_few_moves_to_check_for_errors_are_refused():
    prices = np.concatenate([np.linspace(50, 52, 8), np.full(190, 52), [5200]])
    with pytest.raises(mm.InputError, match="changes only 8 times"):
        find_regimes(prices)
