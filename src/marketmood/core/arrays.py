"""Array types, and the check that every price series passes on its way in."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marketmood.core.dates import check_order
from marketmood.core.errors import InputError
from marketmood.core.frames import columns_of, is_frame, price_column
from marketmood.core.limits import MAX_STEPS

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_NO_NUMBERS = (bool, np.bool_, np.datetime64, np.timedelta64, np.complexfloating)


def index_of(values: Any) -> Any:
    """The index of a pandas Series or frame, or None. Array users never pay for importing pandas."""
    pandas = sys.modules.get("pandas")
    return values.index if pandas and isinstance(values, pandas.Series | pandas.DataFrame) else None


def as_numbers(given: Any, what: str) -> Floats:
    """One series of numbers, oldest first, as a fresh contiguous array. A frame gives its prices."""
    if is_frame(given):
        given = price_column(columns_of(given))
    if isinstance(given, np.ma.MaskedArray) and np.ma.is_masked(given):
        raise InputError(
            f"{what} must have no masked entries, but position {np.ma.getmaskarray(given).argmax()} is "
            "masked; drop them with .compressed()"
        )
    try:
        raw = np.asarray(given)
        # NumPy would turn these into numbers without a word.
        for kind in set(map(type, raw.flat)) if raw.dtype == object else [raw.dtype.type]:
            if issubclass(kind, _NO_NUMBERS):
                raise TypeError(f"these are of the type {kind.__name__}")
        values = np.array(raw, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers: {error}") from None
    if values.ndim != 1:
        raise InputError(f"{what} must be one series, not an array of shape {values.shape}")
    if (index := index_of(given)) is not None:
        check_order(index, what)
    return values


def as_prices(prices: Any, at_least: int = 1, missing: bool = False) -> Floats:
    """Positive, finite prices, oldest first, as a fresh contiguous array. With `missing`, some may be NaN."""
    values = as_numbers(prices, "prices")
    gaps = np.isnan(values)
    known = values[~gaps] if missing and gaps.any() else values
    if len(known) < at_least:
        raise InputError(f"too few prices: got {len(known):,}, need at least {at_least:,}")
    if len(values) > MAX_STEPS:
        raise InputError(f"too many prices: got {len(values):,}, the limit is {MAX_STEPS:,}")
    index = index_of(prices)
    if len(known) and not 0 < known.min() <= known.max() < np.inf:
        bad = np.flatnonzero(~(np.isfinite(values) & (values > 0)) & ~(gaps & missing))
        place = f"position {bad[0]}" if index is None else index[bad[0]]
        raise InputError(
            f"prices must be finite and above zero, but the one at {place} is {values[bad[0]]}; "
            "drop missing values, and pass prices, not returns"
        )
    return values


def percent_returns(prices: Floats) -> Floats:
    return 100 * np.diff(np.log(prices))
