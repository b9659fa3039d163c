"""The interface of every method, built in or a user's.

A method holds options and no state: `fit` returns plain arrays, and the other calls take them back. So
any fitted method can be stored without pickle, and none can remember the truth by accident.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.errors import InputError
from marketmood.core.observations import Observations
from marketmood.core.settings import Settings
from marketmood.regimes.roles import Role

Parameters = dict[str, Any]


@dataclass(frozen=True)
class Sample:
    """What `Method.fit` is given: all that the method may see of one series."""

    prices: Floats  # (T,) positive; NaN where missing, which only a SignalMethod is shown
    states: int  # the number of states to recover; state 0 is the most bullish
    rng: np.random.Generator  # draw random numbers from this, so that runs repeat
    labels: Ints | None = None  # (T,) true states; only for the roles "supervised" and "oracle"
    transition: Floats | None = None  # the true matrix, where there is one; only for the role "oracle"
    volatility: Floats | None = None  # the true spread of limits, for T steps or more; only for "oracle"
    columns: Mapping[str, Floats] = field(default_factory=dict)  # the columns that a SignalMethod asks for
    index: Any = None  # the dates, for a model with a daily cycle

    @property
    def observations(self) -> Observations:
        """The prices and columns, in the form that `SignalMethod.filter` is given."""
        return Observations(self.prices, self.columns, self.index)


@dataclass(frozen=True)
class Fit:
    """What a method learned from one sample. `Method.fit` returns it."""

    # Arrays and numbers by name. "transition", if present, is scored as the (K, K) estimate of the matrix.
    # "as_fitted", if present, is the (K,) label that each state had before the states were ordered.
    parameters: Parameters  # arrays, numbers or scikit-learn estimators, by name
    converged: bool = True  # False when the fit stopped at its limit of iterations
    iterations: int = 0  # the number of iterations that the fit took
    verdict: str = ""  # one sentence, if the states of this series should not be trusted


class Method(Settings):
    """A way to recover hidden states. Subclass it with options as fields, and write `fit` and `filter`."""

    role: ClassVar[Role] = "unsupervised"  # "supervised" lets `fit` see the true states

    @abstractmethod
    def fit(self, sample: Sample) -> Fit:
        """Learn from a `Sample`, and return a `Fit`. Its parameters are passed back to `filter`."""
        ...

    @abstractmethod
    def filter(self, parameters: Parameters, prices: Any, /) -> Floats:
        """Return a (T, K) array: P(state at t | prices up to t)."""

    def smooth(self, parameters: Parameters, prices: Any, /) -> Floats:
        """Optional: the (T, K) P(state at t | all prices). Without it, there is no score in hindsight."""
        return self.filter(parameters, prices)

    def decode(self, parameters: Parameters, prices: Any, /) -> Ints:
        """The (T,) most likely states. Override it if they are not each row's likeliest state."""
        return self.smooth(parameters, prices).argmax(axis=1)

    def fit_many(self, samples: Sequence[Sample]) -> list[Fit]:
        """Override to fit samples of equal length side by side. Each result must equal `fit`'s exactly."""
        return [self.fit(sample) for sample in samples]

    def price_range(self, parameters: Parameters) -> tuple[float, float] | None:
        """Override if the method reads price levels, to give roughly the lowest and highest that it knows.

        Prices in another unit are then converted or refused before they reach the method.
        """
        return None

    def overrides(self, name: str) -> bool:
        return getattr(type(self), name) is not getattr(Method, name)


class SignalMethod(Method):
    """A method whose `filter`, `smooth` and `decode` are given `Observations` in place of an array of prices.

    Its prices may be missing, and the columns that it asks for come with them.
    """

    signals: tuple[str, ...] = ()  # the names of the columns to read, such as "volume"

    def wanted_columns(self) -> tuple[str, ...]:
        return self.signals

    def fit_pooled(self, samples: Sequence[Sample]) -> Fit:
        """Override to fit one model to several series."""
        raise InputError(f"{type(self).__name__} fits one series at a time; it has no fit_pooled")
