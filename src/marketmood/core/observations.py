"""One series as a method sees it: prices, and further columns such as volume."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from marketmood.core.arrays import Floats, as_prices, index_of
from marketmood.core.errors import InputError, suggest
from marketmood.core.frames import columns_of, is_frame, price_column


@dataclass(frozen=True, repr=False)
class Observations:
    """Prices, and further columns such as volume, as a `SignalMethod` is given them."""

    prices: Floats  # (T,) positive, or NaN where a price is missing
    columns: Mapping[str, Floats] = field(default_factory=dict)  # each (T,), with NaN where it is missing
    index: Any = None  # the pandas index of the prices, if they had one

    def __len__(self) -> int:
        return len(self.prices)

    def __getitem__(self, rows: slice | np.ndarray) -> "Observations":
        columns = {name: one[rows] for name, one in self.columns.items()}
        return Observations(self.prices[rows], columns, None if self.index is None else self.index[rows])

    def __repr__(self) -> str:
        return f"Observations(steps={len(self):,}, columns={list(self.columns)})"


def as_observations(
    given: Any, columns: Iterable[str] = (), at_least: int = 1, missing: bool = True
) -> Observations:
    """From prices, or from a frame with `price` or `close`. Only the named columns are kept.

    Without `missing`, a price that is NaN is refused.
    """
    prices, table, index = given, {}, index_of(given)
    if isinstance(given, Observations):
        prices, table, index = given.prices, dict(given.columns), given.index
    elif is_frame(given):
        table = columns_of(given)
        prices = price_column(table)
    values = as_prices(prices, at_least, missing)
    return Observations(values, {name: _numbers(_column(table, name), name) for name in columns}, index)


def _column(table: Mapping[str, Any], name: str) -> Any:
    matches = [name] if name in table else [own for own in table if own.lower() == name.lower()]
    if len(matches) != 1:
        hint = suggest(name, table) if table else "pass a frame with the prices and that column"
        raise InputError(f"there is no column '{name}'; {hint}")
    return table[matches[0]]


def _numbers(column: Any, name: str) -> Floats:
    try:
        values = np.array(column, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"the column '{name}' should hold numbers") from None
    if np.isinf(values).any():
        raise InputError(f"the column '{name}' is infinite at position {np.isinf(values).argmax()}")
    return values
