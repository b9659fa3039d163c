"""The plain switching model, on prices without gaps. With x the log price less `reference`, in state k:

    x[t] - x[t-1] = drift[k] - reversion * x[t-1] + scale[k] * noise[t] * Student-t(dof)

`noise[t]` is near 1 and follows slow changes in the size of earlier returns. An unchanged price is taken as
no observation, and so is the first price.

In the volatility form the top state is open-ended: its scale rises to that of the latest returns whenever
they are larger. The next crisis may be worse than any that the fit has seen.
"""

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel
from marketmood.core.predictive import Predictive
from marketmood.regimes import markov
from marketmood.regimes.method import Parameters
from marketmood.regimes.switching.parameters import scaling_of
from marketmood.regimes.switching.series import scaled, tracked_noise
from marketmood.regimes.switching.steps import POWER_BITS

_BLOCK = 512  # rows whose emissions stay in the first cache while each state fills its column
_SURGE_RATE = 0.06  # RiskMetrics' weight for the newest return


def chain(parameters: Parameters, prices: Floats) -> tuple[Floats, Floats, Floats]:
    """The start, the matrix and the (T, K) emission densities, as the functions of `markov` take them."""
    returns, locations, scales = _next_returns(parameters, prices)
    return _chain(parameters, returns, locations, scales)


def predictive(parameters: Parameters, prices: Floats) -> Predictive:
    """The law of the next percent return after each price, so the last row looks past the series' end."""
    returns, locations, scales = _next_returns(parameters, prices)
    filtered = markov.filtered(*_chain(parameters, returns, locations, scales))
    return _forecasts(parameters, filtered, locations, scales)


def forecast_errors(parameters: Parameters, prices: Floats) -> Floats:
    """Standardised, for the prices that changed."""
    returns, locations, scales = _next_returns(parameters, prices)
    weights = markov.predicted(*_chain(parameters, returns, locations, scales))[1:]
    return (weights.T * (returns - locations[:, :-1]) / scales[:, :-1]).sum(axis=0)[returns != 0]


def filter_and_score(parameters: Parameters, prices: Floats) -> tuple[Floats, Floats]:
    returns, locations, scales = _next_returns(parameters, prices)
    filtered = markov.filtered(*_chain(parameters, returns, locations, scales))
    law = _forecasts(parameters, filtered, locations, scales)
    return filtered, np.append(np.nan, law.log_density(np.append(returns, 0))[:-1])


def latest_scale(moves: Floats, dof: float) -> Floats:
    """The least scale of an open-ended state after each price."""
    # The mean change between two draws of unit noise: exact for a Gaussian, and close for these tails.
    return tracked_noise(moves, 1.0, _SURGE_RATE) / (2 / np.sqrt(np.pi) * np.exp(1 / dof))


def _forecasts(parameters: Parameters, filtered: Floats, locations: Floats, scales: Floats) -> Predictive:
    # Not a matrix product, whose rounding can depend on the number of rows.
    weights = sum(row[:, None] * filtered[:, k] for k, row in enumerate(parameters["transition"]))
    return Predictive.of(np.transpose(weights), locations.T, scales.T, float(parameters["dof"]))


def _next_returns(parameters: Parameters, prices: Floats) -> tuple[Floats, Floats, Floats]:
    """Percent returns, and (K, T) locations and scales: NumPy is quickest with time as the last axis."""
    scaling = scaling_of(parameters, prices)
    move, level, noise = scaled(prices, scaling)
    locations = 100 * parameters["drift"][:, None] - 100 * scaling.unit * parameters["reversion"] * level
    scales = 100 * parameters["scale"][:, None] * noise
    if parameters["open_ended"]:
        scales[-1] = np.maximum(scales[-1], 100 * scaling.unit * latest_scale(move, parameters["dof"]))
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
