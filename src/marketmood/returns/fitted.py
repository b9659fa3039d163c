"""A fitted forecaster: it gives outlooks of any series, and is saved as plain data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from marketmood.core.archive import write_archive
from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.paths import users_path
from marketmood.core.predictive import Predictive
from marketmood.core.seeds import stream
from marketmood.regimes.method import Fit
from marketmood.regimes.model_file import opened
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.forecaster import Filter, FittedModel, Forecaster
from marketmood.returns.outlook import ExactOutlook, Outlook, SimulatedOutlook
from marketmood.returns.series import ReturnSeries
from marketmood.returns.stepwise import GuardedFilter, StepwiseFilter
from marketmood.returns.walking import Walker

FORMAT_VERSION = 1
MAX_SIMULATED_RETURNS = 20_000_000
MEMBER = "forecaster.json"
_BUILT_IN = {listing.target: name for name, listing in FORECASTERS.items()}


def built_in_name(kind: type) -> str | None:
    return _BUILT_IN.get(f"{kind.__module__}:{kind.__qualname__}")


@dataclass(frozen=True, repr=False)
class FittedForecaster(FittedModel):
    """A fitted forecasting model, as `fit_forecaster` and `load_forecaster` return it."""

    steps: int  # it was fitted on this many first steps of its series, less the data errors
    scale: float  # the robust standard deviation of their returns, which sets the cap on crashes
    mean_error: float  # the standard error of their mean
    scale_error: float  # and of the log of their size

    @property
    def parameters(self) -> dict[str, Any]:
        """The fitted parameters, by name."""
        return self.fit.parameters

    def outlook(
        self,
        prices: Any,
        horizons: Sequence[int] = (1, 5, 20),
        paths: int = 20_000,
        *,
        seed: int = 0,
        **rulings: Any,
    ) -> dict[int, Outlook]:
        """An `Outlook` for each horizon after the last of `prices`. Past one step, it is simulated."""
        _check_outlook(horizons, paths)
        series = ReturnSeries.of(prices, **rulings)
        belief = self.walker(seed).catch_up(series.inputs(np.flatnonzero(series.kept), self.scale))
        outlooks: dict[int, Outlook] = {1: ExactOutlook(self._widened(belief.next_forecast()))}
        if max(horizons) > 1:
            totals = self.draw_totals(belief, paths, max(horizons), stream(seed, self.name, "outlook"))
            outlooks |= {steps: SimulatedOutlook(totals[:, steps - 1].copy()) for steps in {*horizons} - {1}}
        return {steps: outlooks[steps] for steps in horizons}

    def draw_totals(self, belief: Filter, paths: int, horizon: int, rng: np.random.Generator) -> Floats:
        """Cumulative returns. Each path keeps its own errors in the mean and the scale throughout."""
        draws = belief.simulate(paths, horizon, rng)
        drift, size = rng.standard_normal((2, len(draws), 1))
        return np.cumsum(draws * np.exp(self.scale_error * size) + self.mean_error * drift, axis=1)

    def walker(self, seed: int) -> Walker:
        def start() -> Filter:
            belief = self.forecaster.start(self.parameters, stream(seed, self.name, "filter"))
            is_safe = built_in_name(type(self.forecaster)) or type(belief) is StepwiseFilter
            return belief if is_safe else GuardedFilter(belief)

        return Walker(start)

    def save(self, path: str | Path) -> None:
        """Write the model to a file, which `mm.load_forecaster` opens."""
        write_archive(users_path(path), {MEMBER: self.dump()})

    def dump(self) -> dict[str, Any]:
        return vars(self) | {
            "format_version": FORMAT_VERSION,
            "forecaster": {
                "use": built_in_name(type(self.forecaster)),
                "options": self.forecaster.model_dump(mode="json"),
            },
            "fit": {
                "parameters": {name: _stored(name, value) for name, value in self.parameters.items()},
                "converged": bool(self.fit.converged),
                "iterations": int(self.fit.iterations),
            },
        }

    @classmethod
    def parse(cls, stored: Mapping[str, Any], model: type[Forecaster] | None = None) -> "FittedForecaster":
        fields, fit, entry = dict(stored), stored["fit"], stored["forecaster"]
        if fields.pop("format_version") > FORMAT_VERSION:
            raise InputError("this forecaster was saved by a later marketmood; upgrade to open it")
        if not (given := entry["use"] or model):
            raise InputError(f"this is a model of your own; pass its class, as in model={stored['name']}")
        parameters = {
            name: np.array(value["array"], value["type"]) if isinstance(value, dict) else value
            for name, value in fit["parameters"].items()
        }
        forecaster = FORECASTERS.load(given)[1].parse(entry["options"])
        fields.update(forecaster=forecaster, fit=Fit(**fit | {"parameters": parameters}))
        return cls(**fields)

    def _widened(self, known: Predictive) -> Predictive:
        """The exact forecast, mixed over a mean and a scale that are one standard error too low or high."""
        shifted = []
        for drift, size in product((-1, 1), repeat=2):
            factor = math.exp(size * self.scale_error)
            locations = known.locations * factor + drift * self.mean_error
            shifted.append(
                Predictive.of(known.weights, locations, known.scales * factor, known.dof, known.skews)
            )
        return Predictive.pooled(shifted, [0.25] * 4)

    def __repr__(self) -> str:
        return f"FittedForecaster({self.name!r}, steps={self.steps}, converged={self.fit.converged})"


def standard_errors(returns: Floats) -> tuple[float, float]:
    """Of the mean, and of the log of the mean size."""
    sizes, root = np.abs(returns), math.sqrt(len(returns))
    return float(returns.std() / root), float(sizes.std() / sizes.mean() / root)


def load_forecaster(path: str | Path, model: type[Forecaster] | None = None) -> FittedForecaster:
    """Open a saved forecaster. One of your own needs its class, since files never run code."""
    with opened(path) as archive:
        if MEMBER not in archive:
            raise InputError("it holds no forecaster; a model of regimes opens with mm.load")
        return FittedForecaster.parse(archive[MEMBER], model)


def is_storable(parameter: Any) -> bool:
    """Whether it is a number, text or an array of those. A user's parameter may be any object."""
    is_plain = isinstance(parameter, str | int | float | np.generic | np.ndarray)
    return is_plain and np.asarray(parameter).dtype.kind in "biufU"


def _stored(name: str, value: Any) -> Any:
    if not is_storable(value):
        raise InputError(f"the parameter '{name}' cannot be saved: it should be a number, text or an array")
    plain = np.asarray(value).tolist()
    return {"array": plain, "type": value.dtype.str} if isinstance(value, np.ndarray) else plain


def _check_outlook(horizons: Sequence[int], paths: int) -> None:
    if not len(horizons) or not all(isinstance(steps, int | np.integer) and steps >= 1 for steps in horizons):
        raise InputError(f"horizons should be whole numbers of steps, 1 or more, not {horizons!r}")
    if not isinstance(paths, int | np.integer) or paths < 100:
        raise InputError(f"paths should be a whole number, 100 or more, not {paths!r}")
    if paths * max(horizons) > MAX_SIMULATED_RETURNS:
        raise InputError(
            f"{paths:,} paths of {max(horizons):,} steps are too many: the limit on their product is "
            f"{MAX_SIMULATED_RETURNS:,}"
        )
