"""The tests behind a forecast's record.

Two models are compared by the mean of their paired differences (Diebold and Mariano). Its variance is Newey
and West's, with L = 1.3 sqrt(n) lags. So many lags make that variance noisy, which Student's t with
1.5 n / (L + 1) degrees of freedom allows for.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, stdtr, stdtrit, xlogy

from marketmood.core.arrays import Floats

SIGNIFICANCE = 0.05
_TIE = 1e-7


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


def clustered_test(differences: Floats, times: Any) -> PairedTest:
    """The same for several series. What happens at one time counts as one piece of evidence."""
    _, places, counts = np.unique(np.asarray(times), return_inverse=True, return_counts=True)
    gain = differences.mean()
    return paired_test(gain + np.bincount(places, differences - gain) / counts.mean())


def holm(p_values: Floats) -> Floats:
    """Adjusted so that the chance of any false finding among them is controlled. NaN stays NaN."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def coverage_p_value(breached: Any, level: float) -> float:
    """Is the rate of breaches `level`? The exact binomial chance of a count no likelier than this one."""
    steps, counts = len(breached), np.arange(len(breached) + 1)
    logs = _log_choices(steps, counts) + counts * np.log(level) + (steps - counts) * np.log1p(-level)
    return min(float(np.exp(logs[logs <= logs[breached.sum()] + _TIE]).sum()), 1.0)


def independence_p_value(breached: Any) -> float:
    """Is a breach as likely after a breach as after none? Christoffersen's likelihood ratio, exactly.

    Given their number, independent breaches are equally likely to fall anywhere. The ratio then depends only
    on how many runs they form, and on whether they fall on the first and the last step.
    """
    steps, count = len(breached), int(breached.sum())
    if count in (0, steps):
        return 1.0
    runs, first, last = np.meshgrid(np.arange(1, count + 1), [0, 1], [0, 1], indexing="ij")
    gaps = runs + 1 - first - last
    possible = (gaps >= 1) & (gaps <= steps - count)
    runs, first, last, gaps = (values[possible] for values in (runs, first, last, gaps))
    logs = (
        _log_choices(count - 1, runs - 1)
        + _log_choices(steps - count - 1, gaps - 1)
        - _log_choices(steps, count)
    )
    # Pairs of neighbouring steps: a breach and then another, or then none; no breach and then one, or none.
    again, ends, begins, calm = count - runs, runs - last, runs - first, steps - count - gaps
    ratios = _best_fit(again, ends) + _best_fit(begins, calm) - _best_fit(again + begins, ends + calm)
    seen = count - np.count_nonzero(breached[:-1] & breached[1:])
    ratio = ratios[(runs == seen) & (first == breached[0]) & (last == breached[-1])][0]
    return min(float(np.exp(logs[ratios >= ratio - _TIE]).sum()), 1.0)


def _log_choices(total: Any, chosen: Any) -> Floats:
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)


def _best_fit(hits: Any, misses: Any) -> Floats:
    """The highest log likelihood that one chance of a hit can give these counts."""
    return xlogy(hits, hits) + xlogy(misses, misses) - xlogy(hits + misses, hits + misses)
