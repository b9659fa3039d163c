"""Fitting models on the first steps of one series, each only once, however many others build on it."""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any

import numpy as np

from marketmood.core.errors import InputError
from marketmood.core.robust import robust_scale
from marketmood.core.seeds import stream
from marketmood.regimes.method import Fit
from marketmood.returns.bars import RETURN
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.fitted import FittedForecaster, built_in_name, standard_errors
from marketmood.returns.forecaster import Forecaster, Train
from marketmood.returns.series import ReturnSeries

# Called with a task, such as "gjr: fitting", and the share of it that is done.
Progress = Callable[[str, float], None]
ModelLike = str | type[Forecaster] | Forecaster
# Takes a number of steps, and a function of the other series' bars up to that time. Gives its result.
Sharing = Callable[[int, Callable[..., dict[Any, Any]]], dict[Any, Any]]

MIN_TRAIN = 50
MIN_MOVES = 10
_LONGEST_WAIT = 0.01  # the share of the steps that may have come since the last refit


def last_refit(steps: int) -> int:
    """How many of so many steps an outlook's parameters are fitted on. Refits come at round numbers."""
    round_numbers = (size * 10**power for power in range(7) for size in (1, 2, 5))
    period = max((number for number in round_numbers if number <= _LONGEST_WAIT * steps / 2), default=1)
    return steps - steps % period


class Fitter:
    def __init__(
        self,
        series: ReturnSeries,
        seed: int = 0,
        progress: Progress | None = None,
        sharing: Sharing | None = None,
    ) -> None:
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"seed should be a whole number, 0 or more, not {seed!r}")
        self.series, self.seed = series, int(seed)
        self.progress: Progress = progress or (lambda task, share: None)
        self._sharing: Sharing = sharing or (lambda steps, learn: {})
        self._fitted: dict[tuple[int, type, str], FittedForecaster] = {}
        self._fitting: dict[tuple[int, type, str], Lock] = {}

    def remember(self, fitted: FittedForecaster) -> None:
        """Take over a fit of these same steps from an earlier run."""
        self._fitted[fitted.steps, type(fitted.forecaster), fitted.forecaster.model_dump_json()] = fitted

    def fit(self, steps: int, task: str, model: ModelLike, /, **options: Any) -> FittedForecaster:
        if isinstance(model, Forecaster):
            options, model = vars(model) | options, type(model)
        name, kind = FORECASTERS.load(model)
        name = built_in_name(kind) or name
        forecaster = kind.parse(options, name)
        key = steps, kind, forecaster.model_dump_json()

        def report(share: float) -> None:
            self.progress(f"{name}: {task}", share)

        # A thread that needs a fit which another has begun waits for it.
        with self._fitting.setdefault(key, Lock()):
            if key not in self._fitted:
                report(0.0)
                trusted = self.series.trusted(steps)
                scale, bars = robust_scale(self.series.returns[trusted]), self.series.inputs(trusted)
                returns, rng = bars[:, RETURN].copy(), stream(self.seed, name, "fit")
                errors = standard_errors(returns)
                fit = forecaster.fit(
                    Train(
                        returns,
                        bars,
                        rng,
                        report,
                        partial(self.fit, steps, task),
                        partial(self._sharing, steps),
                    )
                )
                if not isinstance(fit, Fit):
                    raise InputError(f"{name}.fit should return a Fit, not {type(fit).__name__}")
                self._fitted[key] = FittedForecaster(name, forecaster, fit, steps, scale, *errors)
                report(1.0)
        return self._fitted[key]

    def check(self, steps: int, shortage: Callable[[int], str]) -> None:
        """Refuse a fit on too little. `shortage` words that, given the number of returns."""
        returns = self.series.returns[self.series.trusted(steps)]
        if len(returns) < MIN_TRAIN:
            raise InputError(f"too few prices: {shortage(len(returns))}")
        if (moves := np.count_nonzero(returns)) < MIN_MOVES:
            raise InputError(
                f"the price is all but constant: it changes {moves} times in the train part, and a model "
                f"needs {MIN_MOVES} changes; give a longer or less frequent series"
            )


def fit_forecaster(
    prices: Any,
    model: ModelLike = "ensemble",
    *,
    seed: int = 0,
    real_moves: Any = (),
    data_errors: Any = (),
    **options: Any,
) -> FittedForecaster:
    """Fit a model on all the prices or bars. The result gives outlooks, and can be saved."""
    fitter = Fitter(ReturnSeries.of(prices, real_moves, data_errors), seed)
    fitter.check(
        len(fitter.series), lambda returns: f"they give {returns} returns, and a model needs {MIN_TRAIN}"
    )
    return fitter.fit(len(fitter.series), "fitting", model, **options)
