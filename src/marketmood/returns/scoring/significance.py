"""The tests behind a forecast's record.

Two models are compared by the mean of their paired differences (Diebold and Mariano). Its variance is Newey
and West's, with L = 1.3 sqrt(n) lags. So many lags make that variance noisy, which Student's t with
1.5 n / (L + 1) degrees of freedom allows for.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, stdtr, stdtrit, xlogy

from marketmood.core.arrays import Floats

SIGNIFICANCE = 0.05


class PairedTest(NamedTuple):
    gain: float
    standard_error: float
    low: float  # of the 95% interval
    high: float
    p_value: float  # two-sided


def robust_lags(steps: int) -> int:
    return min(int(1.3 * np.sqrt(steps)), steps - 1)


def paired_test(differences: Floats) -> PairedTest:
    """Whether the mean of an autocorrelated series is zero."""
    steps = len(differences)
    if steps < 2 or not np.isfinite(differences).all():
        with np.errstate(invalid="ignore"):
            return PairedTest(float(differences.mean()) if steps else np.nan, *[np.nan] * 4)
    gain, window = float(differences.mean()), robust_lags(steps) + 1
    # Bartlett's weighted sum of autocovariances is the mean square of the moving sums, which takes one pass.
    totals = np.cumsum(np.pad(differences - gain, (window, window - 1)))
    error = float(np.sqrt(np.square(totals[window:] - totals[:-window]).sum() / window) / steps)
    if error == 0:
        return PairedTest(gain, 0.0, gain, gain, float(gain == 0))
    dof = 1.5 * steps / window
    margin = float(stdtrit(dof, 1 - SIGNIFICANCE / 2)) * error
    return PairedTest(gain, error, gain - margin, gain + margin, float(2 * stdtr(dof, -abs(gain) / error)))


def holm(p_values: Floats) -> Floats:
    """Adjusted so that the chance of any false finding among them is controlled. NaN stays NaN."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def coverage_p_value(breached: Any, level: float) -> float:
    """Kupiec's likelihood ratio: is the rate of breaches `level`?"""
    count = int(breached.sum())
    promised = count * np.log(level) + (len(breached) - count) * np.log1p(-level)
    return float(chdtrc(1, max(2 * (_best_fit(breached) - promised), 0)))


def independence_p_value(breached: Any) -> float:
    """Christoffersen's likelihood ratio: is a breach as likely after a breach as after none?"""
    before, after = breached[:-1], breached[1:]
    ratio = _best_fit(after[before]) + _best_fit(after[~before]) - _best_fit(after)
    return float(chdtrc(1, max(2 * ratio, 0)))


def _best_fit(flags: Any) -> float:
    counts = np.array([flags.sum(), (~flags).sum()])
    return float(xlogy(counts, counts / max(len(flags), 1)).sum())
