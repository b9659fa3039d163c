"""The baselines: ARCH(1), GARCH(1,1), GJR and EGARCH by maximum likelihood, and an EWMA that is not fitted.

The search is bounded, so that runs of zero returns or a crash cannot lead it to absurd parameters. On
ordinary series it finds the estimates of `arch`.
"""

import math
from typing import ClassVar, Literal

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.method import Fit
from marketmood.returns.forecaster import (
    NOISE_FLOOR,
    Filter,
    Forecaster,
    Parameters,
    Train,
    typical_move,
)
from marketmood.returns.garch.filter import GarchFilter, log_likelihoods
from marketmood.returns.garch.options import EwmaOptions, GarchOptions, LeverageOptions
from marketmood.returns.optimising import Optimiser, by_differences

# Coordinates of the search, with returns in typical moves: (lowest, highest, step size) and a first value.
# For all but EGARCH they are shares, which keep the variance positive and its persistence at 1 or less.
_COORDINATES = {
    "mu": ((-50, 50, 0.1), 0.0),
    "log_omega": ((-16, 16, 1), -3.0),
    "log_memory": ((0, 14, 1), 3.0),  # -log(1 - persistence)
    "news": ((0, 1, 0.1), 0.08),  # the last error's share of the persistence
    "leverage": ((-1, 1, 0.7), 0.0),  # gamma / (2 alpha + gamma)
    "omega": ((-5, 5, 0.01), 0.0),
    "alpha": ((0, 2, 0.1), 0.15),  # below 0, EGARCH's recursion can amplify its own errors
    "gamma": ((-1, 1, 0.07), 0.0),
    "inverse_dof": ((1 / 300, 1 / 2.05, 0.1), 0.125),
    "skew": ((-0.95, 0.95, 0.15), 0.0),
}
_NOISE_COORDINATES = {"normal": (), "t": ("inverse_dof",), "skewt": ("inverse_dof", "skew")}
_MEMORIES = (0.2, 0.6, 1.2, 2.0, 2.8, 3.6, 4.4, 5.5)
_CRASH = 20.0  # a return of this many typical moves gives the likelihood several optima


class _Fitted(GarchOptions, Forecaster):
    process: ClassVar[Literal["arch", "garch", "egarch"]] = "garch"
    coordinates: ClassVar[tuple[str, ...]]

    def fit(self, train: Train) -> Fit:
        unit, exponential = typical_move(train.returns), self.process == "egarch"
        returns = train.latest(self.window) / unit
        names = ("mu", *self.coordinates, *_NOISE_COORDINATES[self.noise])
        fixed = {"backcast": _backcast(returns - returns.mean(), NOISE_FLOOR), "min_scale": NOISE_FLOOR}

        def at(point: Floats) -> Parameters:
            return _parameters(dict(zip(names, point.tolist(), strict=True)))

        def scores(points: Floats, returns: Floats) -> Floats:
            return log_likelihoods(returns, [at(point) | fixed for point in points], exponential)

        starts = _starts(names, float(np.median(returns)))
        optimiser = Optimiser(by_differences(scores), [_COORDINATES[name][0] for name in names])
        # Among very many returns, it takes a larger one to matter.
        if np.abs(returns).max() < max(_CRASH, math.sqrt(len(returns) / 20)):
            starts = starts[[scores(starts, returns).argmax()]]
        optimum = optimiser.search(list(starts), returns, train.progress)[0]
        parameters = _in_unit(at(optimum.point) | fixed, unit, exponential)
        return Fit(parameters, optimum.converged, optimiser.passes + 1)

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        return GarchFilter(parameters, self.process == "egarch")


class Arch1(_Fitted):
    process = "arch"
    coordinates = ("log_omega", "log_memory")


class Garch(_Fitted):
    coordinates = ("log_omega", "log_memory", "news")


class Gjr(LeverageOptions, _Fitted):
    coordinates = ("log_omega", "log_memory", "news", "leverage")


class Egarch(LeverageOptions, _Fitted):
    process = "egarch"
    coordinates = ("omega", "alpha", "gamma", "log_memory")


class Ewma(EwmaOptions, Forecaster):
    def fit(self, train: Train) -> Fit:
        floor = NOISE_FLOOR * typical_move(train.returns)
        rule = {"alpha": 1 - self.decay, "beta": self.decay, "dof": self.dof}
        return Fit(rule | {"backcast": _backcast(train.returns, floor), "min_scale": floor})

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        return GarchFilter(parameters, exponential=False)


def _backcast(errors: Floats, floor: float) -> float:
    """The variance before the first return, by the rule that `arch` uses."""
    first = errors[:75]
    return max(float(np.average(first**2, weights=0.94 ** np.arange(len(first)))), floor**2)


def _starts(names: tuple[str, ...], mu: float) -> Floats:
    """Points of rising persistence whose long-run variance is about that of the returns."""
    chosen = [{"mu": mu, "log_memory": memory, "log_omega": 0.3 - memory} for memory in _MEMORIES]
    return np.array([[each.get(name, _COORDINATES[name][1]) for name in names] for each in chosen])


def _parameters(point: dict[str, float]) -> Parameters:
    """In the order that `arch` lists them."""
    persistence = -math.expm1(-point["log_memory"])
    parameters = {"mu": point["mu"]}
    if "omega" in point:
        parameters |= {name: point[name] for name in ("omega", "alpha", "gamma")} | {"beta": persistence}
    else:
        news, leverage = persistence * point.get("news", 1.0), point.get("leverage", 0.0)
        parameters |= {"omega": math.exp(point["log_omega"]), "alpha": news * (1 - leverage)}
        if "leverage" in point:
            parameters["gamma"] = 2 * news * leverage
        if "news" in point:
            parameters["beta"] = persistence - news
    if "inverse_dof" in point:
        parameters["dof"] = 1 / point["inverse_dof"]
    if "skew" in point:
        parameters["skew"] = point["skew"]
    return parameters


def _in_unit(parameters: Parameters, unit: float, exponential: bool) -> Parameters:
    powers = {"mu": 1, "min_scale": 1, "backcast": 2, "omega": 0 if exponential else 2}
    scaled = {name: value * unit ** powers.get(name, 0) for name, value in parameters.items()}
    if exponential:
        scaled["omega"] += (1 - scaled["beta"]) * 2 * math.log(unit)
    return scaled
