"""The ways to write a date and a price."""

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date
from babel.numbers import format_currency
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import marketmood as mm


@pytest.mark.parametrize(
    "form",
    [
        *("%Y/%m/%d", "%Y%m%d", "%y%m%d", "%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%y", "%-m/%-d/%y", "%y-%m-%d"),
        *("%d %b %Y", "%d-%b-%y", "%d%b%Y", "%B %-d, %Y", "%a, %d %b %Y", "%A, %B %d, %Y", "%Y-%b-%d"),
        *("%Y. %m. %d.", "%FT00:00:00Z", "%FT00:00:00.000", "%-m/%-d/%Y 12:00:00 AM", "%Y%m%d 000000"),
        *("%Y%m%d0000", "%Y%m%d000000", "%d.%m.%Y 00:00:00.000 GMT+0100", "%m%d%Y", "%d%m%Y"),
        *("%-d.%m%Y", "%-m.%d%Y", "%Y.%m%d", "%-d,%m%Y", "%-m%d%y", "%-d.%m%y", "%d%m.%Y", "%Y%m.%d"),
    ],
)
def test_date_forms(form, save, rows, same):
    same(mm.read_prices(save("Date;Close", rows(f"{{d:{form}}};{{p}}")[::-1])))


@pytest.mark.parametrize("language", ["de", "fr", "es", "it", "pt", "nl", "pl", "sv", "tr", "ru", "hu", "ko"])
@pytest.mark.parametrize("length", ["medium", "long"])
def test_month_names(language, length, save):
    days = pd.date_range("2020-01-15", periods=40, freq="10D")
    lines = [f"{format_date(day, length, language)};{100 + i}" for i, day in enumerate(days)]
    assert mm.read_prices(save("Date;Close", lines)).index.tolist() == days.tolist()


@pytest.mark.parametrize(
    "form",
    ["%Y-%m", "%Y%m", "%b %Y", "%m/%Y", "%YM%m", "%b-%y", "%Y.%m", "%Y.%-m", "%m.%Y", "%Y:%m", "%Y %b"],
)
def test_months(form, save):
    months = pd.date_range("1998-01-01", periods=40, freq="MS")
    lines = [f"{month:{form}},{100 + i}" for i, month in enumerate(months)]
    assert mm.read_prices(save("Date,Close", lines)).index.tolist() == months.tolist()


MONTHS = {
    "numbers": ("Year,Month,Price", lambda m: f"{m.year},{m.month}"),
    "month first": ("Monat,Jahr,Kurs", lambda m: f"{m:%m},{m.year}"),
    "names": ("Month,Year,Price", lambda m: f"{m:%B},{m.year}"),
    "periods": ("Year,Period,Value", lambda m: f"{m.year},M{m:%m}"),
    "year written once": ("Year,Month,Price", lambda m: f"{m.year if m.month == 1 else ''},{m:%b}"),
    "october as .1": ("Date,Price", lambda m: f"{m.year + m.month / 100:g}"),
    "fractions": ("time,Price", lambda m: f"{m.year + (m.month - 1) / 12:.3f}"),
    "middles": ("Date,Price", lambda m: f"{m.year + (m.month - 0.5) / 12:.2f}"),
    "no header": ("", lambda m: f"{m:%Y.%m}"),
    "quarters": ("Year,Quarter,Price", lambda m: f"{m.year},{m.quarter}"),
    "quarters, named": ("Year,Qtr,Price", lambda m: f"{m.year},Q{m.quarter}"),
    "quarters after a point": ("Date,Price", lambda m: f"{m.year}.{m.quarter}"),
    "quarters as fractions": ("Date,Price", lambda m: f"{m.year + (m.quarter - 1) / 4:g}"),
}


@pytest.mark.parametrize("kind", MONTHS)
def test_months_in_parts_and_as_decimals(kind, save):
    header, write = MONTHS[kind]
    months = pd.date_range("1998-01-01", periods=40, freq="QS" if "quarters" in kind else "MS")
    lines = [f"{write(month)},{100 + i}.5" for i, month in enumerate(months)]
    assert mm.read_prices(save(header, lines)).index.tolist() == months.tolist()


def test_steps_may_be_fractions(save):
    assert mm.read_prices(save("time,price", [f"{i / 4},{100 + i}" for i in range(50)])).index[1] == 0.25


def test_two_digit_years_make_one_span(save):
    days = pd.date_range("1930-01-20", "2020-01-01", freq="400D")
    lines = [f"{day:%m/%d/%y},{100 + i}" for i, day in enumerate(days)]
    assert mm.read_prices(save("Date,Close", lines)).index.tolist() == days.tolist()


@pytest.mark.parametrize("header", ["timestamp,close", "open_time,close", ""])
@pytest.mark.parametrize("units", [(1,), (10**3,), (10**6,), (10**9,), (10**3, 10**6)])
def test_epochs(header, units, save, truth, same):
    counts = [int(day.timestamp()) * units[i * len(units) // 60] for i, day in enumerate(truth.index)]
    same(mm.read_prices(save(header, [f"{count},{p}" for count, p in zip(counts, truth, strict=True)])))


def test_seconds_since_1960(save):
    days = pd.bdate_range(pd.Timestamp.now().normalize() - pd.Timedelta(days=400), periods=60)
    lines = [f"{(day - pd.Timestamp('1960')).total_seconds():.0f},{100 + i}" for i, day in enumerate(days)]
    assert mm.read_prices(save("datetime,close", lines)).index.tolist() == days.tolist()


def test_epochs_across_1970(save):
    days = pd.date_range("1962-01-01", periods=60, freq="100D")
    lines = [f"{int(day.timestamp()) * 1000},{100 + i}" for i, day in enumerate(days)]
    assert mm.read_prices(save("timestamp,close", lines)).index.tolist() == days.tolist()


@pytest.mark.parametrize("origin", ["1899-12-30", "1960-01-01", "1970-01-01"])
@pytest.mark.parametrize(("start", "bars"), [("2021-02-15", "B"), ("2001-01-31", "ME")])
def test_the_calendar_tells_where_a_count_of_days_starts(origin, start, bars, save):
    days = pd.date_range(start, periods=60, freq=bars)
    lines = [f"{(day - pd.Timestamp(origin)).days},{100 + i}" for i, day in enumerate(days)]
    assert mm.read_prices(save("Date,Close", lines)).index.tolist() == days.tolist()


def counted(times, origin, unit):
    return [
        f"{(time - pd.Timestamp(origin)) // pd.Timedelta(1, unit)},{100 + i}" for i, time in enumerate(times)
    ]


@pytest.mark.parametrize("unit", ["D", "s", "ms"])
def test_a_count_that_fits_two_calendars_is_refused(unit, save):
    """Ten years on, Monday to Friday is Sunday to Thursday."""
    days = pd.bdate_range("2005-03-01", periods=60)
    path = save("Date,Close", counted(days, "1960-01-01", unit))
    with pytest.raises(mm.InputError, match="--date-origin 1960-01-01"):
        mm.read_prices(path)
    assert mm.read_prices(path, date_origin="1960-01-01").index.tolist() == days.tolist()


def test_sundays_in_sas_do_not_pass_for_mondays_in_a_spreadsheet(save):
    days = pd.bdate_range("2021-03-01", periods=60, freq="C", weekmask="Sun Mon Tue Wed Thu")
    with pytest.raises(mm.InputError, match="--date-origin 1960-01-01"):
        mm.read_prices(save("Date,Close", counted(days, "1960-01-01", "D")))


@pytest.mark.parametrize(
    ("times", "origin"),
    [
        (pd.bdate_range("2024-03-01", periods=60), "1960-01-01"),
        (pd.date_range("2001-01-31", periods=60, freq="ME"), "1960-01-01"),
        (pd.bdate_range("2015-03-02", periods=60) - pd.Timedelta(hours=9), "1970-01-01"),  # Tokyo's midnights
        (pd.date_range("2015-03-01", periods=60, freq="W-SUN"), "1970-01-01"),
        (pd.date_range("2015-03-01", periods=60, freq="h"), "1970-01-01"),
        (pd.date_range("2015-03-01", periods=60), "1970-01-01"),
    ],
)
def test_seconds_are_unix_times_unless_the_calendar_denies_it(times, origin, save):
    assert mm.read_prices(save("time,close", counted(times, origin, "s"))).index.tolist() == times.tolist()


@pytest.mark.parametrize(
    ("header", "form"), [("Date,Hour,Minute,Close", "%F,%-H,%-M"), ("", "%Y%m%d,%-H%M"), ("", "%F,%H%M%S")]
)
def test_times_as_numbers(header, form, save):
    times = pd.date_range("2021-03-14", periods=60, freq="50min")
    lines = [f"{time:{form}},{100 + i}" for i, time in enumerate(times)]
    assert mm.read_prices(save(header, lines)).index.tolist() == times.tolist()


@pytest.mark.parametrize("form", ["%F,%H:%M", "%Y%m%d,%H%M%S", "%Y%m%d,%-H%M", "%m/%d/%Y,%-I:%M:%S %p"])
def test_separate_times(form, save):
    times = pd.date_range("2021-03-14", periods=60, freq="50min")
    lines = [f"{time:{form}},{100 + i}" for i, time in enumerate(times)]
    assert mm.read_prices(save("Date,Time,Close", lines)).index.tolist() == times.tolist()


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Berlin", "Australia/Sydney", "Asia/Kolkata"])
def test_daily_prices_keep_their_local_date(zone, save, truth, same):
    same(mm.read_prices(save(truth.tz_localize(zone).rename("Close").to_csv())))


def test_intraday_prices_keep_their_order_when_clocks_go_back(save):
    times = pd.date_range("2021-11-06", periods=60, freq="h", tz="America/New_York")
    prices = mm.read_prices(save("Datetime,Close", [f"{time},{100 + i}" for i, time in enumerate(times)]))
    assert prices.index.tolist() == times.tolist()
    assert prices.is_monotonic_increasing


@pytest.mark.parametrize(
    ("currency", "language"),
    [
        *(("USD", "en_US"), ("EUR", "de_DE"), ("EUR", "fr_FR"), ("CHF", "de_CH"), ("BRL", "pt_BR")),
        *(("PLN", "pl_PL"), ("SEK", "sv_SE"), ("INR", "en_IN"), ("GBP", "en_GB"), ("USD", "nl_NL")),
    ],
)
@pytest.mark.parametrize("scale", [1, 1000])
def test_money(currency, language, scale, save, truth, same):
    lines = [
        f'{day:%F},"{format_currency(p * scale, currency, locale=language)}"' for day, p in truth.items()
    ]
    same(mm.read_prices(save("Date,Close", lines)), truth * scale)


def test_a_neighbour_settles_the_decimal_mark(save, rows):
    assert mm.read_prices(save("Date,Close,Var. %", rows('{d:%F},"85,1{i:02}","0,2%"'))).iloc[1] == 85.101
    assert mm.read_prices(save("Date,Close,Var. %", rows('{d:%F},"85,1{i:02}","0.2%"'))).iloc[1] == 85_101
    assert mm.read_prices(save("Date,Close,Var. %", rows('{d:%F},"85.1{i:02}","0,2%"'))).iloc[1] == 85_101


@pytest.mark.parametrize("group", ",.")
def test_whole_prices_that_cross_a_thousand(group, save, truth, same):
    lines = [f'{day:%F},"{price:,.0f}"'.replace('"1,', f'"1{group}') for day, price in truth.items()]
    same(mm.read_prices(save("Date,Close", lines)), truth.round())


def test_a_halving_and_a_flat_stretch_are_kept(save, truth, same):
    moved = truth.copy()
    moved.iloc[30:] /= 2
    moved.iloc[5:20] = moved.iloc[5]
    same(mm.read_prices(save(moved.rename("Close").to_csv())), moved)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(1000, 1999),
    scale=st.sampled_from([1e-7, 3.0, 900.0, 2e7]),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    form=st.sampled_from(["%F", "%d/%m/%Y", "%m/%d/%y", "%Y%m%d", "%d %b %Y"]),
    header=st.booleans(),
)
def test_any_dialect_gives_back_every_bit(seed, scale, separator, decimal, form, header, save, truth):
    rng = np.random.default_rng(seed)
    prices = pd.Series(scale * np.exp(rng.normal(0, 0.02, 60).cumsum()), truth.index, name="Close")
    text = prices.iloc[::-1].to_csv(sep=separator, decimal=decimal, date_format=form, header=header)
    read = mm.read_prices(save(text))
    assert read.index.equals(prices.index)
    assert read.tolist() == prices.tolist()


@pytest.mark.parametrize("least", [-20, -0.5, 30])
def test_dividends_that_were_subtracted_distort_no_return(least, save, truth, same):
    table = pd.DataFrame({"Close": truth, "Adj Close": (truth - truth.min() + least).round(2)})
    same(prices := mm.read_prices(save(table.to_csv())))
    assert "'Adj Close' is adjusted by subtraction" in prices.attrs["source"]
    if least < 0:
        with pytest.raises(mm.InputError, match=r"adjusted by ratios$"):
            mm.read_prices(save(table["Adj Close"].to_csv()))
