"""Rows as users name them: by their date or other label, or by position where there is no index."""

from typing import Any

import numpy as np

from marketmood.core.dates import dates_of
from marketmood.core.errors import InputError


def row_name(index: Any, row: int) -> str:
    if index is None:
        return str(row)
    return f"{index[row]:%Y-%m-%d}" if getattr(index, "is_normalized", False) else str(index[row])


def find_rows(index: Any, rows: int, name: str, option: str, strict: bool) -> list[int]:
    """The one row of that name or, unless `strict`, none."""
    if index is None:
        found = np.array([int(name)] if name.isdecimal() and int(name) < rows else [])
    else:
        found = np.array([]) if (dates := dates_of(index)) is None else _dated(dates, name)
        found = found if len(found) else np.flatnonzero(index.map(str) == name)
    if len(found) > 1 or (strict and not len(found)):
        problem = f"{len(found):,} rows are" if len(found) else "no row is"
        raise InputError(
            f"{option}: {problem} called {name!r:.60}; the rows run from {row_name(index, 0)} to "
            f"{row_name(index, rows - 1)}"
        )
    return found.tolist()


def _dated(index: Any, name: str) -> np.ndarray:
    """A day names the one row within it, if the rows have a time of day."""
    import pandas as pd

    try:
        time = pd.to_datetime(name, format="ISO8601")
    except ValueError:
        return np.array([])
    times = index if time.tzinfo else index.tz_localize(None)
    exact = np.flatnonzero(times == time)
    return exact if len(exact) else np.flatnonzero(times.normalize() == time)
