"""Whether an earlier run can be carried on: its state is whole, and the series begins with its rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from marketmood.core.archive import Archive
from marketmood.core.errors import InputError
from marketmood.prices.data_errors.rows import row_name


@contextmanager
def opened_state(path: Path, way_out: str) -> Iterator[Archive]:
    """Whatever shows the archive to be missing or damaged in the block becomes an `InputError`."""
    try:
        with Archive(path) as archive:
            yield archive
    except InputError:
        raise
    except (OSError, BadZipFile, ValueError, KeyError, TypeError):
        raise InputError(
            f"the history in {path.parent} cannot be carried on, since {path.name} is missing or "
            f"damaged (version 0.1 wrote none); {way_out}"
        ) from None


def check_extends(before: pd.DataFrame, now: pd.DataFrame, index: Any, way_out: str) -> None:
    """Both have a row per price, with its time in the first column. `index` labels the rows of `now`."""
    if len(now) < len(before):
        raise InputError(
            f"the history has {len(before):,} rows, and the prices only {len(now):,}; "
            f"give all the prices, or {way_out}"
        )
    if change := first_change(before, now):
        row, column = change
        what = "rows were added, removed or moved"
        if column:
            old, new = before.iloc[row, column], now.iloc[row, column]
            what = f"the {now.columns[column]} was {old:.10g} and is now {new:.10g}"
        raise InputError(
            f"earlier prices were revised, first at {row_name(index, row)}: {what}. "
            f"The history no longer follows from them; {way_out}"
        )


def first_change(before: pd.DataFrame, now: pd.DataFrame) -> Sequence[int]:
    """The row and column of the first cell of `before` that differs, or nothing."""
    old, new = before, now.iloc[: len(before)]
    changed = np.argwhere(((old != new) & (old.notna() | new.notna())).to_numpy())
    return changed[0].tolist() if len(changed) else ()
