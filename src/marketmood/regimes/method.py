"""The interface of every method, built in or a user's.

A method holds options and no state: `fit` returns plain arrays, and the other calls take them back. So
any fitted method can be stored without pickle, and none can remember the truth by accident.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from marketmood.arrays import Floats, Ints
from marketmood.config.base import Settings
from marketmood.config.catalog import Role

Parameters = dict[str, Any]


@dataclass(frozen=True)
class Sample:
    """What a method may see of one series."""

    prices: Floats  # (T,), positive and finite
    states: int  # how many to recover; state 0 is the most bullish
    rng: np.random.Generator
    labels: Ints | None = None  # (T,) true states; only for the roles "supervised" and "oracle"
    transition: Floats | None = None  # the true matrix, where there is one; only for the role "oracle"


@dataclass(frozen=True)
class Fit:
    """What a method learned from one sample."""

    # Arrays and numbers by name. "transition", if present, is scored as the (K, K) estimate of the matrix.
    # "as_fitted", if present, is the (K,) label that each state had before the states were ordered.
    parameters: Parameters
    converged: bool = True  # False when the fit stopped at its limit of iterations
    iterations: int = 0


class Method(Settings):
    """Subclass this, declare options as fields, and write `fit` and `filter`."""

    role: ClassVar[Role] = "unsupervised"

    @abstractmethod
    def fit(self, sample: Sample) -> Fit: ...

    @abstractmethod
    def filter(self, parameters: Parameters, prices: Floats) -> Floats:
        """(T, K): P(state at t | prices up to t)."""

    def smooth(self, parameters: Parameters, prices: Floats) -> Floats:
        """(T, K): P(state at t | all prices). Only methods that override this are scored in hindsight."""
        return self.filter(parameters, prices)

    def decode(self, parameters: Parameters, prices: Floats) -> Ints:
        """(T,): the most likely path."""
        return self.smooth(parameters, prices).argmax(axis=1)

    def fit_many(self, samples: Sequence[Sample]) -> list[Fit]:
        """Override to fit samples of equal length side by side. Each result must equal `fit`'s exactly."""
        return [self.fit(sample) for sample in samples]

    def overrides(self, name: str) -> bool:
        return getattr(type(self), name) is not getattr(Method, name)
