"""The nine moments by which Franke and Westerhoff (2012) judge a market model, with their intervals.

They are of returns in percent. Each autocorrelation is the mean over a lag and its neighbours.
"""

import numpy as np

from marketmood.core.arrays import Floats

TAIL_SHARE = 0.05
SIZE_LAGS = (1, 5, 10, 25, 50, 100)
MOMENTS = ("acf_1", "inverse_hill", "mean_size", *(f"size_acf_{lag}" for lag in SIZE_LAGS))
_Z_95 = 1.96


def nine_moments(returns: Floats) -> Floats:
    """In the order of `MOMENTS`. NaN stands for one that the series cannot give."""
    size = np.abs(returns)
    with np.errstate(divide="ignore", invalid="ignore"):
        signed, centred = returns - returns.mean(), size - size.mean()
        memory = [autocorrelation(centred, _neighbours(lag)) for lag in SIZE_LAGS]
        return np.array([autocorrelation(signed, _neighbours(1)), inverse_hill(size), size.mean(), *memory])


def moment_intervals(returns: Floats) -> Floats:
    """(9, 2): 95% intervals, by the delta method with Bartlett's weights, and by Hill's own variance."""
    size, moments = np.abs(returns), nine_moments(returns)
    signed, centred = returns - returns.mean(), size - size.mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = [
            _standard_error(_influence(signed, _neighbours(1))),
            moments[1] / np.sqrt(_tail_count(size)),
            _standard_error(centred),
            *(_standard_error(_influence(centred, _neighbours(lag))) for lag in SIZE_LAGS),
        ]
    return moments[:, None] + _Z_95 * np.outer(errors, [-1, 1])


def inside(moments: Floats, intervals: Floats) -> np.ndarray:
    """Which of the (..., 9) moments lie in their intervals. Joint coverage is the share with all nine in."""
    return (moments >= intervals[:, 0]) & (moments <= intervals[:, 1])


def autocorrelation(centred: Floats, lags: range) -> float:
    """The mean over `lags`, of a series whose mean is zero."""
    if lags[-1] >= len(centred):
        return np.nan
    return float(sum(centred[lag:] @ centred[:-lag] for lag in lags) / (len(lags) * (centred @ centred)))


def inverse_hill(size: Floats) -> float:
    """Hill's estimate of 1 / a in P(|r| > x) ~ x^-a, from the largest moves. Larger is heavier."""
    count = _tail_count(size)
    largest = np.partition(size, -count - 1)[-count - 1 :]
    value = np.mean(np.log(largest[1:] / largest[0]))
    return float(value) if 0 < value < np.inf else np.nan


def _tail_count(size: Floats) -> int:
    return max(int(TAIL_SHARE * len(size)), 1)


def _neighbours(lag: int) -> range:
    return range(max(lag - 1, 1), lag + 2)


def _influence(centred: Floats, lags: range) -> Floats:
    """What each step adds to the error of `autocorrelation`."""
    earlier = np.mean([np.pad(centred, (lag, 0))[: len(centred)] for lag in lags], axis=0)
    return centred * (earlier - autocorrelation(centred, lags) * centred) / np.mean(centred * centred)


def _standard_error(influence: Floats) -> float:
    window = int(len(influence) ** (1 / 3)) + 1
    sums = np.convolve(influence, np.ones(window))
    return float(np.sqrt(sums @ sums / window) / len(influence))
