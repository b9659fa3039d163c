"""The interface of every model that can be calibrated."""

from abc import abstractmethod
from collections.abc import Mapping
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from marketmood.calibration.options import Parameters
from marketmood.calibration.summaries import summarise
from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError, suggest
from marketmood.core.settings import Settings

Values = dict[str, Any]  # every parameter by name, free or fixed


class Simulator(Settings):
    """A model of your own for `calibrate`. Subclass this and write `simulate`.

    With `log_likelihood` as well, the posterior is exact.
    """

    priors: ClassVar[Mapping[str, Any]] = {}  # the default priors of the free parameters
    fixed: ClassVar[Mapping[str, Any]] = {}  # the default values of the fixed parameters
    defaults: ClassVar[Mapping[str, Any]] = {}  # the free parameters' values in `simulate_model`
    prices: ClassVar[bool] = True  # False if the series is of other numbers than prices
    thread_safe: ClassVar[bool] = False  # whether runs may be made in several threads at once
    draws: ClassVar[int] = 2_000

    @abstractmethod
    def simulate(self, values: Values, steps: int, rng: np.random.Generator) -> Any:
        """Return a series of `steps` numbers, or that and a dict with the path of each hidden quantity."""

    def log_likelihood(self, values: Values, series: Floats) -> float:
        """Optional: the log likelihood of the series. For prices, use that of the returns in percent."""
        raise NotImplementedError

    def log_likelihoods(self, values: Values, series: Floats) -> Floats:
        """The same for many sets at once, where each value is an array. Write this one instead for speed."""
        return np.array([self.log_likelihood(one, series) for one in rows_of(values)], float)

    def summaries(self, series: Floats) -> Floats:
        """Optional: the numbers that the estimator sees of a series, when there is no likelihood."""
        return summarise(series, self.prices)

    def hidden_path(self, values: Values, series: Floats, rng: np.random.Generator) -> dict[str, Floats]:
        """One draw of each hidden path given the series. Without this, paths are learned from simulations."""
        raise NotImplementedError

    def parameters(self, given: Parameters, series: Floats | None) -> Parameters:
        """The user's priors and values over the model's own. For an estimator, `series` is None."""
        return completed(given, self.priors, self.fixed)

    def check(self, values: Values) -> None:
        """Raise `InputError` for values that the model cannot take. It is given each end of each prior."""

    def whole_numbers(self, parameters: Parameters) -> set[str]:
        """The free parameters that are rounded."""
        return set()

    def experiment(self, values: Values, series: Floats) -> dict[str, Any] | None:
        """The workflow's experiment that simulates the model, if it has a kind of its own."""
        return None

    @classmethod
    def defines(cls, method: str) -> bool:
        return getattr(cls, method) is not getattr(Simulator, method)

    @classmethod
    def has_likelihood(cls) -> bool:
        return cls.defines("log_likelihood") or cls.defines("log_likelihoods")


def rows_of(values: Values) -> list[Values]:
    """A dict for each position of the arrays."""
    columns = [column.tolist() for column in values.values()]
    return [dict(zip(values, row, strict=True)) for row in zip(*columns, strict=True)]


def completed(given: Parameters, priors: Mapping[str, Any], fixed: Mapping[str, Any]) -> Parameters:
    """A model that declares no priors takes any names."""
    known = [*priors, *fixed]
    for kind, names in (("priors", given.priors), ("fixed", given.fixed)):
        for name in names:
            if priors and name not in known:
                raise InputError(f"{kind}.{name}: the model has no such parameter; {suggest(name, known)}")
    free = {name: prior for name, prior in {**priors, **given.priors}.items() if name not in given.fixed}
    held = {name: value for name, value in {**fixed, **given.fixed}.items() if name not in free}
    return Parameters.parse({"priors": free, "fixed": held})


def check_ranges(values: Values, ranges: Mapping[str, tuple[float, float]]) -> None:
    """Every value must be a finite number, and those in `ranges` must lie in them."""
    for name, value in values.items():
        low, high = ranges.get(name, (-1e12, 1e12))
        if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
            raise InputError(f"{name}: should be a number from {low:g} to {high:g}, not {value!r:.60}")
