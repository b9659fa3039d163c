import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import marketmood as mm
from benchmarks.no_regimes import CYCLES, NO_REGIMES, priced, two_regimes
from marketmood.core.observations import as_observations
from marketmood.regimes.baseline.autocorrelation import predicted, regress
from marketmood.regimes.baseline.clocks import find_period
from marketmood.regimes.baseline.model import cycle_factors
from marketmood.regimes.history.choice import choose


@pytest.mark.parametrize("kind", NO_REGIMES)
def test_what_one_state_explains_is_no_regime(kind):
    for seed, rows in enumerate((100, 2000, 2000, 4000), 1000):
        assert choose(as_observations(NO_REGIMES[kind](np.random.default_rng(seed), rows))).states == 1


@pytest.mark.parametrize(("ar", "ma"), [(0.6, 0), (0, -0.7), (0.95, -0.8), (0, 0.5)])
def test_the_linear_forecast_leaves_the_innovations(ar, ma):
    innovations = np.random.default_rng(1000).standard_t(4, 5000)
    returns = lfilter([1, ma], [1, -ar], innovations)
    left = returns - predicted(returns, regress(returns, np.ones(5000)).weights)
    assert np.std(left - innovations) < 0.1 * innovations.std()


@pytest.mark.parametrize("period", [5, 26, 78, 390])
def test_a_period_is_found_with_no_timestamps(period):
    shape = 1 + 2 * np.linspace(-1, 1, period) ** 2
    returns = np.resize(shape, 8000) * np.random.default_rng(1000).standard_normal(8000)
    assert find_period(np.sqrt(np.abs(returns)), 3000) == pytest.approx(period, rel=0.005)


@pytest.mark.parametrize("kind", CYCLES)
def test_regimes_on_top_of_a_cycle_are_found(kind):
    rng = np.random.default_rng(1000)
    volatility = two_regimes(rng, 8000)
    seen = as_observations(CYCLES[kind](rng, 8000, volatility))
    method, states, fit, _ = choose(seen)
    assert states == 2
    assert (method.decode(fit.parameters, seen) == (volatility > 1)).mean() > 0.94


def test_a_cycle_is_learned_from_the_past_and_saved_with_the_model(tmp_path):
    rng, bars = np.random.default_rng(1000), np.arange(2600) % 26
    times = pd.bdate_range("2024-01-02", periods=100).repeat(26) + pd.to_timedelta(570 + 15 * bars, "min")
    shape = 1 + 2 * (bars / 12.5 - 1) ** 2
    prices = priced(0.1 * shape * two_regimes(rng, 2600) * rng.standard_normal(2600), times)
    found = mm.find_regimes(prices)
    pd.testing.assert_frame_equal(
        mm.find_regimes(prices[:999]).history, found.history[:999], check_exact=True
    )
    found.model.save(tmp_path / "model.zip")
    model, later = mm.load(tmp_path / "model.zip"), prices[1000:]  # from the middle of a session
    ratios = cycle_factors(model.parameters, as_observations(later))[1:] / shape[1001:]
    assert np.log(ratios).std() < 0.12
    assert (model.decode(prices).to_numpy() == found.hindsight["state"]).all()
    applied = mm.find_regimes(later, model=model).history["state"].to_numpy()
    assert (applied[100:] == mm.find_regimes(prices, model=model).history["state"][1100:]).all()

    counted = mm.find_regimes(prices.to_numpy()).model
    assert mm.find_regimes(prices.to_numpy()[260:], model=counted).model is counted
    with pytest.raises(mm.InputError, match="cycle of 26 rows"):
        mm.find_regimes(prices.to_numpy()[270:], model=counted)
    for infer in (counted.filter, counted.smooth, counted.decode):
        assert len(infer(prices.to_numpy()[260:])) == 2340
        with pytest.raises(mm.InputError, match="cycle of 26 rows"):
            infer(prices.to_numpy()[270:])


@pytest.mark.parametrize(("bars", "rows"), [(78, 200), (390, 500), (390, 1100)])
def test_a_few_sessions_with_no_timestamps_are_no_regimes(bars, rows):
    shape = np.resize(np.roll(1 + 4 * np.linspace(-1, 1, bars) ** 2, 30), rows)
    for seed in range(1000, 1004):
        returns = 0.1 * shape * np.random.default_rng(seed).standard_normal(rows)
        assert choose(as_observations(priced(returns))).states == 1


def test_two_quiet_weekends_are_no_regime():
    rng, times = np.random.default_rng(1000), pd.date_range("2024-01-01", periods=4000, freq="5min")
    returns = np.where(times.day_of_week > 4, 0.03, 0.1) * two_regimes(rng, 4000) * rng.standard_normal(4000)
    choice = choose(as_observations(priced(returns, times)))
    weekday, weekend = choice.fit.parameters["cycle_weekend"]
    assert choice.states == 2
    assert weekend / weekday == pytest.approx(0.3, rel=0.35)
