"""Adjustment columns, further columns and whole bars."""

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from marketmood.prices.reading import read_price_file

BEFORE = np.where(np.arange(60) < 35, 4.0, 1)  # a split of 4 for 1
ON_THE_DAY = np.where(np.arange(60) == 35, 4.0, 1)


def same_bars(read, expected):
    pd.testing.assert_frame_equal(read, expected, check_freq=False, rtol=1e-9)


@pytest.mark.parametrize(
    ("price", "factor", "values"),
    [
        ("PRC", "CFACPR", BEFORE),
        ("dlyprc", "dlycumfacpr", BEFORE),
        ("DlyPrc", "DlyFacPrc", ON_THE_DAY),
        ("PRC", "FACPR", np.where(ON_THE_DAY > 1, 3, np.nan)),
        ("Price or Bid/Ask Average", "Cumulative Factor to Adjust Prices", BEFORE),
        ("prccd", "ajexdi", BEFORE),
        ("close", "adj_factor", 12 / BEFORE),
        ("4. close", "8. split coefficient", ON_THE_DAY),
        ("Close", "Split Ratio", ON_THE_DAY),
        ("Close", "AdjustmentFactor", 1 / ON_THE_DAY),
        ("Close", "Stock Splits", np.where(ON_THE_DAY > 1, 4, 0)),
    ],
)
def test_a_factor_is_applied_once(price, factor, values, save, truth, same):
    split = pd.DataFrame({price: truth * BEFORE, "CFACSHR": 9, factor: values})[::-1]
    prices = mm.read_prices(save(split.to_csv()))
    same(prices)
    assert f"adjusted by column '{factor}'" in prices.attrs["source"]
    same(mm.read_prices(save(split.assign(**{price: truth}).to_csv())))


def test_crsp_divides_by_small_and_later_splits_too(save, truth, same):
    factors = np.where(BEFORE > 1, 2.1, 2)
    same(mm.read_prices(save(pd.DataFrame({"PRC": truth * factors, "CFACPR": factors}).to_csv())))


@pytest.mark.parametrize("name", ["PRC", "prc", "MthPrc"])
def test_crsp_signs_and_symbols(name, save, truth, same):
    signed = truth * np.where(np.arange(60) % 3, -1, 1)
    signed[pd.Timestamp("2021-05-10")] = 0
    one = pd.DataFrame(
        {"PERMNO": 10001, "HdrCUSIP": 12345678, "TICKER": "AAA", name: signed, "DlyCap": 5 * truth}
    )
    path = save(pd.concat([one.assign(PERMNO=7, TICKER="BBB", **{name: truth / 2}), one]).to_csv())
    same(mm.read_prices(path, symbol="AAA"))
    same(mm.read_prices(path, symbol="10001"))


def test_the_commands_take_splits_out_of_a_close_that_was_asked_for(save, truth, same):
    dividend = np.where(np.arange(60) < 10, 0.98, 1)
    path = save(pd.DataFrame({"Close": truth * BEFORE, "Adj Close": truth * dividend}).to_csv())
    file = read_price_file(path, "Close")
    same(file.prices)
    assert "'Adj Close' shows are taken out: 2021-04-05." in file.describe()
    same(mm.read_prices(path, "Close"), truth * BEFORE)
    sinking = save(pd.DataFrame({"Close": truth, "Adj Close": truth - 990}).to_csv())
    same(read_price_file(sinking, "Close").prices)


def test_further_columns_follow_the_rows_of_the_prices(save, rows, truth):
    lines = rows("BBB;{d:%F};{c};{i},5;{i}K")
    lines[3] = lines[3].replace(";3,5;", ";1.2.3;")
    path = save("Ticker;Date;Close;VIX;Vol.", rows("AAA;{d:%F};{c};7;7"), "BBB;2021-01-04;;9;9", lines[::-1])
    others = read_price_file(path, symbol="BBB", also=["vix", 5]).others
    expected = pd.DataFrame({"vix": np.arange(60) + 0.5, "5": np.arange(60) * 1e3}, truth.index)
    expected.iloc[3, 0] = np.nan
    same_bars(others, expected)
    with pytest.raises(mm.InputError, match=r"no column 'VIXX'.*did you mean 'VIX'"):
        read_price_file(path, symbol="BBB", also=["VIXX"])


def test_a_further_column_is_the_symbols_own_or_another_symbols_price(save, bars, same):
    path = save(pd.concat({"^VIX": bars / 2, "SPY": bars}, axis=1).swaplevel(axis=1).to_csv())
    others = read_price_file(path, symbol="SPY", also=["volume", "^VIX"]).others
    same(others["volume"], bars["volume"])
    same(others["^VIX"], bars["close"] / 2)


def raw(bars):
    return bars.mul(BEFORE, axis=0).assign(volume=bars["volume"] / BEFORE)


FILES = {
    "plain": lambda b: b.assign(**{"Open interest": 5, "52W High": 2000}).iloc[:, ::-1].to_csv(),
    "adjusted close": lambda b: raw(b).assign(**{"Adj Close": b["close"]}).to_csv(),
    "all adjusted": lambda b: raw(b).join(b.add_prefix("adj_")).to_csv(),
    "only adjusted": lambda b: b.add_prefix("Adj. ").to_csv(),
    "factor": lambda b: raw(b).assign(splitFactor=ON_THE_DAY).to_csv(),
    "no header": lambda b: raw(b).assign(a=b["close"]).to_csv(header=False),
    "german": lambda b: b.set_axis(["Erster", "Hoch", "Tief", "Schluss", "Volumen"], axis=1).to_csv(sep=";"),
    "tickers in names": lambda b: (b * 2).add_prefix("AAA.").join(b.add_prefix("BBB.")).to_csv(),
    "tickers above": lambda b: pd.concat({"AAA": b * 2, "BBB": b}, axis=1).to_csv(),
    "tickers in rows": lambda b: pd.concat({"AAA": b * 2, "BBB": b}, names=["symbol"]).to_csv(),
}


@pytest.mark.parametrize("kind", FILES)
def test_bars_are_adjusted_alike(kind, save, bars):
    same_bars(mm.read_bars(save(FILES[kind](bars)), symbol="BBB" if "tickers" in kind else None), bars)


def test_an_adjusted_close_alone_leaves_no_raw_columns_beside_it(save, bars):
    frame = raw(bars).drop(columns=["close", "volume"]).assign(adjclose=bars["close"])
    same_bars(mm.read_bars(save(frame.to_csv())), bars[["close"]])


def test_a_split_that_the_sample_of_rows_misses(save):
    prices = pd.Series(np.linspace(50, 90, 5000), pd.date_range("2000", periods=5000))
    frame = pd.DataFrame({"Close": prices.where(prices.index > "2001-02-02", 2 * prices), "Split": np.nan})
    frame.loc["2001-02-03", "Split"] = 2
    np.testing.assert_allclose(mm.read_prices(save(frame.to_csv())), prices)


def test_a_dividend_leaves_the_volume_alone(save, bars):
    ratio = np.where(BEFORE > 1, 0.98, 1)
    read = mm.read_bars(save(bars.assign(adjclose=bars["close"] * ratio).to_csv()))
    same_bars(read, bars.mul(ratio, axis=0).assign(volume=bars["volume"]))


def test_a_bad_cell_costs_only_that_cell(save, bars):
    cells, expected = bars.astype(object), bars.copy()
    damage = [("open", 0), ("open", 5000), ("high", 1), ("high", "n/a"), ("low", 5000), ("volume", 0)]
    for row, (column, cell) in enumerate(damage):
        cells.loc[bars.index[row], column], expected.loc[bars.index[row], column] = cell, np.nan
    same_bars(mm.read_bars(save(cells.to_csv())), expected)
    wrong = bars.assign(adjclose=bars["close"], close=bars["close"].mask(bars.index == "2021-03-01", 5))
    same_bars(mm.read_bars(save(wrong.to_csv())), bars)
    same_bars(mm.read_bars(save(bars[["close"]].assign(volume=0).to_csv())), bars[["close"]])
