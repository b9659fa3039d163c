"""The plain switching model, on prices without gaps. With x the log price less `reference`, in state k:

    x[t] - x[t-1] = drift[k] - reversion * x[t-1] + scale[k] * noise[t] * Student-t(dof)

`noise[t]` is near 1 and follows slow changes in the size of earlier returns. An unchanged price is taken as
no observation, and so is the first price.

In the volatility form the top state is open-ended: its scale rises to that of the latest returns whenever
they are larger. The next crisis may be worse than any that the fit has seen.
"""

from typing import NamedTuple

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


class _NextReturns(NamedTuple):
    """The law of the percent return after each price, in parts by state and parts by row."""

    returns: Floats  # (T - 1,) as they came
    drift: Floats  # (K,)
    pull: Floats  # (T,)
    scale: Floats  # (K,)
    noise: Floats  # (T,)
    top_noise: Floats  # (T,) that of the last state

    # These are (K, T), since NumPy is quickest with time as the last axis.
    @property
    def locations(self) -> Floats:
        return self.drift[:, None] - self.pull

    @property
    def scales(self) -> Floats:
        return np.vstack([self.scale[:-1, None] * self.noise, self.scale[-1] * self.top_noise])


def chain(parameters: Parameters, prices: Floats) -> tuple[Floats, Floats, Floats]:
    """The start, the matrix and the (T, K) emission densities, as the functions of `markov` take them."""
    return _chain(parameters, _next_returns(parameters, prices))


def predictive(parameters: Parameters, prices: Floats) -> Predictive:
    """The law of the next percent return after each price, so the last row looks past the series' end."""
    law = _next_returns(parameters, prices)
    return _forecasts(parameters, markov.filtered(*_chain(parameters, law)), law)


def forecast_errors(parameters: Parameters, prices: Floats) -> Floats:
    """Standardised, for the prices that changed."""
    law = _next_returns(parameters, prices)
    weights = markov.predicted(*_chain(parameters, law))[1:]
    errors = (law.returns - law.locations[:, :-1]) / law.scales[:, :-1]
    return (weights.T * errors).sum(axis=0)[law.returns != 0]


def filter_and_score(parameters: Parameters, prices: Floats) -> tuple[Floats, Floats]:
    law = _next_returns(parameters, prices)
    filtered = markov.filtered(*_chain(parameters, law))
    scores = _forecasts(parameters, filtered, law).log_density(np.append(law.returns, 0))
    return filtered, np.append(np.nan, scores[:-1])


def latest_scale(moves: Floats, dof: float) -> Floats:
    """The least scale of an open-ended state after each price."""
    # The mean change between two draws of unit noise: exact for a Gaussian, and close for these tails.
    return tracked_noise(moves, 1.0, _SURGE_RATE) / (2 / np.sqrt(np.pi) * np.exp(1 / dof))


def _forecasts(parameters: Parameters, filtered: Floats, law: _NextReturns) -> Predictive:
    # Not a matrix product, whose rounding can depend on the number of rows.
    weights = sum(row[:, None] * filtered[:, k] for k, row in enumerate(parameters["transition"]))
    return Predictive.of(np.transpose(weights), law.locations.T, law.scales.T, float(parameters["dof"]))


def _next_returns(parameters: Parameters, prices: Floats) -> _NextReturns:
    scaling = scaling_of(parameters, prices)
    move, level, noise = scaled(prices, scaling)
    top_noise = noise
    if parameters["open_ended"]:
        least = latest_scale(move, parameters["dof"]) * (scaling.unit / parameters["scale"][-1])
        top_noise = np.maximum(noise, least)
    move *= 100 * scaling.unit
    level *= 100 * scaling.unit * parameters["reversion"]
    return _NextReturns(move, 100 * parameters["drift"], level, 100 * parameters["scale"], noise, top_noise)


def _chain(parameters: Parameters, law: _NextReturns) -> tuple[Floats, Floats, Floats]:
    emission = np.empty((len(law.pull), len(law.drift)))
    emission[0] = 1
    _densities(*law, int(parameters["dof"]), np.empty(_BLOCK), emission)
    return parameters["start"], parameters["transition"], emission


@kernel()
def _densities(
    returns: Floats,
    drift: Floats,
    pull: Floats,
    scale: Floats,
    noise: Floats,
    top_noise: Floats,
    dof: int,
    column: Floats,
    emission: Floats,
) -> None:
    """Student-t densities up to a common factor. With an odd `dof` they need no logarithm."""
    power = (dof + 1) // 2
    for first in range(0, len(returns), len(column)):
        moves, pulls = returns[first : first + len(column)], pull[first:]
        for k in range(len(scale)):
            centre, width, noises = drift[k], scale[k], (top_noise if k == len(scale) - 1 else noise)[first:]
            # This loop vectorises only if it writes to adjacent places.
            for t in range(len(moves)):
                density = 1.0 / (width * noises[t])
                factor = dof / (dof + ((moves[t] - (centre - pulls[t])) * density) ** 2)
                for bit in range(POWER_BITS):
                    density *= factor if power >> bit & 1 else 1.0
                    factor *= factor
                column[t] = density if moves[t] != 0 else 1.0
            for t in range(len(moves)):
                emission[np.uint64(first + t + 1), k] = column[t]
