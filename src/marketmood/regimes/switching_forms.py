"""The forms of the switching model. A form is a prior, in units of the noise.

The K drifts are Gaussian: a common offset, plus a multiple of an even ladder from 1 to -1, plus a part of
each state's own. A form makes each of those three either nearly nothing or free.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from marketmood.arrays import Floats

SHARED = 1e9
_PER_STATE = 10.0
_NOTHING = 1e-9


class Form(NamedTuple):
    offset: float  # prior standard deviations
    ladder: float
    own: float
    reversion: float
    pooling: float  # steps' worth of the common noise scale in each state's

    @property
    def even(self) -> bool:
        return self.own <= EVEN.own

    @property
    def centred(self) -> bool:
        return self.offset <= CENTRED.offset


CENTRED = Form(0.04, 5.0, 0.02, 0.1, SHARED)  # evenly spaced about the first price
EVEN = Form(3.0, 5.0, 0.02, 0.1, SHARED)
FREE = Form(3.0, 5.0, 1.0, 0.1, SHARED)
VOLATILITY = Form(100.0, 0.0, 0.1, _NOTHING, 0.5)


def sentiment_forms(levels: str, noise: str) -> list[Form]:
    """The forms that the options allow, simplest first."""
    spacings = {"auto": [CENTRED, EVEN, FREE], "even": [CENTRED, EVEN], "free": [FREE]}[levels]
    poolings = {"auto": [SHARED, _PER_STATE], "shared": [SHARED], "per_state": [_PER_STATE]}[noise]
    return [form._replace(pooling=pooling) for pooling in poolings for form in spacings]


@cache
def ladder(states: int) -> Floats:
    return np.linspace(1, -1, states) if states > 1 else np.zeros(1)


@cache
def prior_precision(form: Form, states: int) -> tuple[Floats, float]:
    """The prior precision of (drifts, reversion), and half the log of its determinant."""
    rungs = ladder(states)
    # More states need more room: neighbours must still stand apart from the noise.
    reach = form.ladder * max(1, (states - 1) / 2)
    covariance = form.offset**2 + reach**2 * np.outer(rungs, rungs) + form.own**2 * np.eye(states)
    precision = np.zeros((states + 1, states + 1))
    precision[:states, :states] = np.linalg.inv(covariance)
    precision[states, states] = form.reversion**-2
    return precision, 0.5 * float(np.linalg.slogdet(precision)[1])
