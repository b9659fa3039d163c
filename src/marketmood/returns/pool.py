"""`mixture`: a linear pool of `herding_sv` and the best of the GARCH family.

    density = weight * herding_sv's density + (1 - weight) * the baseline's

The train part alone chooses the baseline, by BIC, and the weight, by likelihood.
"""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from marketmood.core.arrays import Floats
from marketmood.core.predictive import Predictive
from marketmood.regimes.method import Fit
from marketmood.returns.forecaster import Filter, Forecaster, Parameters, Steps, Train
from marketmood.returns.garch.models import Arch1, Egarch, Garch, Gjr
from marketmood.returns.herding.options import MixtureOptions
from marketmood.returns.herding.sv import HerdingSv

_BASELINES = {"arch1": Arch1, "garch": Garch, "gjr": Gjr, "egarch": Egarch}


class Pool(MixtureOptions, Forecaster):
    def fit(self, train: Train) -> Fit:
        herding = train.fit_model("herding_sv", agents=self.agents, starts=self.starts, window=self.window)
        rivals = [train.fit_model(name, window=self.window) for name in self.candidates]
        returns = train.latest(self.window)
        scores = {
            name: forecaster.start(fit.parameters, train.rng).log_densities(returns)
            for name, forecaster, fit in (herding, *rivals)
        }
        penalty = 0.5 * math.log(len(returns))
        rival = max(rivals, key=lambda one: scores[one.name].sum() - penalty * len(one.fit.parameters))
        parameters = {"baseline": rival.name, "weight": _weight(scores[herding.name] - scores[rival.name])}
        for name, _, fit in (herding, rival):
            parameters |= {f"{name}.{key}": value for key, value in fit.parameters.items()}
        converged = herding.fit.converged and rival.fit.converged
        return Fit(parameters, converged, sum(one.fit.iterations for one in (herding, *rivals)))

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        def of(name: str) -> Parameters:
            prefix = f"{name}."
            return {
                key.removeprefix(prefix): value for key, value in parameters.items() if key.startswith(prefix)
            }

        baseline = parameters["baseline"]
        return PoolFilter(
            HerdingSv.parse({"agents": self.agents}).start(of("herding_sv"), rng),
            _BASELINES[baseline].parse({}).start(of(baseline), rng),
            parameters["weight"],
        )


class PoolFilter(Filter):
    def __init__(self, herding: Filter, baseline: Filter, weight: float) -> None:
        self.herding, self.baseline, self.weight = herding, baseline, weight

    def blocks(self, returns: Floats) -> list[Floats]:
        return self.herding.blocks(returns)

    def advance(self, returns: Floats, predict: bool) -> Steps:
        first, buyers = self.herding.advance(returns, predict)
        second = self.baseline.advance(returns, predict).predictive
        if first is None or second is None:
            return Steps(None, buyers)
        return Steps(Predictive.pooled([first, second], [self.weight, 1 - self.weight]), buyers)

    def simulate(self, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        """Each path follows one of the two models throughout."""
        herded = round(self.weight * paths)
        return np.vstack(
            [
                self.herding.simulate(herded, horizon, rng),
                self.baseline.simulate(paths - herded, horizon, rng),
            ]
        )


def _weight(advantages: Floats) -> float:
    """The first model's weight, given its lead in log density at each step.

    Each model is granted one extra step that only it explains, so neither is ever dropped.
    """

    def excess(weight: float) -> float:
        return expit(advantages + logit(weight)).sum() + 1 - weight * (len(advantages) + 2)

    return brentq(excess, 1e-12, 1 - 1e-12)
