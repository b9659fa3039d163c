"""Each refusal names its place and its way out, and that way out works."""

import re

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from marketmood.prices import grid, reading


def refused(path, pattern, **options):
    with pytest.raises(mm.InputError, match=pattern) as caught:
        mm.read_prices(path, **options)
    assert path.name in str(caught.value)


def test_day_and_month(save):
    months = pd.date_range("2019-01-01", periods=30, freq="MS")
    path = save("Date,Close", [f"{month:%d/%m/%Y},{100 + i}" for i, month in enumerate(months)])
    refused(path, "line 3: '01/02/2019' can be 2019-02-01 or 2019-01-02.*--date-order dmy")
    assert mm.read_prices(path, date_order="dmy").index.tolist() == months.tolist()


def test_one_late_date_tells_day_from_month(save):
    times = pd.date_range("2021-03-02", "2021-03-13", freq="10min")
    lines = [f"{time:%d/%m/%Y %H:%M},{100 + i}" for i, time in enumerate(times)]
    assert mm.read_prices(save("Date,Close", lines)).index.tolist() == times.tolist()


def test_decimal_mark(save, rows):
    path = save("Date,Close", rows('{d:%F},"85,1{i:02}"'))
    refused(path, "line 2: '85,100' can be 85.100 or 85100.*--decimal")
    assert mm.read_prices(path, decimal="comma").iloc[1] == 85.101
    assert mm.read_prices(path, decimal="point").iloc[1] == 85_101


def test_conflicting_dates(save, rows, truth, same):
    path = save("Date,Close", rows("{d:%F},{p}"), "2021-02-16,7")
    refused(path, "line 62: '2021-02-16' has the price 7, but .* on line 3.*--duplicates")
    same(mm.read_prices(path, duplicates="first"))
    assert mm.read_prices(path, duplicates="last").iloc[1] == 7


@pytest.mark.parametrize("price", ["0", "-36.98", "−5", "(5.25)", "-$5"])
def test_zero_or_below(price, save, rows, same):
    lines = rows("{d:%F},{p}")
    path = save("A title", "", "Date,Close", lines[:5], "", "short", f"2021-02-20,{price}", lines[5:])
    refused(path, "line 11: the price is [-0].*--skip-nonpositive")
    same(mm.read_prices(path, skip_nonpositive=True))


@pytest.mark.parametrize("place", [0, 5, 60])
@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("2021-02-30,950", "'2021-02-30' is not a date"),
        ("2021-02-20,9.5.0", "the price '9.5.0' is not a number"),
        ("2021-02-20,1.2K", "the price '1.2K' is not a number"),
        ('2021-02-20,"950,25"', "the price '950,25' is not a number"),
        ("2021-02-20,1,050.25", "it has 3 cells for 2 columns"),
        ("2O21-02-20,950", "'2O21-02-20' is not a date"),
    ],
)
def test_damaged_rows(line, problem, place, save, rows, same):
    lines = rows("{d:%F},{p}")
    path = save("Date,Close", lines[:place], line, lines[place:])
    refused(path, f"line {place + 2}: {problem}.*--skip-unreadable")
    same(mm.read_prices(path, skip_unreadable=True))


def test_the_origin_of_a_count_of_days(save):
    path = save("date,close", [f"{21916 + i},{100 + i}" for i in range(40)])
    refused(path, "line 2: .* 21916 can be 1960-01-01 or 2020-01-02.*--date-origin 1960-01-01")
    assert str(mm.read_prices(path, date_origin="1960-01-01").index[0].date()) == "2020-01-02"


def test_dates_that_scramble_the_prices(save):
    days = pd.bdate_range("2021-01-04", periods=200)
    lines = [f"{day:%-d.%m},{100 + abs(i - 80)}" for i, day in enumerate(days)]
    refused(save("Date,Close", lines), r"line \d+: .* seem to be misread")


def test_rows_sorted_by_price_are_not_taken_for_scrambled(save, truth, same):
    same(mm.read_prices(save(truth.sort_values().rename("Close").to_csv())))


def advice(path, **options):
    with pytest.raises(mm.InputError) as caught:
        mm.read_prices(path, **options)
    return re.findall(r"(--[a-z-]+(?: [^\s(]+)?) \(", str(caught.value))


def test_a_series_that_sinks_through_zero_is_not_patched(save, truth):
    frame = pd.DataFrame({"Close": truth, "Adj Close": truth - truth.quantile(0.1)})
    assert advice(save(frame.to_csv()), column="Adj Close") == ["--column Close"]
    assert advice(save(frame["Adj Close"].to_csv())) == []


def test_no_advice_loses_most_of_the_rows(save, rows):
    assert advice(save("Year,Close", [f"{1950 + i // 12},{100 + i}" for i in range(600)])) == []
    assert advice(save("Date,Close", rows("{d:%F},{p:,}"))) == []
    ticks = [f"{day:%F},{100 + i}" for i, day in enumerate(pd.bdate_range("2021", periods=30).repeat(9))]
    assert advice(save("Date,Close", ticks)) == ["--duplicates first", "--duplicates last"]


def test_the_column_advised_is_a_series_of_prices(save, bars):
    frame = pd.DataFrame({"Lots": bars["volume"], "Bid": bars["low"], "Ask": bars["high"]})
    assert advice(save(frame.to_csv())) == ["--column Bid"]
    counters = [f"{2001 + i // 12},{i % 12 + 21},{price}" for i, price in enumerate(bars["close"])]
    assert advice(save(counters)) == ["--column 3"]


def test_a_way_out_may_lead_to_another_question(save, rows):
    assert advice(save("Date,Bid,Ask", rows("{d:%F},{p},{x}"), "2021-06-01,0,0")) == ["--column Bid"]


@pytest.mark.parametrize("error", ["#NAME?", "#N/A", "#WERT!"])
def test_a_formulas_error_in_place_of_a_date(error, save, rows, same):
    same(prices := mm.read_prices(save("Date,Close", f"{error},950", rows("{d:%F},{p}"))))
    assert "1 with an error for a date" in prices.attrs["source"]


def test_a_download_cut_short(save, rows):
    path = save("Date,Close,Volume", rows("{d:%F},{p},7"))
    path.write_bytes(path.read_bytes()[:-8])
    refused(path, "line 61: the file ends in the middle")


def test_an_open_quote_swallows_nothing(save, rows):
    lines = rows("{d:%F},{p},7")
    refused(save("Date,Close,Volume", lines[:30], '2021-03-27,9,"7', lines[30:]), "line 32: a quotation mark")


@pytest.mark.parametrize("template", ["{d:%F},{c}", "{d:%F},{p:,}"])
def test_unquoted_commas(template, save, rows):
    refused(save("Date,Close", rows(template)), r"line \d+: it has 3 cells for 2 columns")


@pytest.mark.parametrize("form", ["{:.5f}", "{:.2%}", "gross"])
def test_returns(form, save, truth):
    returns = truth.pct_change().dropna()
    cells = (1 + returns).map(str) if form == "gross" else returns.map(form.format)
    path = save(cells.rename("Close").to_csv())
    refused(path, "'Close' holds returns, not prices.*cumprod", skip_nonpositive=True)
    if form == "gross":
        np.testing.assert_allclose(mm.read_prices(path, not_returns=True), 1 + returns)


@pytest.mark.parametrize(
    ("header", "template", "options", "pattern"),
    [
        ("Date,Bid,Ask", "{d:%F},{p},{x}", {}, "several columns could be the price: Bid, Ask.*--column"),
        (",Share,Deflated\nDate,P,Price", "{d:%F},{p},{x}", {}, "Share P, Deflated Price.*--column P"),
        ("Date,Close", "{d:%F},{p}€", {"encoding": "ascii"}, "not text in ascii"),
        ("Date,Nominal,Real\n,Index,Price", "{d:%F},{p},{x}", {}, "Nominal Index, Real Price"),
        ("Date,Close,Close", "{d:%F},{p},{x}", {}, "several columns could be the price: #2, #3"),
        ("", "{d:%F},{p},{x}", {}, "several columns could be the price: #2, #3"),
        ("Date,Open,Volume", "{d:%F},{p},{i}", {}, "no column is named as a closing price"),
        ("Date,Return", "{d:%F},{p}", {}, "holds returns"),
        ("Date,Close", "{d:%F},{p}", {"column": "Clse"}, "no column 'Clse'.*did you mean 'Close'"),
        ("Date,Close", "{d:%F},{p}", {"symbol": "IBM"}, "no symbol 'IBM'"),
        ("Date,Close", "{d:%F},{p}", {"column": "Date"}, "no column 'Date'"),
        ("Date,Close", "{d:%F},5", {}, "constant: every price is 5"),
        ("Date,Close", "{d:%F},{p}", {"at_least": 61}, "too few rows.* 60 usable prices"),
        ("Date,Close", "lot{i}b,{p}", {}, "line 2: 'lot0b' is not a date"),
        ("Date,Close", "{d:%F},null", {}, "holds a price"),
        ("Date,Close", "{d:%m/%d/%Y},{p}", {"date_order": "dmy"}, "line 2: '02/15/2021' is not a date"),
    ],
)
def test_columns(header, template, options, pattern, save, rows):
    refused(save(header, rows(template)), pattern, **options)


@pytest.mark.parametrize(
    ("content", "pattern"),
    [
        (b"", "empty"),
        (b"Date,Close\n", "holds a price"),
        (b"Date,Close\n2021-01-04,5\n", "too few rows"),
        (b"<!DOCTYPE html>\n<p>Sign in</p>", "web page"),
        (b'{"close": [1, 2]}', "JSON"),
        (bytes(range(256)), "not text"),
        (b"PAR1 cut short", "damaged"),
        (b"PK\x03\x04 cut short", "no readable workbook"),
    ],
)
def test_no_table(content, pattern, tmp_path):
    (tmp_path / "prices.csv").write_bytes(content)
    refused(tmp_path / "prices.csv", pattern)


def test_no_file(tmp_path):
    refused(tmp_path / "absent.csv", "cannot read")
    refused(tmp_path, "not a file")


def test_limits(save, rows, monkeypatch):
    path = save("Date,Close", rows("{d:%F},{p}") * 5)
    monkeypatch.setattr(grid, "MAX_STEPS", 50)
    refused(path, "301 rows, and the limit is 50")
    monkeypatch.setattr(reading, "MAX_BYTES", 1000)
    refused(path, "bytes, and the limit is 1,000")


def test_unknown_option(tmp_path):
    with pytest.raises(mm.InputError, match=r"decimals: unknown key; did you mean 'decimal'"):
        mm.read_prices(tmp_path / "prices.csv", decimals="comma")
    with pytest.raises(mm.InputError, match="encoding: should name an encoding"):
        mm.read_prices(tmp_path / "prices.csv", encoding="base64")
