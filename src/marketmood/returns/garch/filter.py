"""The variance recursions of the GARCH family, run forward only. With e = return - mu and z = e / sqrt(h):

    GJR       h[t+1] = omega + (alpha + gamma [e < 0]) e^2 + beta h[t]      (ARCH, GARCH and EWMA are cases)
    EGARCH    log h[t+1] = omega + alpha (|z| - sqrt(2 / pi)) + gamma z + beta log h[t]

`arch` takes its first variance and its bounds from the whole sample that it is given, which would leak the
future into a forecast. Here both come from the train part.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.extending import register_jitable

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import FUSED, clip, exp, log, maximum
from marketmood.core.numerics.lanes import LANES, constant, load, sqrt, store, where_above
from marketmood.core.predictive import Predictive
from marketmood.core.student import log_peak
from marketmood.returns.forecaster import Filter, Parameters, Steps

# EGARCH's variance is exponential in z, so one crash or one heavy-tailed draw would blow it up.
LARGEST_SHOCK = 8.0
_MEAN_ABSOLUTE_NORMAL = math.sqrt(2 / math.pi)
_MAX_LOG_VARIANCE = 30.0
# The entries of a rule.
_OMEGA, _ALPHA, _GAMMA, _BETA, _FLOOR, _FIRST, _MU, _MODE, _SCALE, _DOF, _SKEW, _LOG_PEAK = range(12)


def _rule(parameters: Parameters, exponential: bool) -> list[float]:
    omega, alpha, gamma, beta, mu, skew = (
        parameters.get(name, 0.0) for name in ("omega", "alpha", "gamma", "beta", "mu", "skew")
    )
    dof = parameters.get("dof", math.inf)
    # The mode and the scale that give Hansen's skewed t a mean of 0 and a variance of 1.
    peak, shrink = log_peak(dof), math.sqrt(1 - 2 / dof)
    shift = 4 * skew * math.exp(peak) * shrink / (1 - 1 / dof)
    spread = math.sqrt(1 + 3 * skew**2 - shift**2)
    mode, scale = -shift / spread, shrink / spread
    # The floor is on the scale, since heavy tails can hold a variance up while the centre collapses.
    floor = (parameters["min_scale"] / scale) ** 2
    if exponential:
        first = math.exp(min(omega + beta * math.log(parameters["backcast"]), _MAX_LOG_VARIANCE))
    else:
        first = omega + (alpha + gamma / 2 + beta) * parameters["backcast"]
    return [omega, alpha, gamma, beta, floor, max(first, floor), mu, mode, scale, dof, skew, peak]


@register_jitable(fastmath=FUSED, forceinline=True, error_model="numpy")
def _next_variance(variance: Any, error: Any, rule: Floats, exponential: bool) -> Any:
    omega, alpha = load(rule, 0, _OMEGA), load(rule, 0, _ALPHA)
    gamma, beta = load(rule, 0, _GAMMA), load(rule, 0, _BETA)
    if exponential:
        z = clip(error / sqrt(variance), -LARGEST_SHOCK, LARGEST_SHOCK)
        news = alpha * (maximum(z, 0.0 - z) - _MEAN_ABSOLUTE_NORMAL) + gamma * z
        variance = exp(clip(omega + news + beta * log(variance), -400.0, _MAX_LOG_VARIANCE))
    else:
        variance = omega + where_above(error, 0.0, alpha, alpha + gamma) * error * error + beta * variance
    return maximum(variance, load(rule, 0, _FLOOR))


@kernel(fastmath=FUSED)
def _variances(first: float, errors: Floats, rule: Floats, exponential: bool, standard: bool) -> Floats:
    """Before each of the (paths, T) errors and after the last. `standard` errors have variance 1."""
    variances = np.empty((errors.shape[0], errors.shape[1] + 1))
    for path in range(errors.shape[0]):
        variances[path, 0] = variance = first
        for t in range(errors.shape[1]):
            error = errors[path, t] * math.sqrt(variance) if standard else errors[path, t]
            variances[path, t + 1] = variance = _next_variance(variance, error, rule, exponential)
    return variances


@kernel(fastmath=FUSED)
def _score(returns: Floats, rules: Floats, exponential: bool, normal: bool, totals: Floats) -> None:
    scale, dof, skew = load(rules, 0, _SCALE), load(rules, 0, _DOF), load(rules, 0, _SKEW)
    variance, total = load(rules, 0, _FIRST), constant(rules, 0.0)
    left, right = scale * (1.0 - skew), scale * (1.0 + skew)
    below, above = 1.0 / (left * left * dof), 1.0 / (right * right * dof)
    for value in returns:
        error = value - load(rules, 0, _MU)
        if normal:
            total += log(variance) + error * error / variance
        else:
            z = error / sqrt(variance) - load(rules, 0, _MODE)
            total += log(variance) + (dof + 1.0) * log(1.0 + z * z * where_above(z, 0.0, above, below))
        variance = _next_variance(variance, error, rules, exponential)
    store(totals, 0, 0, float(len(returns)) * (load(rules, 0, _LOG_PEAK) - log(scale)) - 0.5 * total)


def log_likelihoods(returns: Floats, sets: Sequence[Parameters], exponential: bool) -> Floats:
    """For up to eight sets of parameters of one model, in one pass."""
    rules, totals = np.empty((1, _LOG_PEAK + 1, LANES)), np.empty((1, 1, LANES))
    rules[0] = np.array([_rule(each, exponential) for each in sets])[np.arange(LANES) % len(sets)].T
    _score(returns, rules, exponential, "dof" not in sets[0], totals)
    return totals[0, 0, : len(sets)]


class GarchFilter(Filter):
    def __init__(self, parameters: Parameters, exponential: bool) -> None:
        rule = _rule(parameters, exponential)
        self.rule, self.exponential = np.array([rule], dtype=np.float64), exponential
        self.variance, self.mu, self.mode, self.scale, self.dof, self.skew = rule[_FIRST:_LOG_PEAK]

    def advance(self, returns: Floats, predict: bool) -> Steps:
        variances = _variances(self.variance, returns[None] - self.mu, self.rule, self.exponential, False)
        self.variance = float(variances[0, -1])
        if not predict:
            return Steps(None)
        sd = np.sqrt(variances.T[:-1])
        return Steps(Predictive.of(1.0, self.mu + self.mode * sd, self.scale * sd, self.dof, self.skew))

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        shape = (paths, horizon)
        size = np.abs(rng.standard_normal(shape) if self.dof == math.inf else rng.standard_t(self.dof, shape))
        stretch = np.where(rng.random(shape) < (1 - self.skew) / 2, self.skew - 1, self.skew + 1)
        noise = self.mode + self.scale * stretch * size
        variances = _variances(self.variance, noise, self.rule, self.exponential, True)
        return self.mu + noise * np.sqrt(variances[:, :-1])
