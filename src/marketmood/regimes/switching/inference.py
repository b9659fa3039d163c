"""What a fitted switching model says about prices. With x the log price less `reference`, in state k:

    x[t] - x[t-1] = drift[k] - reversion * x[t-1] + scale[k] * noise[t] * Student-t(dof)

`noise[t]` is near 1 and follows slow changes in the size of earlier returns. An unchanged price is taken as
no observation, and so is the first price.

In the volatility form the top state is open-ended: its scale rises to that of the latest returns whenever
they are larger. The next crisis may be worse than any that the fit has seen.
"""

from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.regimes import markov
from marketmood.regimes.method import Method, Parameters
from marketmood.regimes.switching.forms import SHARED, VOLATILITY
from marketmood.regimes.switching.options import InferenceOptions
from marketmood.regimes.switching.series import Scaling, rows, tracked_noise
from marketmood.regimes.switching.steps import POWER_BITS, Solution, log_height

_BLOCK = 512  # rows whose emissions stay in the first cache while each state fills its column
_SURGE_RATE = 0.06  # RiskMetrics' weight for the newest return


class Predictive(NamedTuple):
    """Mixtures of Student-t laws. Row t is the law of `100 * log(P[t+1] / P[t])` given the prices up to t.

    There is one row per price, so the last row forecasts the step after the series ends.
    """

    weights: Floats  # (T, K)
    locations: Floats  # (T, K)
    scales: Floats  # (T, K)
    dof: float

    def log_density(self, returns: Floats) -> Floats:
        """Of the first `len(returns)` percent returns."""
        weights, locations, scales = (part[: len(returns)] for part in self[:3])
        logs = _student_t(returns[:, None], locations, scales, self.dof)
        peaks = logs.max(axis=1)
        return peaks + np.log((weights * np.exp(logs - peaks[:, None])).sum(axis=1))


class SwitchingInference(InferenceOptions, Method):
    """Shared by the methods that fit this model."""

    def filter(self, parameters: Parameters, prices: Floats) -> Floats:
        return markov.filtered(*chain(parameters, prices))

    def smooth(self, parameters: Parameters, prices: Floats) -> Floats:
        return markov.smoothed(*chain(parameters, prices))

    def decode(self, parameters: Parameters, prices: Floats) -> Ints:
        if self.decoding == "marginal":
            return super().decode(parameters, prices)
        return markov.viterbi(*chain(parameters, prices))

    def price_range(self, parameters: Parameters) -> tuple[float, float] | None:
        if parameters["reversion"] < 1e-9:
            return None
        levels = np.append(parameters["drift"] / parameters["reversion"], 0).clip(-1, 1)
        low, high = np.exp(parameters["reference"] + np.sort(levels)[[0, -1]])
        return low, high


def parameters_of(solution: Solution, scaling: Scaling, order: Ints) -> Parameters:
    """The solution in units of log price, with its states in the given order."""
    transition = solution.transition[np.ix_(order, order)]
    return {
        "transition": transition,
        "start": markov.stationary(transition),
        "drift": solution.drift[order] * scaling.unit,
        "reversion": solution.reversion,
        "scale": solution.scale[order] * scaling.unit,
        "dof": solution.dof,
        "even_levels": solution.form.even,
        "shared_noise": solution.form.pooling == SHARED,
        "open_ended": solution.form == VOLATILITY and len(order) > 1,
        **scaling._asdict(),
    }


def chain(parameters: Parameters, prices: Floats) -> tuple[Floats, Floats, Floats]:
    """The start, the matrix and the (T, K) emission densities, as the functions of `markov` take them."""
    returns, locations, scales = _next_returns(parameters, prices)
    return _chain(parameters, returns, locations, scales)


def predictive(parameters: Parameters, prices: Floats) -> Predictive:
    """The one-step forecast after each price."""
    returns, locations, scales = _next_returns(parameters, prices)
    filtered = markov.filtered(*_chain(parameters, returns, locations, scales))
    return _forecasts(parameters, filtered, locations, scales)


def filter_and_score(parameters: Parameters, prices: Floats) -> tuple[Floats, Floats]:
    """The (T, K) filter, and the (T,) log density of the percent return into each price but the first."""
    returns, locations, scales = _next_returns(parameters, prices)
    filtered = markov.filtered(*_chain(parameters, returns, locations, scales))
    law = _forecasts(parameters, filtered, locations, scales)
    return filtered, np.append(np.nan, law.log_density(returns))


def _forecasts(parameters: Parameters, filtered: Floats, locations: Floats, scales: Floats) -> Predictive:
    # Not a matrix product, whose rounding can depend on the number of rows.
    weights = sum(row[:, None] * filtered[:, k] for k, row in enumerate(parameters["transition"]))
    return Predictive(np.transpose(weights), locations.T, scales.T, float(parameters["dof"]))


def _next_returns(parameters: Parameters, prices: Floats) -> tuple[Floats, Floats, Floats]:
    """Percent returns, and (K, T) locations and scales: NumPy is quickest with time as the last axis."""
    scaling = Scaling(*(float(parameters[name]) for name in Scaling._fields))
    move, level, noise = rows(prices, scaling)
    locations = 100 * parameters["drift"][:, None] - 100 * scaling.unit * parameters["reversion"] * level
    scales = 100 * parameters["scale"][:, None] * noise
    if parameters["open_ended"]:
        # The mean change of unit noise: exact for a Gaussian, and close for these tails.
        change = 2 / np.sqrt(np.pi) * np.exp(1 / parameters["dof"])
        scales[-1] = np.maximum(
            scales[-1], 100 * scaling.unit / change * tracked_noise(move, 1.0, _SURGE_RATE)
        )
    return 100 * scaling.unit * move, locations, scales


def _chain(
    parameters: Parameters, returns: Floats, locations: Floats, scales: Floats
) -> tuple[Floats, Floats, Floats]:
    emission = np.empty((len(returns) + 1, len(scales)))
    emission[0] = 1
    _densities(returns, locations, scales, int(parameters["dof"]), np.empty(_BLOCK), emission)
    return parameters["start"], parameters["transition"], emission


@kernel()
def _densities(
    returns: Floats, locations: Floats, scales: Floats, dof: int, column: Floats, emission: Floats
) -> None:
    """Student-t densities up to a common factor. With an odd `dof` they need no logarithm."""
    power = (dof + 1) // 2
    for first in range(0, len(returns), len(column)):
        moves = returns[first : first + len(column)]
        for k in range(len(scales)):
            centres, widths = locations[k, first:], scales[k, first:]
            # This loop vectorises only if it writes to adjacent places.
            for t in range(len(moves)):
                density = 1.0 / widths[t]
                factor = dof / (dof + ((moves[t] - centres[t]) * density) ** 2)
                for bit in range(POWER_BITS):
                    density *= factor if power >> bit & 1 else 1.0
                    factor *= factor
                column[t] = density if moves[t] != 0 else 1.0
            for t in range(len(moves)):
                emission[np.uint64(first + t + 1), k] = column[t]


def _student_t(values: Floats, locations: Floats, scales: Floats, dof: float) -> Floats:
    squares = ((values - locations) / scales) ** 2
    return log_height(dof) - np.log(scales) - (dof + 1) / 2 * np.log1p(squares / dof)
