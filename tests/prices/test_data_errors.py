"""Errors are found and real moves are kept, with no look-ahead."""

import numpy as np
import pandas as pd
import pytest
from arch.data import nasdaq, sp500, vix, wti

import marketmood as mm
from marketmood.prices.data_errors.screening import screen

ROWS = 400
MOVES = np.random.default_rng(1000).normal(0, 0.01, ROWS)
DATES = pd.bdate_range("2020-01-01", periods=ROWS)
CLEAN = pd.Series(50 * np.exp(MOVES.cumsum()), DATES)


def scaled(factor, first, end=None, prices=CLEAN):
    changed = prices.copy()
    changed.iloc[first:end] *= factor
    return changed


def frozen(first, end=None, prices=CLEAN):
    changed = prices.copy()
    changed.iloc[first:end] = prices.iloc[first - 1]
    return changed


def crashed(factor, row, prices=CLEAN):
    storm = np.zeros(ROWS)
    storm[row], storm[row + 1 : row + 11] = np.log(factor) - MOVES[row], np.resize([0.06, -0.05], 10)
    return prices * np.exp(storm.cumsum())


def left_out(prices, **rulings):
    return np.flatnonzero(~screen(prices, **rulings).hindsight().kept).tolist()


@pytest.mark.parametrize(
    ("prices", "rows"),
    [
        (scaled(100, 200, 201), [200, 201]),
        (scaled(100, 0, 1), [1]),
        (scaled(1.7, 0, 1), [1]),
        (scaled(100, 399), [399]),
        (scaled(0.001, 200, 203), [200, 201, 202, 203]),
        (scaled(100, 200, 260), [200, 260]),
        (scaled(1.25, 200, 201), [200, 201]),
        (scaled(0.01, 397), [397]),
        *((scaled(factor, 300), [300]) for factor in (2 / 3, 1.5, 1 / 2, 2, 1 / 4, 1 / 7, 10)),
        (scaled(1 / 2, 5), [5]),
        (frozen(360), range(360, 400)),
        (frozen(100, 120), range(100, 121)),
        (frozen(1, 50), range(1, 51)),
    ],
)
def test_a_clear_error_is_left_out_and_named(prices, rows):
    screening = screen(prices)
    repaired = screening.hindsight()
    assert left_out(prices) == list(rows)
    assert f"Left out as a data error, at {DATES[rows[0]]:%Y-%m-%d}" in screening.notes()[0]
    np.testing.assert_allclose(
        np.diff(np.log(repaired.prices))[repaired.kept[1:]], MOVES[1:][repaired.kept[1:]]
    )
    assert np.abs(np.diff(np.log(repaired.prices))[~repaired.false[:-1]]).max() < 0.05
    assert left_out(prices, real_moves="all") == []


@pytest.mark.parametrize(
    "prices", [crashed(0.5, 300), crashed(0.25, 300), scaled(0.56, 300), scaled(0.78, 399)]
)
def test_a_real_crash_stays(prices):
    assert left_out(prices) == []


@pytest.mark.parametrize(("factor", "row"), [(0.5, 399), (10, 398), (1 / 13.5, 200)])
def test_an_unclear_move_is_refused_with_two_ways_out(factor, row):
    prices, day = scaled(factor, row), f"{DATES[row]:%Y-%m-%d}"
    with pytest.raises(mm.InputError, match=f"--real-move {day} .*--data-error {day} "):
        screen(prices)
    assert left_out(prices, real_moves=[day]) == []
    assert left_out(prices, data_errors=DATES[row].date()) == [row]
    assert left_out(prices.to_numpy(), data_errors=[row]) == [row]
    assert left_out(prices.set_axis(DATES.strftime("%Y-%m-%d")), data_errors=[day]) == [row]
    assert left_out(prices.tz_localize("Asia/Tokyo").shift(freq="15h"), data_errors=[day]) == [row]


def test_the_user_overrules_the_evidence():
    assert left_out(scaled(1.05, 200, 201), data_errors=DATES[200]) == [200, 201]
    assert left_out(frozen(200, 202), data_errors=DATES[200]) == [200, 201, 202]
    assert left_out(frozen(360), real_moves=DATES[360]) == []
    assert left_out(scaled(2, 200, 201), real_moves=DATES[200]) == []
    with pytest.raises(mm.InputError, match="no row is called '2019-01-01'; the rows run from 2020-01-01"):
        screen(CLEAN, real_moves="2019-01-01")
    with pytest.raises(mm.InputError, match="both"):
        screen(CLEAN, DATES[3], DATES[3])


def test_one_error_does_not_excuse_another():
    split = scaled(100, 307, 308, scaled(100, 303, 304, scaled(1 / 4, 300)))
    assert left_out(split) == [300, 303, 304, 307, 308]
    mixed = CLEAN * np.where(np.random.default_rng(1001).random(ROWS) < 0.4, 100, 1)
    repaired = screen(mixed).hindsight()
    assert np.abs(np.diff(np.log(repaired.prices))[repaired.kept[1:]]).max() < 0.05


def test_missing_prices_shift_no_row():
    prices = scaled(100, 200, 201)
    prices.iloc[[0, 50, 51, 199]] = np.nan
    assert left_out(prices) == [200, 201]


def damaged(seed):
    rng, prices = np.random.default_rng(seed), CLEAN
    for row in rng.integers(1, 120, 5):
        end = rng.choice([row + 1, row + 3, row + 15, None])
        damage = [scaled(rng.choice([0.5, 1.3, 7.4, 100]), row, end, prices), frozen(row, row + 9, prices)]
        prices = [*damage, damage[0], crashed(0.5, row, prices)][rng.integers(4)]
    return prices.to_numpy()[:140]


@pytest.mark.parametrize("seed", range(12))
def test_what_was_known_at_a_row_depends_on_no_later_price(seed):
    prices = damaged(seed)
    whole = screen(prices, refuse=False)
    for first, end in whole.spans():
        for row in range(first, end):
            then = screen(prices[: row + 1], refuse=False).as_of(row + 1)
            for known, later in zip(then, whole.as_of(end), strict=True):
                np.testing.assert_array_equal(known, later[: row + 1])


def test_real_histories_are_left_alone():
    for series in (sp500.load()["Adj Close"], nasdaq.load()["Close"], wti.load(), vix.load()):
        assert not screen(series.dropna()).findings


@pytest.mark.parametrize("seed", range(5))
def test_wild_thin_and_coarse_series_are_left_alone(seed):
    rng = np.random.default_rng(seed)
    spread = np.exp(0.6 * np.sin(np.arange(5000) / 150))
    wild = np.exp(np.cumsum(0.012 * spread * rng.standard_t(4, 5000)))
    pennies = np.maximum(np.round(0.2 * wild**0.2, 2), 0.01)
    thin = pd.Series(wild).where(rng.random(5000) < 0.3).ffill().dropna()
    market = mm.simulate(market={"agents": 20}, observe={"noise": 0.02 * (seed % 2)}, seed=seed).prices
    for prices in (wild, pennies, thin, market):
        assert not [one for one in screen(prices).findings if one.kind != "frozen"]
        assert screen(prices).hindsight().kept.mean() > 0.95


def test_a_model_leaves_errors_out_and_says_so():
    run = mm.simulate(seed=1000)
    clean, prices = mm.fit(run.prices, "gaussian_hmm"), run.prices.copy()
    prices[600:] /= 100
    prices[300] *= 100
    with pytest.warns(mm.DataErrorWarning, match="step 300.*step 600"):
        model = mm.fit(prices, "gaussian_hmm")
        filtered, path = model.filter(prices), model.decode(prices)
        np.testing.assert_array_equal(model.filter(prices[:301]), filtered[:301])
    assert (path == clean.decode(run.prices)).mean() > 0.99
    prices = run.prices.copy()
    prices[-1] /= 7.5
    with pytest.raises(mm.InputError, match="--real-move 999"):
        mm.fit(prices)
