"""A fitted method: checked on the way in and out, and stored by `model_file`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from marketmood.core.archive import Contents, write_archive
from marketmood.core.arrays import Floats, Ints, index_of
from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_STATES, MIN_PRICES
from marketmood.core.observations import Observations, as_observations
from marketmood.core.paths import users_path
from marketmood.core.seeds import stream
from marketmood.prices.data_errors.screening import Repaired, Screening, screen
from marketmood.regimes import model_file
from marketmood.regimes.catalog import METHODS
from marketmood.regimes.estimators import holds_estimators
from marketmood.regimes.method import Fit, Method, Parameters, Sample, SignalMethod
from marketmood.regimes.price_unit import FittedPrices


@dataclass(frozen=True)
class Diagnostics:
    """How a fit ended."""

    converged: bool  # whether the fit settled before its limit of iterations
    iterations: int  # the number of iterations, or of epochs for a network
    empty_states: list[int]  # states that the most likely path of the fitted prices never visits
    verdict: str = ""  # one sentence, if the states of the fitted prices should not be trusted

    @property
    def hit_limit(self) -> bool:
        """The opposite of `converged`."""
        return not self.converged


@dataclass(frozen=True, repr=False)
class Model:
    """A fitted method, as `fit` and `load` return it. It applies to the fitted prices or to others."""

    name: str  # the method's name
    method: Method
    states: int  # the number of states; state 0 is the most bullish
    parameters: Parameters  # what the method learned, by name
    diagnostics: Diagnostics  # how the fit ended
    fitted_prices: FittedPrices | None = None  # None if the unit of prices makes no difference

    @classmethod
    def from_fit(cls, name: str, method: Method, samples: Sequence[Sample], fitted: Fit) -> "Model":
        states = samples[0].states
        if not isinstance(fitted, Fit):
            raise InputError(f"{name}.fit should return a Fit, not {type(fitted).__name__}")
        parameters = {key: _parameter(name, key, value) for key, value in fitted.parameters.items()}
        if "transition" in parameters:
            _probabilities(parameters["transition"], states, states, f"{name}'s transition")
        visits = np.zeros(states, np.int64)
        for sample in samples:
            path = method.decode(parameters, _shown(method, sample.observations))
            visits += np.bincount(_path(path, len(sample.prices), states, name), minlength=states)
        empty = np.flatnonzero(visits == 0).tolist()
        diagnostics = Diagnostics(bool(fitted.converged), int(fitted.iterations), empty, str(fitted.verdict))
        reads_levels = method.price_range(parameters) is not None
        prices = FittedPrices.of([sample.prices for sample in samples]) if reads_levels else None
        return cls(name, method, states, parameters, diagnostics, prices)

    @property
    def transition(self) -> Floats | None:
        """The (K, K) matrix of P(next state | state), or None for a method that has none."""
        return self.parameters.get("transition")

    def filter(self, prices: Any, *, real_moves: Any = (), data_errors: Any = ()) -> Any:
        """P(state at t | prices up to t), one row per price. A data error is left out once it is known."""
        seen = self._given(prices)
        screening = _screened(prices, real_moves, data_errors, refuse=False)
        if not screening.findings:
            return _indexed_like(prices, self._infer("filter", seen))
        rows = [
            self._infer("filter", _mended(self.method, seen[:end], screening.as_of(end)))[first:]
            for first, end in screening.spans()
        ]
        return _indexed_like(prices, np.concatenate(rows))

    def smooth(self, prices: Any, *, real_moves: Any = (), data_errors: Any = ()) -> Any:
        """P(state at t | all prices), one row per price."""
        return _indexed_like(
            prices, self._infer("smooth", self._in_hindsight(prices, real_moves, data_errors))
        )

    def decode(self, prices: Any, *, real_moves: Any = (), data_errors: Any = ()) -> Any:
        """The most likely path of states."""
        values = self._read(self._in_hindsight(prices, real_moves, data_errors))
        path = _path(self.method.decode(self.parameters, values), len(values), self.states, self.name)
        return _indexed_like(prices, path)

    def save(self, path: str | Path) -> None:
        """Write the model to a zip file, which `mm.load` opens."""
        try:
            write_archive(users_path(path), self.contents())
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None

    def contents(self, prefix: str = "") -> Contents:
        header = {
            "method": self.name,
            "options": self.method.model_dump(mode="json"),
            "states": self.states,
            "diagnostics": asdict(self.diagnostics),
            "fitted_prices": self.fitted_prices,
        }
        return model_file.pack(header, self.parameters, prefix)

    @classmethod
    def from_contents(
        cls, contents: Mapping[str, Any], method: type[Method] | None = None, prefix: str = ""
    ) -> "Model":
        header, parameters = model_file.unpack(contents, prefix)
        name = header["method"]
        if method is None and name not in METHODS:
            raise InputError(f"the model was fitted by '{name}'; pass that class as load(path, method=...)")
        configured = METHODS.load(method or name)[1].parse(header["options"], name)
        known = header.get("fitted_prices") or configured.price_range(parameters)
        prices = FittedPrices(*known) if known else None
        diagnostics = Diagnostics(**header["diagnostics"])
        return cls(name, configured, header["states"], parameters, diagnostics, prices)

    def __repr__(self) -> str:
        return f"Model({self.name!r}, states={self.states}, {self.diagnostics})"

    def _given(self, prices: Any) -> Observations:
        seen = _observed(self.method, prices)
        if "cycle_rows" in self.parameters and not isinstance(prices, Observations):
            from marketmood.regimes.baseline.model import check_phase

            check_phase(self.parameters, seen)
        return seen

    def _in_hindsight(self, prices: Any, real_moves: Any, data_errors: Any) -> Observations:
        seen, screening = self._given(prices), _screened(prices, real_moves, data_errors, depth=3)
        return _mended(self.method, seen, screening.hindsight()) if screening.findings else seen

    def _read(self, seen: Observations) -> Observations | Floats:
        if self.fitted_prices:
            seen = replace(seen, prices=self.fitted_prices.converted(seen.prices))
        return _shown(self.method, seen)

    def _infer(self, call: str, seen: Observations) -> Floats:
        values = self._read(seen)
        result = getattr(self.method, call)(self.parameters, values)
        return _probabilities(result, len(values), self.states, f"{self.name}.{call}")


def fit(
    prices: Any,
    method: str | type[Method] = "switching",
    states: int = 3,
    *,
    labels: Any = None,
    transition: Any = None,
    volatility: Any = None,
    seed: int = 0,
    real_moves: Any = None,
    data_errors: Any = None,
    **options: Any,
) -> Model:
    """Fit a method, given by name or as a `Method` class, with its options as keywords.

    `prices` is one series, a frame with `price` or `close` and further columns, or a list of either.
    Supervised methods and oracles need `labels`, the true state at each price. `oracle` also takes the
    true `transition` matrix and `volatility`, which may go on past the prices that it is fitted on.
    Other methods are shown none of these.
    Data errors are left out; `real_moves` and `data_errors` name rows on which you overrule that check.
    """
    name, kind = METHODS.load(method)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed should be a whole number, 0 or more, not {seed!r}")
    # A method's own option takes the keyword, where it has one of these names.
    shared = {"volatility": volatility, "real_moves": real_moves, "data_errors": data_errors}
    own = {key: shared.pop(key) for key in shared.keys() & kind.model_fields}
    configured = kind.parse(options | {key: value for key, value in own.items() if value is not None}, name)
    volatility, real_moves, data_errors = map(shared.get, ("volatility", "real_moves", "data_errors"))
    if not isinstance(states, int | np.integer) or not 1 <= states <= MAX_STATES:
        raise InputError(f"states should be a whole number from 1 to {MAX_STATES}, not {states!r}")
    series = [(prices, labels, volatility)]
    if (
        isinstance(prices, list | tuple)
        and prices
        and hasattr(prices[0], "__len__")
        and np.size(prices[0]) > 1
    ):
        series = list(
            zip(prices, _each(labels, prices, "labels"), _each(volatility, prices, "volatility"), strict=True)
        )
    if len(series) > 1 and not isinstance(configured, SignalMethod):
        raise InputError(f"{name} fits one series at a time; pass one, or use switching")
    samples = [
        sample_for(configured, one, int(states), stream(seed, number, "fit"), path, transition, spread)
        for number, (one, path, spread) in enumerate(series)
    ]
    for number, (one, _, _) in enumerate(series):
        screening = _screened(one, real_moves, data_errors, strict=len(series) == 1)
        samples[number] = _without_errors(configured, samples[number], screening.hindsight())
    fitted = configured.fit(samples[0]) if len(samples) == 1 else configured.fit_pooled(samples)
    return Model.from_fit(name, configured, samples, fitted)


def sample_for(
    method: Method,
    prices: Any,
    states: int,
    rng: np.random.Generator,
    labels: Any = None,
    transition: Any = None,
    volatility: Any = None,
) -> Sample:
    """The one gate between a method and the truth: it passes on only what the method's role allows."""
    seen = _observed(method, prices, MIN_PRICES)
    if (lowest := np.nanmin(seen.prices)) == np.nanmax(seen.prices):
        raise InputError(f"every price is {lowest:g}, and a constant series has no states to recover")
    truth: dict[str, Any] = {}
    if method.role != "unsupervised":
        if labels is None:
            raise InputError("this method learns from the true states: pass labels=, one for each price")
        truth["labels"] = _path(labels, len(seen), states, "labels")
    if method.role == "oracle" and transition is not None:
        truth["transition"] = _probabilities(transition, states, states, "transition")
    if method.role == "oracle" and volatility is not None:
        truth["volatility"] = np.array(volatility, np.float64).ravel()
        if len(truth["volatility"]) < len(seen):
            raise InputError(f"volatility should give one value for each of {len(seen):,} prices")
    return Sample(seen.prices, states, rng, columns=seen.columns, **truth)


def load(path: str | Path, method: type[Method] | None = None) -> Model:
    """Open a saved model. A model of your own method needs its class, since files never run code."""
    with model_file.opened(path) as archive:
        return Model.from_contents(archive, method)


def _parameter(name: str, key: str, value: Any) -> Any:
    if holds_estimators(value):
        return value
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or np.isnan(array).any():
        raise InputError(
            f"{name}.fit: the parameter '{key}' should hold numbers, and no NaN, or a scikit-learn estimator"
        )
    return array


def _observed(method: Method, prices: Any, at_least: int = 1) -> Observations:
    if isinstance(method, SignalMethod):
        known = method.role == "oracle" and "volatility" in getattr(prices, "columns", ())
        return as_observations(prices, method.wanted_columns() + ("volatility",) * known, at_least)
    return as_observations(prices, (), at_least, missing=False)


def _screened(prices: Any, real_moves: Any, data_errors: Any, depth: int = 2, **how: bool) -> Screening:
    """`Observations` are taken as they are: they come from a simulator, or have been screened before."""
    if isinstance(prices, Observations):
        return Screening(prices.prices, None, ())
    screening = screen(prices, real_moves, data_errors, **how)
    screening.warn(depth)
    return screening


def _mended(method: Method, seen: Observations, repaired: Repaired) -> Observations:
    return replace(seen, prices=repaired.with_gaps() if isinstance(method, SignalMethod) else repaired.prices)


def _without_errors(method: Method, sample: Sample, repaired: Repaired) -> Sample:
    """A method that takes no missing prices is fitted without the false rows."""
    if isinstance(method, SignalMethod):
        return replace(sample, prices=repaired.with_gaps())
    rows = np.flatnonzero(~repaired.false)
    by_row = {"prices": repaired.prices, "labels": sample.labels, "volatility": sample.volatility}
    rest: dict[str, Any] = {name: values[rows] for name, values in by_row.items() if values is not None}
    return replace(sample, **rest)


def _shown(method: Method, seen: Observations) -> Observations | Floats:
    return seen if isinstance(method, SignalMethod) else seen.prices


def _each(given: Any, series: Sequence[Any], what: str) -> Sequence[Any]:
    if given is not None and len(given) != len(series):
        raise InputError(f"{what} should be a list with one entry for each of the {len(series)} series")
    return [None] * len(series) if given is None else given


def _probabilities(given: Any, rows: int, states: int, what: str) -> Floats:
    try:
        values = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{what} should be a table of numbers of the shape {(rows, states)}") from None
    if values.shape != (rows, states):
        raise InputError(f"{what} should have the shape {(rows, states)}, not {values.shape}")
    if not (values.min() >= 0 and np.abs(values @ np.ones(states) - 1).max() < 1e-5):
        raise InputError(f"{what} should hold probabilities, with each row summing to 1")
    return values


def _path(given: Any, steps: int, states: int, what: str) -> Ints:
    values = np.asarray(given)
    if values.shape != (steps,):
        raise InputError(f"{what} should give one state for each of {steps:,} prices, not {values.shape}")
    whole = values.dtype.kind in "biu" or (values.dtype.kind == "f" and (values == values.round()).all())
    if not (whole and values.min() >= 0 and values.max() < states):
        raise InputError(f"{what} should give states from 0 (the most bullish) to {states - 1}")
    return values.astype(np.int64)


def _indexed_like(prices: Any, values: np.ndarray) -> Any:
    index = index_of(prices)
    if index is None:
        return values
    import pandas as pd

    return pd.DataFrame(values, index=index) if values.ndim == 2 else pd.Series(values, index, name="state")
