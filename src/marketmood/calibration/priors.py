"""Priors as maps from standard normal scores. Samplers work on the scores, where every prior is N(0, 1)."""

import numpy as np
from scipy.special import expit, logit, ndtr

from marketmood.calibration.options import Prior
from marketmood.core.arrays import Floats


def values_at(prior: Prior, scores: Floats) -> Floats:
    first, second = prior.numbers
    if prior.family == "normal":
        return first + second * scores
    if prior.family == "log_normal":
        return first * np.exp(second * scores)
    scale, back = {"log_uniform": (np.log, np.exp), "logit_uniform": (logit, expit)}.get(
        prior.family, (float, np.asarray)
    )
    return back(scale(first) + (scale(second) - scale(first)) * ndtr(scores)).clip(first, second)
