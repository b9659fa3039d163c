"""The models that read bars, on bars of a process with known volatility."""

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from marketmood.returns.forecasting import Backtest
from marketmood.returns.path import likelihood, model
from marketmood.returns.series import ReturnSeries
from marketmood.returns.stochastic_volatility import SvFilter

MADE_BEFORE = ["mean", "prob_up", "q01", "q05"]


def log_volatility(steps, seed):
    shocks = np.random.default_rng(seed).normal(0, 0.12, steps)
    return np.convolve(shocks, 0.96 ** np.arange(200))[:steps]


def bars_of(volatility, seed, index=None):
    rng = np.random.default_rng(seed)
    paths = (rng.standard_normal((len(volatility), 25)) * volatility[:, None] / 500).cumsum().reshape(-1, 25)
    columns = {"open": paths[:, 0], "high": paths.max(1), "low": paths.min(1), "close": paths[:, -1]}
    frame = 50 * np.exp(
        pd.DataFrame(columns, pd.bdate_range("2001", periods=len(paths)) if index is None else index)
    )
    return frame.assign(volume=1e6 * volatility * rng.lognormal(0, 0.2, len(paths)))


BARS = bars_of(np.exp(log_volatility(1500, 1000)), 1001)


def score(prices, name="path"):
    return mm.forecast(prices, name, 0.4)["log_density"].mean()


def test_bars_beat_closes_and_a_few_bad_cells_cost_little():
    damaged = BARS.copy()
    for column, wrong in [
        ("high", np.nan),
        ("high", 5000.0),
        ("low", 0.0),
        ("low", 9e3),
        ("volume", 0.0),
        ("open", -1.0),
    ]:
        damaged.loc[damaged.index[int(abs(np.nan_to_num(wrong))) % 13 + len(column) :: 41], column] = wrong
    assert score(BARS) > score(BARS["close"]) + 0.015
    assert score(damaged) == pytest.approx(score(BARS), abs=0.015)
    assert score(BARS.assign(high=np.nan, volume=0)) == score(BARS["close"])


def test_a_range_that_stops_is_filled_in():
    stopped = BARS.copy()
    stopped.iloc[1200:, [0, 1, 2, 4]] = np.nan
    assert score(stopped) > score(BARS["close"]) - 0.03


@pytest.mark.parametrize("name", ["path", "ensemble"])
def test_nothing_of_a_bar_or_its_date_enters_its_forecast(name):
    other = BARS[:1401].copy()
    other.iloc[-1] *= [1.01, 1.2, 0.8, 0.97, 9]
    other.index = other.index[:-1].append(other.index[-1:] + pd.Timedelta(days=200))
    table, changed = (mm.forecast(bars, name, 1200) for bars in (BARS, other))
    pd.testing.assert_frame_equal(table[:199], changed[:199], check_exact=True, check_freq=False)
    assert table.iloc[199][MADE_BEFORE].tolist() == changed.iloc[199][MADE_BEFORE].tolist()


def test_a_missed_split_costs_only_its_row():
    split = BARS.copy()
    split.iloc[1300:] *= [0.25, 0.25, 0.25, 0.25, 4]
    with pytest.warns(mm.DataErrorWarning):
        table = mm.forecast(split, "path")
    assert (table["q05"] / mm.forecast(BARS, "path")["q05"]).dropna().between(0.7, 1.4).all()


def test_several_series_help_each_other_and_never_look_ahead():
    common = log_volatility(900, 1002)
    panel = {name: bars_of(np.exp(common), 1003 + seed)["close"] for seed, name in enumerate("ABCDEF")}
    panel["B"] = panel["B"][100:800]
    table = mm.forecast(panel, "path")
    assert table.index.names[0] == "symbol"
    assert table.loc["B"].index.equals(mm.forecast(panel["B"], "path").index)
    assert (
        table["log_density"].mean()
        > np.mean(pd.concat(mm.forecast(one, "path") for one in panel.values())["log_density"]) + 0.01
    )
    # B's held-out part begins while the others' train parts go on.
    day = table.loc["B"].index[5]
    wild = {name: own.where(own.index < day, own**2 / own[:day].iloc[-2]) for name, own in panel.items()}
    assert mm.forecast(wild, "path").loc["B"][:6][MADE_BEFORE].equals(table.loc["B"][:6][MADE_BEFORE])
    with pytest.raises(mm.InputError, match="B: too few prices"):
        mm.forecast(panel | {"B": panel["B"][:30]}, "path")
    with pytest.raises(mm.InputError, match="cannot be aligned"):
        mm.forecast(panel | {"B": panel["B"].to_numpy()}, "path")


def test_the_daily_cycle_is_learned():
    cycle = np.r_[4, np.linspace(1.5, 0.5, 25)]
    times = pd.date_range("2020-01-01 09:30", periods=80, freq="B").repeat(26) + pd.to_timedelta(
        np.tile(np.arange(26) * 15, 80), "min"
    )
    table = mm.forecast(bars_of(0.2 * np.tile(cycle, 80), 1010, times), "path")
    by_time = table["q05"].groupby(table.index.time).mean()
    np.testing.assert_allclose(by_time, -1.645 * 0.2 * cycle, rtol=0.3)


def test_quarterly_reports_are_foreseen():
    is_report = np.arange(2000) % 65 == 10
    table = mm.forecast(bars_of(np.where(is_report, 5.0, 1.0), 1011), "path")
    reports = is_report[-len(table) :]
    assert table["q05"][reports].mean() < 2 * table["q05"][~reports].mean()


def test_a_price_that_often_stands_still():
    rng = np.random.default_rng(1012)
    prices = np.exp(np.cumsum(rng.standard_normal(1500) * (rng.random(1500) < 0.6)) / 100)
    assert score(prices) > score(prices, "egarch") + 0.2


def test_the_gradient_is_the_likelihoods():
    sample = model.sample_of(ReturnSeries.of(BARS[:300]).bars)
    weights = model.default_weights(sample.fixed["inputs"])

    def at(weights):
        return likelihood.log_likelihood(weights, sample.design, sample.moves)

    central = [
        (at(weights + nudge)[0] - at(weights - nudge)[0]) / 2e-6 for nudge in 1e-6 * np.eye(len(weights))
    ]
    np.testing.assert_allclose(at(weights)[1].sum(axis=0), central, atol=1e-4)


def test_stochastic_volatility_recovers_its_parameters():
    truth = {"mu": 0.05, "level": 0.2, "phi": 0.97, "sigma": 0.1, "rho": -0.6, "dof": 10.0, "min_scale": 0.01}
    returns = SvFilter(truth).simulate(1, 20_000, np.random.default_rng(1013))[0]
    found = Backtest(np.exp(returns.cumsum() / 100), 0.95).fit("sv").parameters
    for name, slack in {
        "mu": 0.03,
        "level": 0.08,
        "phi": 0.007,
        "sigma": 0.015,
        "rho": 0.08,
        "dof": 3,
    }.items():
        assert found[name] == pytest.approx(truth[name], abs=slack)


def test_a_saved_forecaster_gives_the_same_outlook(tmp_path):
    fitted = mm.fit_forecaster(BARS[:500], agents=8)
    fitted.save(tmp_path / "saved.zip")
    before, after = (
        one.outlook(BARS, [1, 5], 1000) for one in (fitted, mm.load_forecaster(tmp_path / "saved.zip"))
    )
    assert all(
        before[steps].expected_shortfall(0.01) == after[steps].expected_shortfall(0.01) for steps in (1, 5)
    )
    (tmp_path / "saved.zip").write_bytes(b"PK")
    with pytest.raises(mm.InputError, match="damaged"):
        mm.load_forecaster(tmp_path / "saved.zip")
