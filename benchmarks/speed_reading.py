"""Reading price files with no hints, beside `pandas.read_csv` told the columns, marks and date format."""

import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.case import Case

# By kind: how the file is written, and what pandas is told.
KINDS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "ISO times": ({}, {"date_format": "ISO8601"}),
    "UTC offsets": ({}, {}),
    "epoch milliseconds": ({}, {}),
    "day first, decimal commas": (
        {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"},
        {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"},
    ),
    "quoted thousands": (
        {"date_format": "%m/%d/%Y %H:%M", "float_format": "{:,.2f}".format, "quoting": csv.QUOTE_ALL},
        {"thousands": ",", "date_format": "%m/%d/%Y %H:%M"},
    ),
}


def write(kind: str, rows: int, folder: TemporaryDirectory) -> Path:
    """In pieces, so that the peak memory is the reader's."""
    import numpy as np
    import pandas as pd

    path = Path(folder.name) / "prices.csv"
    rng = np.random.default_rng(0)
    closes = (2000 * np.exp(rng.normal(0, 3e-4, rows).cumsum())).round(2)
    zone = "America/New_York" if kind == "UTC offsets" else None
    times = pd.date_range("2019-01-13", periods=rows, freq="min", tz=zone, unit="ms")
    index = pd.Index(times.asi8 if kind == "epoch milliseconds" else times, name="Date")
    for first in range(0, rows, 50_000):
        close = closes[first : first + 50_000]
        bars = {"Open": close, "High": close.round() + 1, "Low": close.round() - 1, "Close": close}
        frame = pd.DataFrame(bars, index[first : first + 50_000]).assign(Volume=12_345)
        frame.to_csv(path, mode="a", header=not first, **KINDS[kind][0])
    return path


def ours(kind: str, rows: int) -> Callable[[], object]:
    from marketmood.prices.reading import read_prices

    folder = TemporaryDirectory()
    path = write(kind, rows, folder)
    return lambda: (read_prices(path), folder)[0]  # the folder lives as long as this function


def configured_pandas(kind: str, rows: int) -> Callable[[], object]:
    import pandas as pd

    folder = TemporaryDirectory()
    path = write(kind, rows, folder)
    hints = KINDS[kind][1]

    def work(keep: object = folder) -> object:
        columns = {"usecols": ["Date", "Close"], "index_col": "Date", "dtype": {"Close": float}}
        prices = pd.read_csv(path, parse_dates=bool(hints), **columns, **hints)["Close"]
        if kind == "UTC offsets":
            prices.index = pd.to_datetime(prices.index, format="ISO8601", utc=True)
        elif kind == "epoch milliseconds":
            prices.index = pd.to_datetime(prices.index, unit="ms")
        return prices.sort_index()

    return work


CASES = [
    Case(
        f"read prices: {kind}",
        f"{rows:,} rows",
        partial(ours, kind, rows),
        {"pandas.read_csv": partial(configured_pandas, kind, rows)},
    )
    for kind in KINDS
    for rows in (5_000, 1_000_000)
]
