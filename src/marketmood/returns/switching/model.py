"""`switching` as a forecaster, in the form and with the number of states that the train part favours.

The model describes the steps in which the price moves. A narrow peak at zero stands for the others, with
their share in the train part.
"""

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.predictive import Predictive
from marketmood.regimes.history.choice import choose
from marketmood.regimes.method import Fit
from marketmood.regimes.switching.plain import predictive
from marketmood.returns.forecaster import (
    NOISE_FLOOR,
    Filter,
    Forecaster,
    Parameters,
    Steps,
    Train,
    typical_move,
)
from marketmood.returns.herding.chain import walk
from marketmood.returns.switching.options import SwitchingForecastOptions

_REMEMBERED = 20_000  # The filter has long forgotten earlier returns, so an outlook does not read them again.


class SwitchingForecaster(SwitchingForecastOptions, Forecaster):
    def fit(self, train: Train) -> Fit:
        # The window is cut from the prices, so that its levels are on the whole series' scale.
        prices = _prices(np.trim_zeros(train.returns, "b"))[-self.window - 1 :]
        choice = choose(prices, self.form, self.states)
        parameters = {"form": choice.method.form, "states": choice.states, **choice.fit.parameters}
        parameters["still"] = float(np.mean(train.latest(self.window) == 0))
        parameters["min_scale"] = NOISE_FLOOR * typical_move(train.returns)
        return Fit(parameters, bool(choice.fit.converged), int(choice.fit.iterations))

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        return SwitchingFilter(parameters)


class SwitchingFilter(Filter):
    """The model's own filter runs over whole series, so this one's belief is simply the returns so far."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters, self.seen = parameters, np.empty(0)

    def blocks(self, returns: Floats) -> list[Floats]:
        return [returns]

    def advance(self, returns: Floats, predict: bool) -> Steps:
        first, self.seen = len(self.seen), np.append(self.seen, returns)
        if not predict:
            return Steps(None)
        law = predictive(self.parameters, _prices(self.seen))
        moving = Predictive.of(law.weights[first:-1], law.locations[first:-1], law.scales[first:-1], law.dof)
        peak = Predictive.of(np.ones((len(returns), 1)), 0, self.parameters["min_scale"])
        still = self.parameters["still"]
        return Steps(Predictive.pooled([moving, peak], [1 - still, still]))

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        """The slowly tracked level of the noise is held where it stands."""
        level = np.exp(self.seen[:-_REMEMBERED].sum() / 100)
        law = predictive(self.parameters, level * _prices(self.seen[-_REMEMBERED:]))
        chain = walk(self.parameters["transition"], law.weights[-1], paths, horizon - 1, rng)
        total = np.zeros(paths)
        returns = np.empty((paths, horizon))
        for t, states in enumerate(chain.T):
            drift = law.locations[-1, states] - self.parameters["reversion"] * total
            returns[:, t] = drift + law.scales[-1, states] * rng.standard_t(law.dof[0], paths)
            still = rng.random(paths) < self.parameters["still"]
            returns[still, t] = self.parameters["min_scale"] * rng.standard_normal(still.sum())
            total += returns[:, t]
        return returns


def _prices(returns: Floats) -> Floats:
    return np.exp(np.append(0.0, np.cumsum(returns)) / 100)
