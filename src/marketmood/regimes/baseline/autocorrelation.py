"""The part of each return that earlier returns predict linearly.

The regressors are the last few returns, and sums of all earlier returns with weights that decay at various
rates. One such sum is the exact forecast of an ARMA(1, 1), so a few of them cover autoregressions, moving
averages, bid-ask bounce and a mean-reverting price.
"""

from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel

_LAGS = 6
_DECAYS = np.array([-0.9, -0.75, -0.5, -0.25, 0.25, 0.5, 0.7, 0.82, 0.9, 0.95, 0.98, 0.997])
_DOF = 4  # of the Student-t noise that weights the regression
_ROUNDS = 3
_LONGEST_ECHO = 30


class Regression(NamedTuple):
    weights: Floats  # one per regressor; most are 0
    residuals: Floats  # about the regression, but with the mean of the returns left in
    gain: float  # in log likelihood, roughly, before the penalty
    penalty: float  # Schwarz's, for the weights that are not 0


def predicted(returns: Floats, weights: Floats) -> Floats:
    """Each return's forecast from those before it."""
    forecasts = np.zeros(len(returns))
    for number in np.flatnonzero(weights).tolist():
        forecasts += weights[number] * _regressor(returns, number)
    return forecasts


def echo_of(returns: Floats) -> int:
    """For how many bars a shock plainly stays in the returns; at least two."""
    centred, lag = returns - returns.mean(), 2
    while lag < _LONGEST_ECHO and centred[lag + 1 :] @ centred[: -lag - 1] > 0.15 * (centred @ centred):
        lag += 1
    return lag + lag // 3  # an echo ends some bars after its autocorrelation is lost in the noise


def regress(returns: Floats, inverse_noise: Floats, level: Floats | None = None) -> Regression:
    """A robust regression on the regressors that earn their penalty.

    Rows count in proportion to `inverse_noise` squared, which is 0 for those that tell nothing. With `level`,
    it is the rival of the sentiment form. It then always has that regressor, and may also use sums of
    clipped returns, which follow a wandering drift without being thrown by a jump.
    """
    seen, given = inverse_noise > 0, [np.ones(len(returns))]
    optional = [_regressor(returns, number) for number in range(_LAGS + len(_DECAYS))]
    if level is not None and seen.any():
        low, middle, high = np.quantile(returns[seen], [0.25, 0.5, 0.75])
        clipped = (returns - middle).clip(2 * (low - high), 2 * (high - low))
        optional += [decayed_sums(clipped, decay, 1) for decay in _DECAYS[_DECAYS > 0.6]]
        given.append(level)
    count, table = len(optional), np.array([*optional, *given, returns])
    scaled = (table * inverse_noise)[:, seen]
    rows = scaled.shape[1]
    if rows < 20:
        return Regression(np.zeros(count), returns, 0.0, 0.0)
    cost = 0.5 * np.log(rows)
    errors = scaled[-1] - np.median(returns[seen]) * scaled[count]
    for _ in range(_ROUNDS):
        spread = 2 * np.quantile(errors**2, 0.5, method="higher") + 1e-12
        products = (scaled / (_DOF + errors**2 / spread)) @ scaled.T
        weights, gain = _stepwise(products, count, rows, cost)
        errors = scaled[-1] - weights @ scaled[:-1]
    forecasts = weights @ table[:-1]
    residuals = returns - (forecasts - forecasts[seen].mean())
    return Regression(weights[:count], residuals, gain, cost * np.count_nonzero(weights[:count]))


def _stepwise(products: Floats, optional: int, rows: int, cost: float) -> tuple[Floats, float]:
    """Least squares from the cross products, whose last row is the target's.

    The first `optional` regressors join one at a time, while the best gains more than `cost`.
    """
    left, floor = products.copy(), 1e-9 * products.diagonal() + 1e-200
    chosen, waiting, gain = list[int](), list(range(optional, len(products) - 1)), 0.0
    while waiting:
        number = waiting.pop()
        if left[number, number] > floor[number]:
            left -= np.outer(left[number], left[number] / left[number, number])
            chosen.append(number)
        if not waiting and left[-1, -1] > floor[-1]:
            spreads = left.diagonal()[:optional]
            explained = left[-1, :optional] ** 2 / np.where(spreads > floor[:optional], spreads, np.inf)
            step = -0.5 * rows * np.log(max(1 - explained.max() / left[-1, -1], 1e-12))
            if step > cost:
                waiting, gain = [int(explained.argmax())], gain + step
    weights = np.zeros(len(products) - 1)
    weights[chosen] = np.linalg.solve(products[np.ix_(chosen, chosen)], products[chosen, -1])
    return weights, gain


def _regressor(returns: Floats, number: int) -> Floats:
    if number < _LAGS:
        return decayed_sums(returns, 0.0, number + 1)
    return decayed_sums(returns, _DECAYS[number - _LAGS], 1)


def decayed_sums(values: Floats, decay: float, lag: int) -> Floats:
    """Row t is values[t - lag] + decay * values[t - lag - 1] + decay² * values[t - lag - 2] + ..."""
    sums = np.zeros(len(values))
    _accumulate(np.ascontiguousarray(values), decay, int(lag), sums)
    return sums


@kernel(_nrt=False)
def _accumulate(values: Floats, decay: float, lag: int, sums: Floats) -> None:
    total = 0.0
    for t in range(lag, len(values)):
        total = decay * total + values[t - lag]
        sums[t] = total
