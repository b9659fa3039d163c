"""Observations as the full model's recursions read them. Each row depends only on the rows up to it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.core.errors import InputError
from marketmood.core.observations import Observations
from marketmood.regimes.method import Parameters
from marketmood.regimes.switching import recursions as at
from marketmood.regimes.switching.series import Scaling, carried, scaled

_PIECE = 1024
_TREND_RATE = 0.4  # weight of the newest move in the trend
_RECENT_RATE = 0.05  # weight of the newest value in a signal's recent mean
_FARTHEST = 8.0  # standard deviations at which a column is cut off


class Columns(NamedTuple):
    """How the further columns are standardised. The signals are the first columns of the observations."""

    signal_unit: Floats  # a signal is read as asinh(value / unit)
    signal_mean: Floats
    signal_sd: Floats
    covariate_columns: Ints
    covariate_mean: Floats
    covariate_sd: Floats

    @classmethod
    def measure(
        cls, seen: Sequence[Observations], signals: Sequence[str], covariates: Sequence[str]
    ) -> "Columns":
        known = {name: _known(seen, name) for name in (*signals, *covariates)}
        units = [_unit(known[name]) for name in signals]
        shaped = [np.arcsinh(known[name] / unit) for name, unit in zip(signals, units, strict=True)]
        places = np.array([list(seen[0].columns).index(name) for name in covariates], np.int64)
        return cls(
            np.array(units), *_moments(shaped), places, *_moments([known[name] for name in covariates])
        )

    @classmethod
    def of(cls, parameters: Parameters) -> "Columns":
        return cls(*(parameters.get(name, np.empty(0, np.int64)) for name in cls._fields))

    def covariates(self, seen: Observations) -> Floats:
        """(T, C), standardised. A missing value is the last known one, or the mean before any is known."""
        columns, result = list(seen.columns.values()), np.empty((len(seen), len(self.covariate_mean)))
        for c, place in enumerate(self.covariate_columns):
            result[:, c] = carried((columns[place] - self.covariate_mean[c]) / self.covariate_sd[c])
        return result.clip(-_FARTHEST, _FARTHEST)

    def signals(self, seen: Observations) -> Floats:
        """(T, J), standardised, with NaN where one is missing."""
        values = np.array(list(seen.columns.values())[: len(self.signal_unit)]).reshape(-1, len(seen)).T
        # A step with no trade has no volume and no new price. It tells nothing in either column.
        values[(values == 0) & (np.diff(seen.prices, prepend=0) == 0)[:, None]] = np.nan
        values = (np.arcsinh(values / self.signal_unit) - self.signal_mean) / self.signal_sd
        return values.clip(-_FARTHEST, _FARTHEST)


def rows_of(
    seen: Observations, scaling: Scaling, columns: Columns, span: int, volatility: Floats | None = None
) -> Floats:
    """An unchanged price is not counted. A `volatility` multiplies the noise and the pull.

    `span` is the length of the fitted series. Later rows have the age of its last.
    """
    move, level, noise = scaled(seen.prices, scaling, volatility)
    covariates, signals = columns.covariates(seen), columns.signals(seen)
    first_signal = at.COLUMNS + covariates.shape[1]
    rows = np.zeros((len(seen), first_signal + 3 * signals.shape[1]))
    rows[:, at.LEVEL], rows[:, at.ERROR_VARIANCE] = carried(level), np.isnan(level) * at.UNKNOWN
    rows[:, at.KIND], rows[:, at.LABEL] = np.append(at.FIRST, (np.diff(level) == 0) * at.UNCOUNTED), -1
    rows[:, at.AGE] = -np.cos(np.pi * np.minimum(np.arange(len(seen)) / span, 1))
    rows[:, at.PULL] = 1 if volatility is None else volatility
    rows[:, at.NOISE] = rows[:, at.PULL] * np.append(1, noise[:-1])
    rows[2:, at.TREND] = (move * rows[1:, at.PULL])[:-1]
    _moving_average(rows, at.TREND, at.TREND, _TREND_RATE)
    rows[1:, at.COLUMNS : first_signal] = covariates[:-1]
    rows[:, first_signal::3], rows[1:, first_signal + 1 :: 3] = signals, np.nan_to_num(signals[:-1])
    for previous in range(first_signal + 1, rows.shape[1], 3):
        _moving_average(rows, previous, previous + 1, _RECENT_RATE)
    return rows


def subdivided(rows: Floats, substeps: int, signals: int) -> Floats:
    """With rows of missing prices in between, so that the state can change between two prices."""
    if substeps == 1:
        return rows
    finer = np.repeat(rows[:, None], substeps, axis=1)
    between = finer[:, :-1]
    between[..., at.ERROR_VARIANCE], between[..., at.LABEL] = at.UNKNOWN, -1
    between[1:, :, at.LEVEL], between[..., rows.shape[1] - 3 * signals :: 3] = (
        rows[:-1, at.LEVEL, None],
        np.nan,
    )
    return finer.reshape(-1, rows.shape[1])


def thinned(rows: Floats, most: int) -> Floats:
    """At most about `most` rows, in unbroken pieces from all over the series."""
    if len(rows) <= most:
        return rows
    firsts = np.linspace(0, len(rows) - _PIECE, most // _PIECE).astype(np.int64)
    kept = rows[(firsts[:, None] + np.arange(_PIECE)).ravel()]
    kept[::_PIECE, at.KIND] = at.FIRST
    return kept


@kernel(_nrt=False)
def _moving_average(rows: Floats, source: int, target: int, rate: float) -> None:
    for t in range(1, len(rows)):
        rows[t, target] = rows[t - 1, target] + rate * (rows[t, source] - rows[t - 1, target])


def _known(seen: Sequence[Observations], name: str) -> Floats:
    values = np.concatenate([one.columns[name] for one in seen])
    values = values[~np.isnan(values)]
    if not len(values) or values.min() == values.max():
        raise InputError(f"the column '{name}' never changes, so it can say nothing about the states")
    return values


def _unit(values: Floats) -> float:
    """Signed values keep their shape. Others come near their logarithm, and so lose their skew."""
    return np.median(np.abs(values[values != 0])) * (3 if values.min() < 0 else 0.3)


def _moments(columns: Sequence[Floats]) -> tuple[Floats, Floats]:
    return np.array([one.mean() for one in columns]), np.array([one.std() for one in columns])
