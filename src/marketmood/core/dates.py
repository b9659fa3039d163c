"""The dates of a pandas index, whether it holds timestamps, periods, `date` objects or text."""

import re
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_STEPS

if TYPE_CHECKING:
    import pandas as pd

TIME_NAME = re.compile(r"(\w+[ _])?(date|datetime|time|timestamp|day|month|year)s?", re.IGNORECASE)
# Two numbers, a year and more, or a month's name and a short year.
_LIKE_A_DATE = re.compile(r"\d+\D+\d\d|\d\D+\d+\D+\d|(?<!\d)(1[7-9]|2[01])\d\d|^[^\W\d_]{3}-\d\d$")


def dates_of(index: Any) -> "pd.DatetimeIndex | None":
    """A date for each row, or None if the index holds steps or other labels. A period gives its start."""
    if index is None or not len(index):
        return None
    import pandas as pd

    if isinstance(index, pd.DatetimeIndex):
        return index
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    if isinstance(index, pd.MultiIndex | pd.RangeIndex):
        return None
    labels = pd.Index(np.asarray(index))
    if isinstance(labels, pd.DatetimeIndex | pd.PeriodIndex):
        return dates_of(labels.rename(index.name))
    if labels.dtype.kind in "iu":
        days = labels.min() >= 1700_01_01 and labels.max() < 2200_00_00
        months = labels.min() >= 1700_01 and labels.max() < 2200_00 and ((labels - 1) % 100 < 12).all()
        labels = labels.astype(str) if days or months else labels
    if labels.inferred_type in ("date", "datetime", "datetime64", "period", "string"):
        dates = _parsed(labels.astype(str))
        return None if dates is None else dates.rename(index.name)
    return None


def time_column(index: Any) -> str:
    """What a table calls the column that holds this index."""
    return "step" if dates_of(index) is None else "date"


def check_order(index: Any, what: str, repeats: bool = False) -> None:
    """Refuse rows that are not one series, oldest first. With `repeats`, rows may share a date."""
    if index.nlevels > 1:
        raise InputError(
            f"{what} must be one series, but their index has {index.nlevels} levels, as stacked tickers do; "
            "pick one ticker with .xs(ticker, level=...), or index the rows by date alone"
        )
    times = dates_of(index)
    if times is None:
        if not _counts_time(index):
            return
        times, repeats = index, True
    if times.hasnans:
        row = int(times.isna().argmax())
        raise InputError(f"row {row} of the {what} has {index[row]!r} for a date; correct it or drop the row")
    if not repeats and not times.is_unique:
        raise InputError(
            f"{what} must be one series, but {index[times.duplicated().argmax()]} occurs more than once, as "
            "with stacked tickers; pick one ticker, or keep one row for each date"
        )
    if not times.is_monotonic_increasing:
        row = int((times[1:] < times[:-1]).argmax())
        # Text such as 31/01/2024 does not sort by date, so `sort_index` is no way out for it.
        way_out = "reverse them with .iloc[::-1]"
        if not times.is_monotonic_decreasing:
            way_out = "index them by pd.to_datetime(dates), then call .sort_index()"
        raise InputError(f"{what} must be oldest first, but {index[row + 1]} follows {index[row]}; {way_out}")


def _counts_time(index: Any) -> bool:
    """Row numbers fall after `.iloc[::-1]`, so only a name or a size shows that numbers are times."""
    if index.dtype.kind not in "iuf" or not len(index):
        return bool(index.dtype.kind == "m")
    named = TIME_NAME.fullmatch(str(index.name)) and index.max() > 31  # days of the month start again
    return bool(named or index.min() > MAX_STEPS)


def _parsed(texts: "pd.Index") -> "pd.DatetimeIndex | None":
    import pandas as pd

    if not all(_LIKE_A_DATE.search(str(text)) for text in texts[[0, len(texts) // 2]]):
        return None
    texts = texts.str.strip().str.replace(r"^(\d{4})[.Mm年]?(\d\d)月?$", r"\1-\2", regex=True)
    texts = texts.str.replace(r"^(\d{4})年(\d+)月(\d+)日", r"\1-\2-\3", regex=True)
    forms: list[dict[str, Any]] = [{"format": "ISO8601"}, {"format": "%b-%y"}, {}, {"dayfirst": True}]
    readings = []
    for form in forms:
        for utc in (False, True):  # offsets that change with summer time need UTC
            with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
                readings.append(pd.DatetimeIndex(pd.to_datetime(texts, utc=utc, **form)))
                break
        if readings and "format" in form:
            break
    if not readings:
        raise InputError(
            f"the index seems to hold dates, such as {texts[0]!r:.60}, but not all can be read; convert it "
            "with pd.to_datetime(index, format=...), or pass .to_numpy() if the rows are oldest first"
        )
    # With day and month exchanged, the dates leap about.
    return min(readings, key=lambda dates: np.abs(np.diff(dates.asi8)).max(initial=0))
