"""The stylised facts of a series of returns: heavy tails, skew, little memory in sign and much in size."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats, as_numbers
from marketmood.core.errors import InputError
from marketmood.returns.nine_moments import MOMENTS, inverse_hill, nine_moments

NINE_MOMENTS = tuple(f"fw_{name}" for name in MOMENTS)  # after Franke and Westerhoff
# Volume is measured against its mean over this many steps, since real volume trends.
VOLUME_WINDOW = 250
_CURVE_LAGS = {"acf": 20, "size_acf": 100, "leverage": 20}
_TAIL_SIZES = np.geomspace(0.5, 16, 26)


def stylised_facts(returns: Any, volume: Any = None) -> dict[str, float]:
    """Measure tails, autocorrelations and other stylised facts, and give them as a dict.

    `returns` are in percent, and `volume`, if given, is that of the same steps. NaN stands for a figure that
    the series cannot give, such as the skew of a constant.
    """
    values = as_numbers(returns, "returns")
    if volume is not None and len(volume) != len(values):
        raise InputError(f"there are {len(values):,} returns and {len(volume):,} volumes; give one for each")
    known = ~np.isnan(values)  # `diff` leaves a NaN at the start
    values = values[known]
    varies = (values != values[:1]).any()
    with np.errstate(divide="ignore", invalid="ignore"):
        z = (values - values.mean()) / values.std()
        size = np.abs(z)
        facts = {
            "sd": values.std(),
            "skew": np.mean(z * z * z),
            "excess_kurtosis": np.mean((z * z) ** 2) - 3,
            "tail_index": 1 / inverse_hill(size) if varies else np.nan,
            "acf_1": _correlations(z, z, [1])[0],
            "abs_acf_1": _correlations(size, size, [1])[0],
            "abs_acf_20": _correlations(size, size, [20])[0],
            "leverage": _correlations(z, size, [1])[0],
        }
        if volume is not None:
            facts["volume_size"] = _volume_against_size(size, pd.Series(np.asarray(volume, float)[known]))
    facts |= zip(NINE_MOMENTS, nine_moments(values) if varies else [np.nan] * 9, strict=True)
    # One NaN object for all, so that equal series give equal dicts.
    return {name: np.nan if np.isnan(value) else float(value) for name, value in facts.items()}


def fact_curves(returns: Floats) -> dict[tuple[str, float], float]:
    """By curve and lag, or by "tail" and a size in standard deviations."""
    with np.errstate(divide="ignore", invalid="ignore"):
        z = (returns - returns.mean()) / returns.std()
        size = np.abs(z)
        beyond = 1 - np.searchsorted(np.sort(size), _TAIL_SIZES) / len(size)
        curves = {("tail", at): share for at, share in zip(_TAIL_SIZES, beyond, strict=True)}
        for name, pair in {"acf": (z, z), "size_acf": (size, size), "leverage": (z, size)}.items():
            lags = range(1, _CURVE_LAGS[name] + 1)
            curves |= {(name, lag): one for lag, one in zip(lags, _correlations(*pair, lags), strict=True)}
    return curves


def fact_table(runs: Iterable[Floats]) -> pd.DataFrame:
    """A row for each fact of some runs' returns."""
    return over_runs(map(stylised_facts, runs), ["fact"])


def over_runs(figures: Iterable[dict[Any, float]], keys: list[str]) -> pd.DataFrame:
    """A row for each figure: its median over the runs and, if there are several, their middle 90%."""
    runs = pd.DataFrame(map(pd.Series, figures))
    table = runs.quantile([0.5, 0.05, 0.95]).T.set_axis(["value", "low", "high"], axis=1)
    if len(runs) == 1:
        table[["low", "high"]] = np.nan
    return table.assign(runs=len(runs)).rename_axis(keys).reset_index()


def _correlations(early: Floats, late: Floats, lags: Iterable[int]) -> Floats:
    """Of one series with another some steps later."""
    early, late = early - early.mean(), late - late.mean()
    sums = [early[:-lag] @ late[lag:] if lag < len(late) else np.nan for lag in lags]
    return np.array(sums) / np.sqrt((early @ early) * (late @ late))


def _volume_against_size(size: Floats, traded: pd.Series) -> float:
    usual = traded.rolling(VOLUME_WINDOW, min_periods=1, center=True).mean()
    return (traded / usual).corr(pd.Series(size), min_periods=3)
