"""What models may read of each step besides its return: one row of an array for each step.

Every entry is known at that step's close, and none depends on the unit of the prices. NaN is missing.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats
from marketmood.core.dates import dates_of
from marketmood.core.frames import columns_of, is_frame, plain_name

(
    RETURN,
    RANGE,  # 100 * log(high / low)
    GAP,  # 100 * log(open / the close before)
    VOLUME,  # its log
    TIME,  # days since 1970, by the local clock
    MARKET_SIZE,  # over several series: the mean of each one's range or move, over its usual one
    MARKET_RETURN,  # and the mean of their returns, each over its usual size
) = range(7)
COLUMNS = 7
_SLACK = 1e-6  # rounding may put a close just outside its bar


def blank_bars(returns: Floats) -> Floats:
    bars = np.full((len(returns), COLUMNS), np.nan)
    bars[:, RETURN] = returns
    return bars


def bar_rows(returns: Floats, index: Any, given: Any) -> Floats:
    """If `given` is a frame, its open, high, low and volume are used. A bad cell costs only that cell."""
    bars = blank_bars(returns)
    if (dates := dates_of(index)) is not None:
        bars[:, TIME] = days_of(dates[1:].tz_localize(None))
    if not is_frame(given):
        return bars
    columns = {plain_name(name): column for name, column in columns_of(given).items()}
    close = _logs(columns, "close", "price", "adjclose", "adjustedclose")
    opening, high, low = (_logs(columns, name) - close for name in ("open", "high", "low"))
    high, low = np.where(high > -_SLACK, high, np.nan), np.where(low < _SLACK, low, np.nan)
    opening = np.where((opening > high + _SLACK) | (opening < low - _SLACK), np.nan, opening)
    bars[:, RANGE] = np.where(high - low > _SLACK, 100 * (high - low), np.nan)
    bars[:, GAP], bars[:, VOLUME] = returns + 100 * opening, _logs(columns, "volume")
    return bars


def days_of(dates: pd.DatetimeIndex) -> Floats:
    return ((dates - pd.Timestamp(0, tz=dates.tz)) / pd.Timedelta(days=1)).to_numpy()


def _logs(columns: Mapping[str, pd.Series], *names: str) -> Floats | float:
    """Of the first of these columns that there is, from its second row on."""
    if not (found := [columns[name] for name in names if name in columns]):
        return np.nan
    values = pd.to_numeric(found[0], errors="coerce").to_numpy(np.float64, na_value=np.nan)[1:]
    return np.log(np.where((values > 0) & (values < np.inf), values, np.nan))
