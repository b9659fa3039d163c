"""The facts on which a calibrated model is checked. For prices, moves are returns in percent."""

from typing import NamedTuple

import numpy as np

from marketmood.calibration.summaries import detrended
from marketmood.core.arrays import Floats
from marketmood.returns.nine_moments import MOMENTS, SIZE_LAGS, nine_moments


class Fact(NamedTuple):
    label: str
    summarised: bool  # whether the built-in summaries hold it or a near twin, so that an estimator fits it


_MOMENT_LABELS = [
    "Autocorrelation of moves",
    "Weight of the tails (1 / Hill)",
    "Mean size of a move",
    *(f"Autocorrelation of size, lag {lag}" for lag in SIZE_LAGS),
]
FACTS = {
    **{name: Fact(label, True) for name, label in zip(MOMENTS, _MOMENT_LABELS, strict=True)},
    "log_kurtosis": Fact("Log of the kurtosis", True),
    "leverage": Fact("Leverage: a move and the next size", True),
    "log_variance_ratio": Fact("Log variance ratio, 20 steps", True),
    "trend": Fact("Path: trend per step", True),
    "log_wander": Fact("Path: log spread about the trend", True),
    "skew": Fact("Skew of moves", False),
    "slow_skew": Fact("Skew of 20-step moves", False),
    "rises": Fact("Share of moves that are rises", False),
    "longest_streak": Fact("Longest streak in one direction", False),
    "time_asymmetry": Fact("Time asymmetry of volatility", False),
    "log_drawdown": Fact("Path: log of the deepest drawdown", False),
    "under_water": Fact("Path: longest share below a peak", False),
}


def facts_of(path: Floats) -> Floats:
    """In the order of `FACTS`, and so with the nine moments first. NaN where the path cannot give one."""
    moves = np.diff(path)
    with np.errstate(all="ignore"):
        z, slow = _standardised(moves), _standardised(path[20:] - path[:-20])
        size = _standardised(np.abs(moves))
        slope, rest = detrended(path)
        peaks = np.maximum.accumulate(path)
        # Zumbach's effect: a week's net move foretells next week's sizes better than the other way round.
        weeks = moves[: len(moves) // 5 * 5].reshape(-1, 5)
        net, gross = _standardised(np.abs(weeks.sum(axis=1))), _standardised(np.abs(weeks).sum(axis=1))
        others = [
            np.log(np.mean((z * z) ** 2)),
            np.mean(z[:-1] * size[1:]),
            np.log(np.var(path[20:] - path[:-20]) / (20 * moves.var())),
            slope,
            np.log(rest.std()),
            np.mean(z * z * z),
            np.mean(slow * slow * slow),
            np.mean(moves > 0),
            _longest_gap(np.diff(np.sign(moves)) != 0),
            np.mean(net[:-1] * gross[1:] - gross[:-1] * net[1:]),
            np.log((peaks - path).max()),
            _longest_gap(path == peaks) / len(path),
        ]
    found = np.array([*nine_moments(moves), *others])
    return np.where(np.isfinite(found), found, np.nan)


def _standardised(values: Floats) -> Floats:
    return (values - values.mean()) / values.std()


def _longest_gap(events: np.ndarray) -> int:
    return int(np.diff([-1, *np.flatnonzero(events).tolist(), len(events)]).max())
