"""A baseline is learned from prices, stored among a model's parameters, and taken out of prices again.

The volatility form is fitted to adjusted returns: (return - its linear forecast) / the cycle's factor.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.observations import Observations
from marketmood.regimes.baseline.autocorrelation import echo_of, predicted, regress
from marketmood.regimes.baseline.clocks import WEEK, bar_length, count_rows, read, times_of
from marketmood.regimes.baseline.cycle import CLOCKS, clustering, learn_cycle, readings_of

_LATEST_ROWS, _LATEST_SPAN = 65_536, 4 * WEEK  # a baseline is learned from whichever is longer
_REGRESSION_ROWS = 32_768
_LEAST_GAIN_PER_ROW = 0.01  # that of an autocorrelation of 0.14; a weaker one cannot pass for regimes


class Baseline(NamedTuple):
    # "autocorrelation" and "cycle_CLOCK" where the prices have them, and the "bar_seconds" of the clocks.
    parameters: dict[str, Any]
    clustering: float  # the z score of lasting changes in volatility that the baseline leaves unexplained


def learn_baseline(seen: Observations) -> Baseline:
    returns, times = _returns(seen), times_of(seen.index)
    first = max(len(returns) - _LATEST_ROWS, 0)
    if times is not None:
        first = min(first, int(np.searchsorted(times, times[-1] - _LATEST_SPAN)))
        times = times[first:]
    returns, moved = returns[first:], returns[first:] != 0
    if moved.sum() < 10:
        return Baseline({}, 0.0)
    unit = np.median(np.abs(returns[moved]))
    line = regress(returns[-_REGRESSION_ROWS:] / unit, 1.0 * moved[-_REGRESSION_ROWS:])
    parameters: dict[str, Any] = {}
    if line.gain > max(3 * line.penalty + 6, _LEAST_GAIN_PER_ROW * moved[-_REGRESSION_ROWS:].sum()):
        parameters["autocorrelation"] = line.weights
    raw, whitened = (_sizes(each, moved) for each in (returns, returns - predicted(returns, line.weights)))
    readings = readings_of(whitened if parameters else raw, times)
    for clock, table in learn_cycle(whitened if parameters else raw, readings).items():
        parameters[f"cycle_{clock}"] = np.roll(table, first) if clock == "rows" else table
        if clock != "rows" and times is not None:
            parameters["bar_seconds"] = bar_length(times)
    # A large shock echoes in the raw returns of an autoregression, and in the whitened ones of a bounce.
    versions = [raw, whitened] if line.weights.any() else [raw]
    echo = echo_of(returns)
    return Baseline(parameters, min(clustering(sizes, readings, echo) for sizes in versions))


def cycles_in(parameters: Mapping[str, Any]) -> list[str]:
    return [clock for clock in CLOCKS if f"cycle_{clock}" in parameters]


def cycle_factors(parameters: Mapping[str, Any], seen: Observations) -> Floats:
    """For each price, how many times the usual size the cycle expects the return into it to have."""
    factors = np.ones(len(seen))
    times = times_of(seen.index) if "bar_seconds" in parameters else None
    for clock in cycles_in(parameters):
        table = parameters[f"cycle_{clock}"]
        if clock == "rows":
            reading = count_rows(len(seen) - 1, len(table))
        elif times is None:
            raise InputError("the model follows a daily or weekly cycle, so index the prices by their times")
        else:
            reading = read(clock, times, float(parameters["bar_seconds"]))
        factors[1:] *= table[reading.slots]
    return factors


def check_phase(parameters: Mapping[str, Any], seen: Observations) -> None:
    """A cycle that counts rows fits only prices that start at the same point of it as the fitted ones."""
    returns, table = _returns(seen), parameters.get("cycle_rows")
    if table is None or not returns.any():
        return
    sizes, moved = _sizes(returns, returns != 0), returns != 0
    excess = moved * (sizes - sizes[moved].mean())
    sums = np.bincount(count_rows(len(returns), len(table)).slots, excess, len(table))
    shape = np.sqrt(table) - np.sqrt(table).mean()
    matches = np.fft.irfft(np.fft.rfft(sums) * np.fft.rfft(shape).conj(), len(table))
    noise = np.sqrt(excess @ excess) * shape.std()
    if matches[0] < min(matches.max() / 2, matches.max() - 4 * noise):
        raise InputError(
            f"the model follows a cycle of {len(table):,} rows, and these prices start at another point of "
            "it; start them at the same point as the fitted prices, or fit a new model on prices with times"
        )


def adjusted(parameters: Mapping[str, Any], seen: Observations) -> Observations:
    """The same observations, with prices that compound the adjusted returns. An unchanged price stays so."""
    if "autocorrelation" not in parameters and not cycles_in(parameters):
        return seen
    returns = _returns(seen)
    surprises = returns - predicted(returns, parameters.get("autocorrelation", np.empty(0)))
    changes = np.where(returns == 0, 0, surprises / cycle_factors(parameters, seen)[1:] - returns)
    return replace(seen, prices=seen.prices * np.exp(np.append(0.0, changes.cumsum())))


def _returns(seen: Observations) -> Floats:
    """0, as for an unchanged price, where either price is missing."""
    return np.nan_to_num(np.diff(np.log(seen.prices)))


def _sizes(returns: Floats, moved: np.ndarray) -> Floats:
    return moved * np.sqrt(np.abs(returns - returns[moved].mean()) + 1e-30)
