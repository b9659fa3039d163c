"""The variance recursions of the GARCH family, run forward only. With e = return - mu and z = e / sqrt(h):

    GJR       h[t+1] = omega + (alpha + gamma [e < 0]) e^2 + beta h[t]      (ARCH, GARCH and EWMA are cases)
    EGARCH    log h[t+1] = omega + alpha (|z| - sqrt(2 / pi)) + gamma z + beta log h[t]

`arch` takes its first variance and its bounds from the whole sample that it is given, which would leak the
future into a forecast. Here both come from the train part.
"""

import math

import numpy as np

from marketmood.arrays import Floats
from marketmood.compiled import kernel
from marketmood.returns.forecaster import Filter, Parameters, Steps
from marketmood.returns.predictive import Predictive
from marketmood.returns.student import log_peak

# EGARCH's variance is exponential in z, so one crash or one heavy-tailed draw would blow it up.
LARGEST_SHOCK = 8.0
_MEAN_ABSOLUTE_NORMAL = math.sqrt(2 / math.pi)
_RULE = ("omega", "alpha", "gamma", "beta")
_MAX_LOG_VARIANCE = math.log(1e8)


@kernel()
def _next_variance(variance: float, error: float, rule: Floats, exponential: bool) -> float:
    omega, alpha, gamma, beta, floor = rule[0], rule[1], rule[2], rule[3], rule[4]
    if not exponential:
        return max(omega + (alpha + gamma * (error < 0)) * error * error + beta * variance, floor)
    z = min(max(error / math.sqrt(variance), -LARGEST_SHOCK), LARGEST_SHOCK)
    level = omega + alpha * (abs(z) - _MEAN_ABSOLUTE_NORMAL) + gamma * z + beta * math.log(variance)
    return max(math.exp(min(level, _MAX_LOG_VARIANCE)), floor)


@kernel()
def _variances(first: float, errors: Floats, rule: Floats, exponential: bool) -> Floats:
    """The variance before each error, and after the last."""
    result = np.empty(len(errors) + 1)
    result[0] = first
    for t in range(len(errors)):
        result[t + 1] = _next_variance(result[t], errors[t], rule, exponential)
    return result


@kernel()
def _scale_paths(first: float, noise: Floats, rule: Floats, exponential: bool) -> None:
    for path in range(noise.shape[0]):
        variance = first
        for t in range(noise.shape[1]):
            noise[path, t] *= math.sqrt(variance)
            variance = _next_variance(variance, noise[path, t], rule, exponential)


class GarchFilter(Filter):
    def __init__(self, parameters: Parameters, exponential: bool) -> None:
        self.exponential = exponential
        self.mu = parameters.get("mu", 0.0)
        self.dof, self.skew = parameters.get("dof", np.inf), parameters.get("skew", 0.0)
        # The mode and the scale that give Hansen's skewed t a mean of 0 and a variance of 1.
        shrink = math.sqrt(1 - 2 / self.dof)
        shift = 4 * self.skew * math.exp(log_peak(self.dof)) * shrink / (1 - 1 / self.dof)
        spread = math.sqrt(1 + 3 * self.skew**2 - shift**2)
        self.mode, self.scale = -shift / spread, shrink / spread
        # The floor is on the scale, since heavy tails can hold a variance up while the centre collapses.
        floor = (parameters["min_scale"] / self.scale) ** 2
        self.rule = np.array([*(parameters.get(name, 0.0) for name in _RULE), floor])
        self.variance = max(float(parameters["first_variance"]), floor)

    def advance(self, returns: Floats, predict: bool) -> Steps:
        variances = _variances(self.variance, returns - self.mu, self.rule, self.exponential)
        self.variance = float(variances[-1])
        if not predict:
            return Steps(None)
        sd = np.sqrt(variances[:-1, None])
        return Steps(Predictive.of(1.0, self.mu + self.mode * sd, self.scale * sd, self.dof, self.skew))

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        shape = (paths, horizon)
        size = np.abs(rng.standard_normal(shape) if self.dof == np.inf else rng.standard_t(self.dof, shape))
        stretch = np.where(rng.random(shape) < (1 - self.skew) / 2, self.skew - 1, self.skew + 1)
        errors = self.mode + self.scale * stretch * size
        _scale_paths(self.variance, errors, self.rule, self.exponential)
        return self.mu + errors
