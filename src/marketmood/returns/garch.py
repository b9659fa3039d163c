"""The baselines: ARCH(1), GARCH(1,1), GJR and EGARCH, fitted by `arch`, and an EWMA that is not fitted."""

import math
import warnings
from typing import Any, ClassVar

import numpy as np

from marketmood.arrays import Floats
from marketmood.config.garch_options import EwmaOptions, GarchOptions, LeverageOptions
from marketmood.returns.forecaster import (
    NOISE_FLOOR,
    Estimate,
    Filter,
    Forecaster,
    Parameters,
    Train,
    typical_move,
)
from marketmood.returns.garch_filter import GarchFilter

_NAMES = {
    "alpha[1]": "alpha",
    "gamma[1]": "gamma",
    "beta[1]": "beta",
    "nu": "dof",
    "eta": "dof",
    "lambda": "skew",
}


class _FittedByArch(GarchOptions, Forecaster):
    form: ClassVar[dict[str, Any]]

    def fit(self, train: Train) -> Estimate:
        from arch import arch_model

        unit = typical_move(train.returns)
        returns = train.returns[-self.window :] / unit
        model = arch_model(returns, dist=self.noise, rescale=False, **self.form)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = model.fit(disp="off", show_warning=False)
        fitted = {_NAMES.get(name, name): float(value) for name, value in result.params.items()}
        fitted["mu"] *= unit
        if self.form["vol"] == "EGARCH":
            fitted["omega"] += (1 - fitted["beta"]) * 2 * math.log(unit)
        else:
            fitted["omega"] *= unit**2
        converged = result.convergence_flag == 0
        return Estimate(fitted | _variance_limits(train.returns), converged, result.optimization_result.nfev)

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        return GarchFilter(parameters, self.form["vol"] == "EGARCH")


class Arch1(_FittedByArch):
    form: ClassVar = {"vol": "ARCH"}


class Garch(_FittedByArch):
    form: ClassVar = {"vol": "GARCH"}


class Gjr(LeverageOptions, _FittedByArch):
    form: ClassVar = {"vol": "GARCH", "o": 1}


class Egarch(LeverageOptions, _FittedByArch):
    form: ClassVar = {"vol": "EGARCH", "o": 1}


class Ewma(EwmaOptions, Forecaster):
    def fit(self, train: Train) -> Estimate:
        rule = {"alpha": 1 - self.decay, "beta": self.decay, "dof": self.dof}
        return Estimate(rule | _variance_limits(train.returns))

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        return GarchFilter(parameters, exponential=False)


def _variance_limits(returns: Floats) -> Parameters:
    first = returns[returns != 0][:50]
    return {"first_variance": float(np.mean(first**2)), "min_scale": NOISE_FLOOR * typical_move(returns)}
