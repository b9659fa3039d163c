"""What every forecasting model owes its users."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from arch.data import nasdaq, sp500

import marketmood as mm
from marketmood.core.targets import load_target
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.forecasting import Backtest

FITTED = [model for model in FORECASTERS if not model.startswith("paper")]
PRICES = sp500.load()["Adj Close"].iloc[700:1201]
RETURNS = 100 * np.diff(np.log(PRICES))
COLUMNS = ["return", "log_density", "pit", "mean", "prob_up", "q01", "q05"]


def edited(*edits):
    returns = RETURNS.copy()
    for place, value in edits:
        returns[place] = value
    return returns


SERIES = {
    "plain": RETURNS,
    "other future": edited((slice(460, None), -3 * RETURNS[460:])),
    "tiny": RETURNS / 1024,
    "zeros": edited((slice(100, 260), 0), (slice(420, 480), 0)),
}


@cache
def backtest(series):
    return Backtest(np.exp(np.cumsum(np.append(0, SERIES[series])) / 100), seed=1000, real_moves="all")


@cache
def run(model, series="plain"):
    few = {"agents": 12} if model in ("herding", "herding_sv", "mixture", "ensemble") else {}
    return backtest(series).run(model, **few)


@pytest.mark.parametrize("model", FORECASTERS)
def test_the_catalog_lists_each_models_own_options(model):
    listing = FORECASTERS[model]
    assert load_target(listing.target).parse({}).model_dump() == listing.options.parse({}).model_dump()


@pytest.mark.parametrize("model", FORECASTERS)
def test_a_future_return_never_changes_an_earlier_forecast(model):
    table, other = run(model).table, run(model, "other future").table
    pd.testing.assert_frame_equal(table[:60], other[:60], check_exact=True)
    made_before = ["mean", "prob_up", "q01", "q05"]
    assert table.iloc[60][made_before].equals(other.iloc[60][made_before])
    assert not table["q05"][61:].equals(other["q05"][61:])


@pytest.mark.parametrize("model", FORECASTERS)
def test_the_density_integrates_to_one_and_to_the_table(model):
    fitted, nodes = run(model), np.linspace(-9, 9, 3001)
    grid, row = np.sinh(nodes), fitted.table.iloc[37]
    mass = fitted.density(37, grid) * np.cosh(nodes) * (nodes[1] - nodes[0])
    assert mass.sum() == pytest.approx(1, abs=1e-6)
    assert mass @ grid == pytest.approx(row["mean"], abs=1e-4)
    below = np.interp([row["q01"], row["q05"], 0, row["return"]], grid, mass.cumsum() - mass / 2)
    np.testing.assert_allclose(below, [0.01, 0.05, 1 - row["prob_up"], row["pit"]], atol=1e-4)
    assert np.log(fitted.density(37, row["return"]))[0] == pytest.approx(row["log_density"], abs=1e-12)


@pytest.mark.parametrize("model", FITTED)
def test_simulated_paths_start_from_the_exact_outlook(model):
    fitted, levels = run(model), np.array([0.01, 0.05, 0.5, 0.9])
    belief = fitted.latest.walker(0).catch_up(backtest("plain").series.bars)
    first = fitted.latest.draw_totals(belief, 40_000, 2, np.random.default_rng(1000))[:, 0]
    outlook = fitted.outlook([1, 10], paths=2000)
    reached = (first[:, None] < outlook[1].quantiles(levels)).mean(axis=0)
    assert (np.abs(reached - levels) < 4 * np.sqrt(levels * (1 - levels) / 40_000)).all()
    assert (
        outlook[10].expected_shortfall(0.05)
        > outlook[10].value_at_risk(0.05)
        > outlook[1].value_at_risk(0.05)
    )
    assert np.array_equal(outlook[10].draws, fitted.outlook([1, 10], paths=2000)[10].draws)


@pytest.mark.parametrize("model", FITTED)
def test_the_scale_of_returns_does_not_matter(model):
    table, tiny = run(model).table, run(model, "tiny").table
    np.testing.assert_allclose(tiny["log_density"] - np.log(1024), table["log_density"], atol=0.01)


@pytest.mark.parametrize("model", FITTED)
def test_runs_of_zeros_do_not_collapse_the_variance(model):
    table = run(model, "zeros").table
    assert table["log_density"].max() < np.log(1 / (0.1 * np.sqrt(2 * np.pi)))
    assert table["log_density"].median() > -2
    assert table["q05"].between(-10, -0.1).all()


def test_rows_are_labelled_as_the_later_price():
    table = mm.forecast(PRICES, agents=8, starts=2)
    assert list(table) == [*COLUMNS, "buyers"]
    assert table.index.equals(PRICES.index[401:])
    np.testing.assert_array_equal(table["return"], RETURNS[400:])
    plain = mm.forecast(list(PRICES), "garch", 0.5)
    assert list(plain) == COLUMNS
    assert list(plain.index) == list(range(251, 501))


def test_the_outlook_is_the_next_forecast_of_a_fit_on_all_prices():
    longer = Backtest(PRICES[:400], 398).run("gjr").table.iloc[-1]
    shorter = Backtest(PRICES[:399], 0.5).run("gjr").outlook([1])[1]
    assert 1 < shorter.value_at_risk(0.01) / -longer["q01"] < 1.01


def test_the_outlook_carries_the_uncertainty_of_the_mean():
    returns = np.random.default_rng(1000).standard_normal(200)
    fitted = mm.fit_forecaster(prices := np.exp(np.append(0, returns).cumsum() / 100), "arch1")
    # The textbook variance of a sum of h future values, when their mean was estimated from n.
    expected = returns.var() * 400 * (1 + 400 / 200)
    assert fitted.outlook(prices, [400], paths=4000)[400].draws.var() == pytest.approx(expected, rel=0.1)


def test_any_row_of_a_long_table_can_be_drawn_again():
    fitted = Backtest(PRICES, 0.3, seed=1000).run("herding_sv", starts=1)
    for step in (0, 200, -1):
        row = fitted.table.iloc[step]
        assert fitted.predictive(step).log_density(row["return"])[0] == row["log_density"]


def test_the_mixture_pools_fits_that_are_made_once():
    reports = []
    shared = Backtest(PRICES, seed=1000, progress=lambda task, share: reports.append((task, share)))
    mixture = shared.run("mixture", agents=8)
    parts = shared.run("herding_sv", agents=8), shared.run(mixture.parameters["baseline"])
    weight = mixture.parameters["weight"]
    first, second = (np.exp(part.table["log_density"]) for part in parts)
    np.testing.assert_allclose(mixture.table["log_density"], np.log(weight * first + (1 - weight) * second))
    assert reports.count(("herding_sv: fitting", 0.0)) == reports.count(("gjr: fitting", 0.0)) == 1
    assert ("mixture: forecasting", 1.0) in reports


def test_the_window_bounds_the_fit():
    recent = Backtest(PRICES[200:], 200 / 300).fit("garch").fit.parameters
    windowed = Backtest(PRICES).fit("garch", window=200).fit.parameters
    assert windowed["beta"] == pytest.approx(recent["beta"], abs=1e-3)


@pytest.mark.parametrize("index", [sp500, nasdaq], ids=["sp500", "nasdaq"])
def test_herding_holds_its_own_on_the_indices(index):
    indices = Backtest(index.load()["Adj Close"], seed=1000)
    models = ("arch1", "garch", "gjr", "herding", "herding_sv", "mixture", "ensemble", "sv")
    score = {model: indices.run(model).table["log_density"].mean() for model in models}
    assert score["herding"] > max(score["arch1"] + 0.20, score["garch"] + 0.025)
    assert score["herding_sv"] > score["gjr"] - 0.005
    assert score["ensemble"] > score["mixture"] >= score["gjr"]
    assert score["sv"] > score["gjr"]


@pytest.mark.parametrize(
    ("prices", "arguments", "message"),
    [
        (PRICES[:40], {}, "too few prices.*at least 64"),
        (np.ones(200), {}, "all but constant"),
        (RETURNS, {}, "not returns"),
        (PRICES, {"train": 1.0}, "between 0 and 1"),
        (PRICES, {"train": "most"}, "between 0 and 1"),
        (PRICES, {"seed": -1}, "seed should be"),
        (PRICES, {"model": "hearding"}, "did you mean 'herding'"),
        (PRICES, {"agent": 10}, "herding.agent: unknown key"),
        (PRICES, {"agents": 10**6}, "herding.agents.*200"),
    ],
)
def test_bad_input_is_named(prices, arguments, message):
    with pytest.raises(mm.InputError, match=message):
        mm.forecast(prices, **arguments)


def test_bad_requests_of_a_fit_are_named():
    fitted = run("ewma")
    with pytest.raises(mm.InputError, match="0 to 99"):
        fitted.density(100, [0.0])
    with pytest.raises(mm.InputError, match="horizons"):
        fitted.outlook([0])
    with pytest.raises(mm.InputError, match="the limit"):
        fitted.outlook([10**6])
