"""Array types, and the check that every price series passes on its way in."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marketmood.config.limits import MAX_STEPS
from marketmood.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def index_of(values: Any) -> Any:
    """The index of a pandas Series, or None. Array users never pay for importing pandas."""
    pandas = sys.modules.get("pandas")
    return values.index if pandas and isinstance(values, pandas.Series) else None


def as_prices(prices: Any, at_least: int = 1) -> Floats:
    """Positive, finite prices, oldest first, as a fresh contiguous array."""
    try:
        values = np.array(prices, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"prices must be numbers: {error}") from None
    if values.ndim != 1:
        raise InputError(f"prices must be one series, not an array of shape {values.shape}")
    if len(values) < at_least:
        raise InputError(f"too few prices: got {len(values):,}, need at least {at_least:,}")
    if len(values) > MAX_STEPS:
        raise InputError(f"too many prices: got {len(values):,}, the limit is {MAX_STEPS:,}")
    index = index_of(prices)
    if len(values) and not 0 < values.min() <= values.max() < np.inf:
        bad = np.flatnonzero(~(np.isfinite(values) & (values > 0)))
        place = f"position {bad[0]}" if index is None else index[bad[0]]
        raise InputError(
            f"prices must be finite and above zero, but the one at {place} is {values[bad[0]]}; "
            "drop missing values, and pass prices, not returns"
        )
    if index is not None and index.dtype.kind == "M" and not index.is_monotonic_increasing:
        raise InputError("prices must be oldest first; call .sort_index() on the series")
    return values


def percent_returns(prices: Floats) -> Floats:
    return 100 * np.diff(np.log(prices))
