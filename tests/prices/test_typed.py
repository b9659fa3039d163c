"""Parquet files and workbooks."""

from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

import marketmood as mm

FRAMES = {
    "index": lambda p: pd.DataFrame({"Open": p * 2, "Close": p}),
    "nameless index": lambda p: pd.DataFrame({"Gold": p}).rename_axis(None),
    "time zone": lambda p: pd.DataFrame({"Close": p}).tz_localize("Asia/Tokyo"),
    "dates": lambda p: pd.DataFrame({"day": p.index.date, "close": [Decimal(str(x)) for x in p]}),
    "text": lambda p: pd.DataFrame({"day": p.index.strftime("%d/%m/%Y"), "close": p.map(str).to_numpy()}),
    "epoch": lambda p: pd.DataFrame(
        {"ts": p.index.as_unit("ms").asi8, "close": p.to_numpy(), "x": [[1]] * 60}
    ),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_parquet(kind, tmp_path, truth, same):
    FRAMES[kind](truth).to_parquet(tmp_path / "prices")
    same(mm.read_prices(tmp_path / "prices"))


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
@pytest.mark.parametrize("shape", ["wide", "long"])
def test_two_levels(suffix, shape, tmp_path, truth, same):
    columns = {("Close", "AAA"): truth * 2, ("Close", "BBB"): truth, ("Open", "AAA"): 1, ("Open", "BBB"): 2}
    frame = pd.DataFrame(columns).rename_axis(columns=["Price", "Ticker"])
    frame = frame if shape == "wide" else frame.stack().swaplevel().sort_index()
    path = tmp_path / f"prices.{suffix}"
    frame.to_parquet(path) if suffix == "parquet" else frame.to_excel(path)
    same(mm.read_prices(path, symbol="BBB"))
    with pytest.raises(mm.InputError, match="2 symbols: AAA, BBB"):
        mm.read_prices(path)


def test_parquet_ticker_that_starts_late(tmp_path):
    frame = pd.DataFrame({"AAA": range(1, 501)}, pd.date_range("2000-01-01", periods=500))
    frame.assign(BBB=frame["AAA"].iloc[300:]).to_parquet(tmp_path / "prices")
    assert len(mm.read_prices(tmp_path / "prices", symbol="BBB")) == 200
    with pytest.raises(mm.InputError, match="AAA, BBB"):
        mm.read_prices(tmp_path / "prices")


def test_workbook_with_a_cover_sheet_and_an_offset_table(tmp_path, truth, same):
    cells = (truth / 10).round(3).astype(object)
    cells[pd.Timestamp("2021-05-08")] = "n.a."
    with pd.ExcelWriter(tmp_path / "prices.xlsx") as book:
        pd.DataFrame({"About": ["Made up", 2021]}).to_excel(book, sheet_name="Notes")
        cells.rename("Close").to_excel(book, sheet_name="Daily", startrow=3, startcol=2)
    same(mm.read_prices(tmp_path / "prices.xlsx"), truth / 10)


def test_several_sheets_and_the_row_of_a_problem(tmp_path, truth, same):
    path = tmp_path / "prices.xlsx"
    with pd.ExcelWriter(path) as book:
        truth.rename("Close").to_excel(book, sheet_name="A")
        truth.rename("Close").mask(truth.index == "2021-02-17", 0).to_excel(book, sheet_name="B", startrow=2)
    same(mm.read_prices(path, sheet="A"))
    for sheet, pattern in {
        None: "A, B; .*--sheet",
        "B": "row 6: the price is 0",
        "C": "no sheet 'C'",
    }.items():
        with pytest.raises(mm.InputError, match=pattern):
            mm.read_prices(path, sheet=sheet)


def test_a_formulas_error_and_a_stray_cell(tmp_path, truth, same):
    book, path = openpyxl.Workbook(), tmp_path / "prices.xlsx"
    for row in [("Dates", "PX_LAST"), ("#NAME?", 950), *truth.items(), (pd.Timestamp("2021-06-01"), "#N/A")]:
        book.active.append(row)
    book.active["Z1048576"].number_format = "0.00"  # an empty cell costs nothing
    book.save(path)
    same(prices := mm.read_prices(path))
    assert "1 without a price, 1 with an error for a date" in prices.attrs["source"]
    book.active["XFD1048576"] = "x"
    book.save(path)
    with pytest.raises(mm.InputError, match="column XFD and row 1,048,576; delete the stray"):
        mm.read_prices(path)
