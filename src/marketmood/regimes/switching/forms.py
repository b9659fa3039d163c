"""The forms of the switching model. A form is a prior, in units of the noise.

The K drifts are Gaussian: a common offset, plus even steps, plus a part of each state's own. A form makes
each of those three either nearly nothing or free.
"""

from functools import cache
from itertools import pairwise
from math import log
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats

SHARED = 1e9
_PER_STATE = 10.0
_NOTHING = 1e-9


class Form(NamedTuple):
    offset: float  # standard deviation of the common offset
    gap: float  # mean and standard deviation of the step between neighbours
    own: float  # standard deviation of each state's own part
    reversion: float  # standard deviation of the reversion
    log_odds: float  # of the form itself: a freer one must earn its place
    pooling: float  # steps' worth of the common noise scale in each state's
    skip_odds: float = 1.0  # prior odds of a switch to one state further off

    @property
    def even(self) -> bool:
        return self.own <= EVEN.own

    @property
    def centred(self) -> bool:
        return self.offset <= CENTRED.offset


CENTRED = Form(0.04, 2.0, 0.02, 0.1, 0.0, SHARED)  # evenly spaced about the first price
EVEN = Form(3.0, 2.0, 0.02, 0.1, -2.0, SHARED)
FREE = Form(3.0, 2.0, 1.0, 0.1, -2.0, SHARED)
VOLATILITY = Form(100.0, 0.0, 0.1, _NOTHING, 0.0, 0.5, skip_odds=0.2)


def sentiment_forms(levels: str, noise: str) -> list[Form]:
    """The forms that the options allow, simplest first."""
    spacings = {"auto": [CENTRED, EVEN, FREE], "even": [CENTRED, EVEN], "free": [FREE]}[levels]
    poolings = {"auto": [SHARED, _PER_STATE], "shared": [SHARED], "per_state": [_PER_STATE]}[noise]
    return [form._replace(pooling=pooling) for pooling in poolings for form in spacings]


@cache
def even_steps(states: int) -> Floats:
    return np.linspace(1, -1, states) if states > 1 else np.zeros(1)


@cache
def drift_prior(form: Form, states: int) -> tuple[Floats, float]:
    """The precision of (drifts, reversion) above a row of their means; and the prior's log constant."""
    spaced = form.gap * even_steps(states) * (states - 1) / 2
    covariance = form.offset**2 + np.outer(spaced, spaced) + form.own**2 * np.eye(states)
    prior = np.zeros((states + 2, states + 1))
    prior[:states, :states] = np.linalg.inv(covariance)
    prior[states, states] = form.reversion**-2
    prior[-1, :states] = spaced
    return prior, form.log_odds + 0.5 * float(np.linalg.slogdet(prior[:-1])[1])


def crowding(form: Form, drift: Floats) -> float:
    """The log of a Dirichlet(3) prior on the gaps between free levels, relative to even gaps.

    Without it, a state that the series never visits is spent on splitting another into near twins.
    """
    if form.even or not form.gap or len(drift) < 3:
        return 0.0
    gaps = [high - low + 1e-9 for low, high in pairwise(sorted(drift.tolist()))]
    return 2 * sum(log(gap * len(gaps) / sum(gaps)) for gap in gaps)
