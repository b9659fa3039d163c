"""The series that a model is calibrated to."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from marketmood.calibration.options import MAX_STEPS, MIN_STEPS
from marketmood.core.arrays import Floats, as_numbers, index_of
from marketmood.core.errors import InputError, suggest
from marketmood.prices.data_errors.screening import Screening


class Observed(NamedTuple):
    series: pd.Series
    notes: list[str]  # on data errors

    @classmethod
    def of_prices(cls, screening: Screening) -> "Observed":
        """Splits are undone, and the rows of missing or false prices are dropped."""
        prices = screening.hindsight().with_gaps()
        return cls(_checked(pd.Series(prices, screening.index).dropna(), "prices"), screening.notes())

    @classmethod
    def of_numbers(cls, given: Any) -> "Observed":
        """For a model whose series is not of prices. It is taken as it is."""
        values: Floats = as_numbers(given, "the series")
        if not np.isfinite(values).all():
            position = np.isfinite(values).argmin()
            raise InputError(
                f"the series must be finite, but at position {position} it is {values[position]}"
            )
        return cls(_checked(pd.Series(values, index_of(given)), "numbers"), [])


def read_numbers(path: Path, column: str | None) -> pd.Series:
    """A column of a plain CSV file with a header, for a model whose series is not of prices."""
    try:
        table = pd.read_csv(path, nrows=MAX_STEPS + 1, skip_blank_lines=False).dropna(how="all", axis=1)
    except ValueError as error:
        raise InputError(f"{path} is no CSV file in UTF-8: {error}") from None
    names = list(map(str, table.select_dtypes("number") if column is None else table))
    if column is None and len(names) != 1:
        raise InputError(f"{path} has {len(names)} columns of numbers; name the column that holds the series")
    if column is not None and column not in names:
        raise InputError(f"{path} has no column '{column}'; {suggest(column, names)}")
    series = table[column or names[0]]
    return series.loc[: series.last_valid_index()]


def _checked(series: pd.Series, what: str) -> pd.Series:
    if not MIN_STEPS <= len(series) <= MAX_STEPS:
        raise InputError(f"a calibration takes {MIN_STEPS} to {MAX_STEPS:,} {what}, and got {len(series):,}")
    if series.nunique() == 1:
        raise InputError(f"the {what} never change, so there is nothing to calibrate to")
    return series
