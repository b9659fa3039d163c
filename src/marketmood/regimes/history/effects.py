"""How covariates change the odds of each move between regimes."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats
from marketmood.core.observations import Observations
from marketmood.regimes.method import Parameters
from marketmood.regimes.switching.inference import transitions

_COLUMNS = ["covariate", "from", "to", "effect", "effect_low", "effect_high", "mean", "sd"]


def effect_table(parameters: Parameters, covariates: Sequence[str], names: Sequence[str]) -> pd.DataFrame:
    """An effect is the change in the log odds of a move against staying, per `sd` of the covariate."""
    rows = []
    for number, covariate in enumerate(covariates):
        for origin, target in permutations(range(len(names)), 2):
            place = number, origin, target
            margins = 1.96 * parameters["covariate_errors"][place] * np.array([0, -1, 1])
            effects = parameters["covariate_effects"][place] + margins
            usual = parameters["covariate_mean"][number], parameters["covariate_sd"][number]
            rows.append([covariate, names[origin], names[target], *effects, *usual])
    return pd.DataFrame(rows, columns=_COLUMNS)


def stay_chances(parameters: Parameters, seen: Observations) -> Floats:
    """(T, K): the chance that each regime lasts into the next row."""
    if "covariate_effects" in parameters:
        return transitions(parameters, seen).diagonal(axis1=1, axis2=2)
    return np.broadcast_to(parameters["transition"].diagonal(), (len(seen), len(parameters["transition"])))
