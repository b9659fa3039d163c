"""Headers, separators, titles and footers."""

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from marketmood.prices.reading import read_price_file

LAYOUTS = {
    "adjusted close": ("Date,Close,Adj Close,Volume", "{d:%F},{x},{p},{i}"),
    "starred": ("Date,Close*,Adj Close**", '"{d:%b %d, %Y}","{x:,}","{p:,}"'),
    "close/last": ("Date,Close/Last,Volume,Open", "{d:%m/%d/%Y}, ${p}, 100, ${x}"),
    "numbered names": ("date,1. open,4. close,5. adjusted close", "{d:%F},{x},{x},{p}"),
    "camel case": ("date,close,adjClose,adjOpen,splitFactor", "{d:%F},{x},{p},{x},1"),
    "previous close": ("Date ,series ,PREV. CLOSE ,ltp ,close ", "{d:%d-%b-%Y},EQ,{x},{x},{p}"),
    "ticker in names": ("Index,IBM.Open,IBM.Close,IBM.Adjusted", "{d:%F},{x},{x},{p}"),
    "unit in names": ("Date,Open (USD),Close (USD)", "{d:%F},{x},{p}"),
    "close time": ("Close time,Close,Quote volume", "{d:%F},{p},{x}"),
    "one unknown name": ("observation_date,SP500", "{d:%F},{p}"),
    "unknown name and volume": ("Fecha,IBEX,Volume", "{d:%F},{p},{x}"),
    "simulated run": ("date,price,volume,state", "{d:%F},{p},{i},1"),
    "row numbers": (",Date,Gold", "{i},{d:%F},{p}"),
    "nameless dates": (",Close,Open", "{d:%F},{p},{x}"),
    "no cell above the dates": ('"Close" "Open"', '"{d:%F}" {p} {x}'),
    "dates last": ("Volume,Close,Date", "{i},{p},{d:%F}"),
    "constant date column": ("Inception date,As of,NAV", "2001-01-02,{d:%F},{p}"),
    "year, month, day": ("Year,Month,Day,Close", "{d.year},{d.month},{d.day},{p}"),
    "german": ("Datum;Erster;Hoch;Tief;Schlusskurs;Stuecke", "{d:%d.%m.%Y};1;2;3;{c};4"),
    "french": ("Date;Ouverture;Clôture;Capitaux", "{d:%d/%m/%Y};1;{c};7"),
    "turkish": ("Tarih,Şimdi,Açılış,Fark %", '{d:%d.%m.%Y},"{c}","1,5","0,1%"'),
    "russian": ("Дата,Цена,Откр.,Макс.", '{d:%d.%m.%Y},"{c}",1,2'),
    "chinese": ("日期,开盘,收盘,振幅", "{d.year}年{d.month}月{d.day}日,{x},{p},1"),
    "japanese": ("日付,終値,調整後終値", "{d:%Y/%m/%d},{x},{p}"),
    "spanish, adjusted": ("Fecha,Cierre*,Cierre ajus.**", "{d:%F},{x},{p}"),
    "turkish, adjusted": ("Tarih,Kapanış,Düzeltilmiş Açılış,Düzeltilmiş Kapanış", "{d:%F},{x},{x},{p}"),
    "russian, adjusted": ("Дата,Цена закрытия,Скорр. цена закрытия", "{d:%F},{x},{p}"),
    "chinese, adjusted": ("日期,收盘价,开盘价(前复权),收盘价(前复权)", "{d:%F},{x},{x},{p}"),
    "tabs": ("Date\tClose", "{d:%F}\t{p:,}"),
    "bars": ("Date|Close", "{d:%F}|{c}"),
    "aligned": ("Date        Close    Open", "{d:%F}  {p:8}  {x:8}"),
    "quote after a space": ("Date, Open, Close", '{d:%F}, "{x:,}", "{p:,}"'),
    "sep line": ("sep=;\nDate;Close", "{d:%F};{c}"),
    "titles": ('Prices, "daily\nExported,2021-06-01\nRows,60\n\nDate,Close,Open', "{d:%F},{p},{x}"),
    "padded titles": ("Closing prices,,\n2021-06-01,,\n,,\nDate,Gold,Volume", "{d:%F},{p},{x}"),
    "title touching the header": ("Closing prices,,\nDate,Gold,Volume", "{d:%F},{p},{x}"),
    "details touching the header": ("Type,Close\nDate,Gold", "{d:%F},{p}"),
    "group names": (",Prices,,Trading\nDate,Open,Close,Volume", "{d:%F},{x},{p},{i}"),
    "units below": ("Date,Open,Close\n,USD,USD", "{d:%F},{x},{p}"),
    "three header rows": ("Price,Close,High\nTicker,SPY,SPY\nDate,,", "{d:%F},{p},{x}"),
    "gap in the header": ("Price,Close,High\nTicker,SPY,SPY\n\nDate,,", "{d:%F},{p},{x}"),
    "details that name a price": ("Type,Close,\nDate,Open,Gold", "{d:%F},{x},{p}"),
    "padded title, no header": ("Gold,,,,\n,,,,", "{d:%Y%m%d},1000,2000,500,{p}"),
    "dates under any name": ("<TICKER>,<DTYYYYMMDD>,<CLOSE>", "WIG,{d:%Y%m%d},{p}"),
    "tooltips": (
        "Date,Close Close price adjusted for splits.,Adj Close Adjusted for splits too",
        "{d:%F},{x},{p}",
    ),
    "zone by name": ("date,close", "{d:%Y%m%d} 00:00:00 US/Eastern,{p}"),
    "short rows": ("Date,Open,Close,Volume", "{d:%F},{x},{p}"),
    "trailing separator": ("Date,Close", "{d:%F},{p},"),
    "no header": ("", "{d:%F},{p}"),
    "no header, bars": ("", "{d:%Y.%m.%d},00:00,1000,2000,500,{p},{i}"),
    "title, no header": ("Gold", "{d:%F},{p}"),
    **{
        name: (f"Date,{name},Close", "{d:%F},{x},{p}")
        for name in (
            "Non-adjusted close",
            "Close (not adjusted)",
            "UnAdjClose",
            "Cierre no ajustado",
            "Real close",
        )
    },
    "unadjusted beside a price": ("Date,Unadjusted Close,Price", "{d:%F},{x},{p}"),
    "only unadjusted": ("Date,Non-adjusted close,VWAP", "{d:%F},{p},{x}"),
    "split-adjusted": ("Date,Close,Split-adjusted close", "{d:%F},{x},{p}"),
    "adjusted, stacked": (",,Adj\nDate,Close,Close", "{d:%F},{x},{p}"),
    "previous, stacked": (",Previous,Today's\nDate,Close,Price", "{d:%F},{x},{p}"),
    "constant beside an unknown name": ("Date,CUSIP9,Gold", "{d:%F},123456,{p}"),
    "an earlier date in the middle": (
        "DlyCalDt,DlyPrc,DlyPrevDt,DlyOpen,DlyClose",
        "{d:%F},{x},{d:2020-%m-%d},{x},{p}",
    ),
    "an expiry in the middle": ("Date,Bid,Expiry,Close", "{d:%F},{x},{d:2022-%m-%d},{p}"),
    "adjusted for inflation": ("Date,Price,Inflation-adjusted price", "{d:%F},{p},{x}"),
    "notes in quotes": ("Date,Close,Note", '{d:%F},{p},"one,\ntwo"'),
}


@pytest.mark.parametrize("kind", LAYOUTS)
def test_layout(kind, save, rows, same):
    header, template = LAYOUTS[kind]
    same(mm.read_prices(save(header, rows(template))))


@pytest.mark.parametrize("end", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_ends(encoding, end, save, rows, same):
    lines = rows("{d:%d/%m/%Y};{c}\N{NO-BREAK SPACE}€;7")[::-1]
    same(mm.read_prices(save("Date;Clôture;Capitaux", lines, encoding=encoding, end=end)))


def test_gaps_notes_and_footers_are_counted(save, rows, same):
    lines = rows("{d:%F},{x},{p}")
    lines[10:10] = ["2021-02-27,null,null", "", "2021-02-26,0.77 Dividend", "Date,Open,Close", lines[3]]
    file = read_price_file(save("Date,Open,Close", lines, ",,", "Average,1,2", "Source: an exchange"))
    same(file.prices)
    assert file.describe() == (
        "prices.csv: column 'Close', 2021-02-15 to 2021-05-07, 60 rows used, "
        "6 skipped (2 without a price, 3 of notes, 1 with a repeated date)."
    )


def test_an_empty_adjusted_close_gives_way(save, rows, same):
    same(mm.read_prices(save("Date,Close,Adj Close", rows("{d:%F},{p},null"))))


SEVERAL = {
    "wide": ("Date,AAA,BBB", ["{d:%F},{x},{p}"]),
    "wide with fields": ("Date,Close_AAA,Open_BBB,Close_BBB", ["{d:%F},{x},{x},{p}"]),
    "tuples": ("Date,\"('Close', 'AAA')\",\"('Close', 'BBB')\"", ["{d:%F},{x},{p}"]),
    "fields first": ("Price,Close,Close,Open,Open\nTicker,AAA,BBB,AAA,BBB\nDate,,,,", ["{d:%F},{x},{p},1,2"]),
    "tickers first": (",AAA,AAA,BBB,BBB\n,Open,Close,Open,Close\nDate,,,,", ["{d:%F},1,{x},2,{p}"]),
    "merged tickers": (",AAA,,BBB,\nDate,Open,Close,Open,Close", ["{d:%F},1,{x},2,{p}"]),
    "side by side": ("Date,AAA,,Date,BBB", ["{d:2019-%m-%d},{x},,{d:%F},{p}"]),
    "side by side, touching": ("Date.1,AAA,Volume,Date.2,BBB", ["{d:2019%m%d},{x},{i},{d:%Y%m%d},{p}"]),
    "side by side, dates right": ("AAA,Datum,BBB,Datum", ["{x},{d:%d.%m.2019},{p},{d:%d.%m.%Y}"]),
    "side by side, in names": ("AAA date,AAA close,BBB date,BBB close", ["{d:2019-%m-%d},{x},{d:%F},{p}"]),
    "side by side, titled": ("AAA,,,BBB,\nDates,PX_LAST,,Dates,PX_LAST", ["{d:2019-%m-%d},{x},,{d:%F},{p}"]),
    "long": ("ticker,date,close", ["AAA,{d:%F},{x}", "BBB,{d:%F},{p}"]),
    "long, other name": ("date,close,Firma", ["{d:%F},{x},AAA", "{d:%F},{p},BBB"]),
}


@pytest.mark.parametrize("kind", SEVERAL)
def test_several_symbols(kind, save, rows, same):
    header, templates = SEVERAL[kind]
    path = save(header, *map(rows, templates))
    same(mm.read_prices(path, symbol="bbb"))
    with pytest.raises(mm.InputError, match=r"AAA.*BBB.*--(symbol|column)"):
        mm.read_prices(path)
    with pytest.raises(mm.InputError, match=r"no symbol 'CCC'.*AAA, BBB"):
        mm.read_prices(path, symbol="CCC")


@pytest.mark.parametrize("column", ["Open", "open", 3, "3", "#3"])
def test_a_column_by_name_or_position(column, save, rows, same):
    same(mm.read_prices(save("Date,Close,Open", rows("{d:%F},{x},{p}")), column))


def test_a_ticker_that_starts_late(save):
    days = pd.date_range("2000-01-01", periods=900)
    lines = [f"{day:%F},{5 + i},{i if i > 600 else ''}" for i, day in enumerate(days)]
    assert mm.read_prices(save("Date,AAA,BBB", lines), symbol="BBB").tolist() == list(range(601, 900))


@pytest.mark.parametrize(
    ("header", "template"),
    [
        ("step,price", "{i},{p}"),
        ("t;price;volume;state", "{i};{c};7;1"),
        (",Gold", "{i},{p}"),
        ("price", "{p}"),
        ("price", "{c}"),
        ("", "{p}"),
        ("", "{i},{p}"),
        ("price,volume,state", "{p},{i},0"),
    ],
)
def test_no_dates(header, template, save, rows, truth):
    prices = mm.read_prices(save(header, rows(template)))
    assert prices.index.tolist() == list(range(60))
    np.testing.assert_array_equal(prices, truth)


def test_steps_give_the_order_and_their_absence_is_said(save, rows, truth):
    np.testing.assert_array_equal(mm.read_prices(save("step,price", rows("{i},{p}")[::-1])), truth)
    assert "taken as oldest first" in mm.read_prices(save("price", rows("{p}"))).attrs["source"]


@pytest.mark.parametrize("step", [1, -1])
def test_without_a_header_the_close_is_not_taken_for_the_open(step, save, truth, same):
    bars = pd.DataFrame({"open": truth.shift(fill_value=960), "high": 2000, "low": 500, "close": truth})[
        ::step
    ]
    same(mm.read_prices(save(bars.to_csv(header=False))))
    same(mm.read_prices(save(bars[["close", "high", "low", "open"]].to_csv(header=False))))


@pytest.mark.parametrize("order", ["ohlcv", "ochlv", "lhocv", "cohl", "hlocv", "vohlc", "zohlcv", "tohlc"])
def test_bars_without_a_header_in_any_order(order, save, bars, same):
    columns = bars.rename(columns=lambda name: name[0]).assign(z=0, t=1600)
    same(mm.read_prices(save(columns[list(order)].to_csv(header=False, date_format="%d/%m/%y"))))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp932", "日付 終値 始値 高値 安値"),
        ("gb18030", "日期 收盘 开盘 最高 最低"),
        ("cp949", "날짜 종가 시가 고가 저가"),
    ],
)
def test_other_code_pages(encoding, names, save, bars, same):
    table = bars[["close", "open", "high", "low"]].reset_index().set_axis(names.split(), axis=1)
    same(mm.read_prices(save(table.to_csv(index=False), encoding=encoding)))
    path = save(table.iloc[:, :3].to_csv(index=False), encoding=encoding)
    with pytest.raises(mm.InputError, match="--encoding"):
        mm.read_prices(path)
    same(prices := mm.read_prices(path, encoding=encoding))
    assert prices.name == names.split()[1]


PRINTED = {
    "times last": lambda b: b[["open", "close"]].assign(end=b.index + pd.Timedelta("23:59:59")),
    "times first": lambda b: b.assign(at=b.index + pd.Timedelta("23:59:59"))[["at", "close", "open"]],
    "a space in a name": lambda b: b.assign(close=b["open"], **{"Adj Close": b["close"]}),
    "row numbers": lambda b: b.reset_index(),
    "series": lambda b: b["close"],
}


@pytest.mark.parametrize("kind", PRINTED)
def test_printed_tables(kind, save, bars, same):
    same(mm.read_prices(save(PRINTED[kind](bars).to_string())))


def test_tables_side_by_side_keep_their_own_symbols(save, rows, same):
    path = save("Date,Ticker,Close,,Date,Ticker,Close", rows("{d:2019-%m-%d},AAA,{x},,{d:%F},BBB,{p}"))
    same(mm.read_prices(path, symbol="BBB"))
    assert read_price_file(path, 7).symbol == "BBB"


def test_tables_side_by_side_keep_their_own_lengths(save, truth, same):
    tables = [part.rename(name).reset_index() for name, part in {"AAA": truth[35:], "BBB": truth}.items()]
    path = save(pd.concat(tables, axis=1).to_csv(index=False))
    same(mm.read_prices(path, symbol="AAA"), truth[35:])
    same(mm.read_prices(path, column=4))


def test_the_values_show_the_close_in_any_language(save, truth, same):
    bars = pd.DataFrame({"Lần cuối": truth, "Mở": truth.shift(fill_value=960)})
    bars = bars.assign(Cao=bars.max(axis=1) + 1, Thấp=bars.min(axis=1) - 1)[::-1]
    same(mm.read_prices(save(bars.to_csv())))
    tickers = pd.DataFrame({"A": truth, "B": truth * 2, "C": truth / 2, "D": truth * 1.5})
    with pytest.raises(mm.InputError, match="several columns"):
        mm.read_prices(save(tickers.to_csv()))


def test_a_ticker_is_not_taken_for_a_field(save, rows):
    with pytest.raises(mm.InputError, match="IBM, NAV, XOM"):
        mm.read_prices(save("Date,IBM,NAV,XOM", rows("{d:%F},{p},{x},{x}")))


def test_the_replicates_of_an_export_are_told_apart(save, rows, truth):
    path = save("replicate,step,price", rows("0,{i},{x}"), rows("1,{i},{p}"))
    with pytest.raises(mm.InputError, match="--symbol 0"):
        mm.read_prices(path)
    np.testing.assert_array_equal(mm.read_prices(path, symbol="1"), truth)


def test_an_adjusted_close_without_a_name_is_preferred(save, truth, same):
    close = truth * np.where(np.arange(len(truth)) < 30, 2, 1)
    bars = pd.DataFrame({"open": close.shift(fill_value=1920), "high": 4000, "low": 500, "close": close})
    same(mm.read_prices(save(bars.assign(adjusted=truth, volume=7).to_csv(header=False))))
    same(mm.read_prices(save(bars.assign(mean=(bars["open"] + close) / 2).to_csv(header=False))), close)


def test_printed_frames_are_read_whole_or_refused(save, bars):
    times = pd.date_range("2021-03-01 09:30", periods=60, freq="5min", name="time")
    prices = mm.read_prices(save(bars.set_axis(times).reset_index().to_string()))
    assert prices.index.tolist() == times.tolist()
    for text in (bars.to_string(line_width=45), bars.to_string(max_rows=40)):
        with pytest.raises(mm.InputError, match="wrapped or cut short"):
            mm.read_prices(save(text))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Y,M,D,Close", "{d:%Y,%-m,%-d},{p}"),
        ("", "{d:%Y,%m,%d},{p}"),
        ("Date,Close,CPI Adjusted Close", "{d:%F},{p},{x}"),
    ],
)
def test_unnamed_parts_of_dates_and_restated_prices(header, row, save, rows, same):
    same(mm.read_prices(save(header, rows(row)[::-1])))


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "UTF8", "utf-16", "utf-16-le", "sjis", "windows-1251", "latin-1"]
)
def test_any_name_of_an_encoding_is_taken(encoding, save, rows, same):
    same(mm.read_prices(save("Date,Close", rows("{d:%F},{p}"), encoding=encoding), encoding=encoding))
