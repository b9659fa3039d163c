"""Array types, and the check that every price series passes on its way in."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_STEPS

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def index_of(values: Any) -> Any:
    """The index of a pandas Series or frame, or None. Array users never pay for importing pandas."""
    pandas = sys.modules.get("pandas")
    return values.index if pandas and isinstance(values, pandas.Series | pandas.DataFrame) else None


def as_prices(prices: Any, at_least: int = 1, missing: bool = False) -> Floats:
    """Positive, finite prices, oldest first, as a fresh contiguous array. With `missing`, some may be NaN."""
    try:
        values = np.array(prices, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"prices must be numbers: {error}") from None
    if values.ndim != 1:
        raise InputError(f"prices must be one series, not an array of shape {values.shape}")
    known = values[~np.isnan(values)] if missing else values
    if len(known) < at_least:
        raise InputError(f"too few prices: got {len(known):,}, need at least {at_least:,}")
    if len(values) > MAX_STEPS:
        raise InputError(f"too many prices: got {len(values):,}, the limit is {MAX_STEPS:,}")
    index = index_of(prices)
    if len(known) and not 0 < known.min() <= known.max() < np.inf:
        bad = np.flatnonzero(~(np.isfinite(values) & (values > 0)) & ~(np.isnan(values) & missing))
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
