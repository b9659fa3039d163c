"""Data errors decide no forecast, and a real crash makes none absurd."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from arch.data import sp500

import marketmood as mm
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.forecasting import Backtest

pytestmark = pytest.mark.filterwarnings("ignore::marketmood.DataErrorWarning")

PRICES = sp500.load()["Adj Close"].iloc[1200:1601]
MADE_BEFORE = ["mean", "prob_up", "q01", "q05"]


def scaled(factor, first, end=None):
    prices = PRICES.copy()
    prices.iloc[first:end] *= factor
    return prices


def stormy(prices, first):
    storm = np.zeros(len(prices))
    storm[first : first + 10] = np.resize([0.05, -0.05], 10)
    return prices * np.exp(storm.cumsum())


def risk(forecast, horizon):
    return forecast.outlook([horizon], paths=2000)[horizon].value_at_risk(0.05)


@cache
def with_move(factor, row):
    return Backtest(scaled(factor, row), seed=1000, real_moves="all")


def run(backtest, model):
    return backtest.run(model, **({"agents": 12} if model in ("herding", "herding_sv", "mixture") else {}))


@pytest.mark.parametrize(
    "prices",
    [scaled(100, 395, 396), scaled(100, 400), scaled(1.3, 396, 397), scaled(0.01, 100), scaled(0.25, 392)],
    ids=["tick", "last", "small tick", "unit", "split"],
)
def test_a_data_error_moves_no_risk_and_no_score(prices):
    with pytest.warns(mm.DataErrorWarning, match="Left out as a data error, at 200"):
        damaged = Backtest(prices).run("garch")
    clean = with_move(1, 0).run("garch")
    assert risk(damaged, 1) == pytest.approx(risk(clean, 1), rel=0.1)
    assert damaged.scored["log_density"].mean() == pytest.approx(clean.table["log_density"].mean(), abs=0.03)


def test_a_frozen_tail_is_as_if_the_series_ended_before_it():
    frozen = PRICES.copy()
    frozen.iloc[300:] = PRICES.iloc[299]
    damaged, short = Backtest(frozen).run("gjr"), Backtest(PRICES[:300]).run("gjr")
    pd.testing.assert_frame_equal(damaged.scored, short.table, check_freq=False)
    assert risk(damaged, 20) == risk(short, 20)


@pytest.mark.parametrize("model", ["ewma", "paper_arch_sn"])
@pytest.mark.parametrize("factor", [0.5, 1.3, 100])
def test_the_rows_that_judge_a_move_change_no_earlier_row(model, factor):
    futures = [scaled(factor, 350), scaled(factor, 350, 351), scaled(factor, 350, 354)]
    futures += [stormy(futures[0], 351)]
    first, *others = (Backtest(prices).run(model) for prices in futures)
    for prices, other in zip(futures[1:], others, strict=True):
        day = prices.index[(prices != futures[0]).argmax()]
        pd.testing.assert_frame_equal(
            other.table[: day - pd.Timedelta("1h")], first.table[: day - pd.Timedelta("1h")]
        )
        if day in other.table.index:
            assert other.table.loc[day, MADE_BEFORE].equals(first.table.loc[day, MADE_BEFORE])
        assert other.predictive(-40).quantiles(0.05).item() == pytest.approx(other.table["q05"].iloc[-40])


def test_a_halving_that_proves_real_is_shown_scored_and_learned_from():
    prices, day = stormy(scaled(0.5, 380), 381), PRICES.index[380]
    judged, told = Backtest(prices).run("ewma"), Backtest(prices, real_moves=day).run("ewma")
    assert judged.table.loc[day, "return"] < -60
    assert np.isnan(judged.table.loc[day, "log_density"])
    assert judged.scored.loc[day].equals(told.table.loc[day])
    pd.testing.assert_frame_equal(judged.table[-12:], told.table[-12:])
    assert risk(judged, 1) == risk(told, 1)


@pytest.mark.parametrize("model", FORECASTERS)
def test_one_real_crash_makes_no_risk_absurd(model):
    before = risk(run(with_move(1, 0), model), 20)
    assert 2 < before < 15
    assert 0.7 < risk(run(with_move(0.5, 150), model), 20) / before < 1.5
    assert 0.9 < risk(run(with_move(0.5, 399), model), 20) / before < 5


@pytest.mark.parametrize("model", ["herding", "herding_sv"])
def test_a_herd_is_not_calm_after_a_crash(model):
    assert risk(run(with_move(0.5, 399), model), 1) > 1.5 * risk(run(with_move(1, 0), model), 1)


@pytest.mark.parametrize("factor", [0.1, 6])
def test_a_herd_follows_volatility_out_of_its_range(factor):
    returns = np.random.default_rng(1000).standard_normal(500) * np.repeat([1, factor], [400, 100])
    forecast = run(Backtest(np.exp(returns.cumsum() / 100)), "herding")
    assert 0.6 < risk(forecast, 1) / (1.645 * factor) < 1.5


def test_switching_allows_for_steps_without_a_move():
    rng = np.random.default_rng(1000)
    returns = rng.standard_normal(3000) * (rng.random(3000) < 0.3)
    table = mm.forecast(np.exp(returns.cumsum() / 100), "switching", 0.5)
    assert (table["return"] < table["q05"]).mean() == pytest.approx(0.05, abs=0.012)
