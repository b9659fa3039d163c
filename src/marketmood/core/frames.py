"""A pandas frame as one ticker's columns, of which one holds the prices."""

import re
import sys
from typing import Any

from marketmood.core.dates import TIME_NAME, check_order, dates_of
from marketmood.core.errors import InputError

_PRICE_NAMES = ("price", "adjclose", "adjustedclose", "close")  # best first
_SYMBOL_NAMES = ("symbol", "ticker", "tic", "permno")


def is_frame(given: Any) -> bool:
    """Array users never pay for importing pandas."""
    pandas = sys.modules.get("pandas")
    return bool(pandas and isinstance(given, pandas.DataFrame))


def columns_of(frame: Any) -> dict[str, Any]:
    """The columns by name. A level of the header that only repeats the ticker, as yfinance's, is dropped."""
    header = frame.columns
    varied = [level for level in range(header.nlevels) if header.get_level_values(level).nunique() > 1]
    names = list(map(str, header.get_level_values(varied[0] if varied else 0)))
    if len(varied) > 1 or len(set(names)) < len(names):
        raise InputError(
            f"the frame holds several series: {', '.join(map(str, header[:8])):.200}; pick one ticker, "
            "as in frame.xs(ticker, axis=1, level='Ticker')"
        )
    columns = {name: frame.iloc[:, position] for position, name in enumerate(names)}
    _check_rows(columns, frame.index)
    return columns


def price_column(columns: dict[str, Any]) -> Any:
    """The price, the adjusted close or the close; else the only column."""
    by_name = {plain_name(name): column for name, column in columns.items()}
    found = [by_name[name] for name in _PRICE_NAMES if name in by_name]
    if not found and len(columns) != 1:
        raise InputError(
            f"the frame needs a column called price or close, and has {', '.join(columns):.200}; "
            "pass the one column that holds the prices"
        )
    return (found or list(columns.values()))[0]


def _check_rows(columns: dict[str, Any], index: Any) -> None:
    """A frame straight from `read_csv` has its tickers and dates in columns."""
    import pandas as pd

    for name, column in columns.items():
        if plain_name(name) in _SYMBOL_NAMES and column.nunique() > 1:
            raise InputError(f"the frame stacks {column.nunique():,} tickers in '{name}'; pick one's rows")
    times = [
        name for name, column in columns.items() if TIME_NAME.fullmatch(name) or column.dtype.kind == "M"
    ]
    if times and len(columns) > 1 and dates_of(index) is None:
        main = min(times, key=lambda name: ("date" not in plain_name(name), "year" not in plain_name(name)))
        check_order(pd.Index(columns[main]), "prices", repeats=len(times) > 1)


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
