"""What the library takes as a series of prices."""

import numpy as np
import pandas as pd
import pytest

from marketmood import InputError
from marketmood.core.arrays import as_prices
from marketmood.core.dates import dates_of
from marketmood.core.observations import as_observations
from marketmood.returns.stylised_facts import stylised_facts

DAYS = pd.bdate_range("2021-02-01", periods=60)
MONTHS = pd.date_range("1998-01-01", periods=60, freq="MS")
PRICES = np.linspace(100, 160, 60)
INDEXES = {
    "timestamps": (DAYS, DAYS),
    "dates": (pd.Index(DAYS.date), DAYS),
    "objects": (DAYS.astype(object), DAYS),
    "categories": (pd.CategoricalIndex(DAYS), DAYS),
    "arrow dates": (pd.Index(DAYS.date, dtype="date32[pyarrow]"), DAYS),
    "periods": (MONTHS.to_period("M"), MONTHS),
    "whole numbers of months": (MONTHS.strftime("%Y%m").astype(int), MONTHS),
    "whole numbers": (DAYS.strftime("%Y%m%d").astype(int), DAYS),
    **{
        form: (DAYS.strftime(form), DAYS)
        for form in ("%Y-%m-%d", "%Y%m%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%b %d, %Y", "%Y年%m月%d日")
    },
    **{
        f"monthly {form}": (MONTHS.strftime(form), MONTHS)
        for form in ("%Y-%m", "%Y.%m", "%YM%m", "%b-%y", "%b %Y", "%d/%m/%Y", "%m/%d/%Y")
    },
    "offsets": (DAYS.tz_localize("America/New_York").astype(str), DAYS.tz_localize("America/New_York")),
}


@pytest.mark.parametrize("kind", INDEXES)
def test_every_kind_of_date_is_read_and_must_ascend(kind):
    index, dates = INDEXES[kind]
    assert dates_of(index).tolist() == dates.tolist()
    series = pd.Series(PRICES, index)
    np.testing.assert_array_equal(as_prices(series), PRICES)
    with pytest.raises(InputError, match=r"oldest first.*iloc\[::-1\]"):
        as_prices(series.iloc[::-1])
    with pytest.raises(InputError, match=r"oldest first.*sort_index"):
        as_prices(series.iloc[[*range(30, 60), *range(30)]])
    with pytest.raises(InputError, match="more than once"):
        as_prices(series.iloc[np.arange(60).repeat(2)])


@pytest.mark.parametrize("index", [range(60)[::-1], np.arange(60)[::-1], [f"t{i}" for i in range(60)]])
def test_row_numbers_and_labels_are_no_dates(index):
    series = pd.Series(PRICES, index)
    assert dates_of(series.index) is None
    np.testing.assert_array_equal(as_prices(series), PRICES)


def yfinance(fields, tickers):
    header = pd.MultiIndex.from_product([fields, tickers], names=["Price", "Ticker"])
    return pd.DataFrame({key: PRICES if key[0] == "Close" else 7.0 for key in header}, DAYS, header)


@pytest.mark.parametrize(
    "frame",
    [
        yfinance(["Close"], ["SPY"]),
        yfinance(["Close", "Volume"], ["SPY"])["Close"],
        yfinance(["Open", "Close", "Volume"], ["SPY"]),
        yfinance(["Open", "Close"], ["SPY"]).swaplevel(axis=1),
        pd.DataFrame({"Date": DAYS.astype(str), "Ticker": "SPY", "close": 1.0, "adj_close": PRICES}),
        pd.DataFrame({"date": DAYS[:30].repeat(2), "time": ["10:00", "11:00"] * 30, "close": PRICES}),
    ],
)
def test_a_frame_gives_its_prices(frame):
    np.testing.assert_array_equal(as_prices(frame), PRICES)
    np.testing.assert_array_equal(as_observations(frame).prices, PRICES)


def test_a_frame_of_one_ticker_gives_its_other_columns():
    assert as_observations(yfinance(["Close", "Volume"], ["SPY"]), ["volume"]).columns["volume"][0] == 7


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (yfinance(["Close"], ["A", "B"]).stack(), "stacked tickers"),
        (yfinance(["Close", "Open"], ["A", "B"]), "several series"),
        (yfinance(["Close"], ["A", "B"]), "price or close, and has A, B"),
        (pd.DataFrame({"symbol": ["A", "B"] * 30, "close": PRICES}), "stacks 2 tickers"),
        (pd.DataFrame({"Date": DAYS.strftime("%m/%d/%Y")[::-1], "Close": PRICES}), "oldest first"),
        (pd.Series(PRICES, DAYS.as_unit("s").asi8[::-1]), "oldest first"),
        (pd.Series(PRICES, pd.Index(range(2020, 1960, -1), name="year")), "oldest first"),
        (pd.Series(PRICES, DAYS.where(DAYS[5] != DAYS)), "row 5 .* NaT"),
        (pd.Series(PRICES, DAYS.strftime("%d. Okt %Y")), "seems to hold dates"),
        (np.ma.masked_greater(PRICES, 159), "position 59 is masked"),
        (PRICES > 0, "must be numbers"),
        (pd.Series(PRICES > 0, dtype=object), "must be numbers"),
        (DAYS, "must be numbers"),
        (pd.Series(DAYS.tz_localize("UTC")), "must be numbers"),
        (list(DAYS.to_numpy()), "must be numbers"),
        (pd.Series(DAYS - MONTHS), "must be numbers"),
    ],
)
def test_refusals(given, message):
    for convert in (as_prices, as_observations):
        with pytest.raises(InputError, match=message):
            convert(given)


def test_a_nullable_gap_is_a_missing_price():
    series = pd.Series([1.5, None, 2.5], dtype="Float64")
    np.testing.assert_array_equal(as_observations(series).prices, [1.5, np.nan, 2.5])


def test_stylised_facts_of_a_series_are_those_of_its_values():
    prices = pd.Series(np.random.default_rng(1002).normal(size=60).cumsum(), DAYS)
    assert (
        stylised_facts(prices.diff())
        == stylised_facts(prices.diff().to_frame())
        == stylised_facts(np.diff(prices))
    )
