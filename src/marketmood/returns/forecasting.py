"""Forecasts of a price series' returns, strictly one step ahead, with parameters from its train part."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from marketmood.core.arrays import Floats, as_prices, index_of, percent_returns
from marketmood.core.errors import InputError, suggest
from marketmood.core.seeds import stream
from marketmood.core.targets import load_target
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.forecaster import Filter, Parameters, Part, Train
from marketmood.returns.outlook import ExactOutlook, Outlook, SimulatedOutlook
from marketmood.returns.predictive import Predictive

# Called with a task, such as "gjr: fitting", and the share of it that is done.
Progress = Callable[[str, float], None]

MIN_TRAIN = 50
MIN_MOVES = 10
MAX_SIMULATED_RETURNS = 20_000_000
QUANTILES = {"q01": 0.01, "q05": 0.05}


def forecast(
    prices: Any,
    model: str = "herding",
    train: float = 0.8,
    *,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit a model on the first share `train` of the returns, and forecast the rest one step ahead.

    The model's options are keywords. Gives a row per held-out step, labelled as its later price is.
    """
    return Backtest(prices, train, seed=seed, progress=progress).run(model, **options).table


class Backtest:
    """One series and its split. Each model is fitted once, however many others build on it."""

    def __init__(
        self, prices: Any, train: float = 0.8, *, seed: int = 0, progress: Progress | None = None
    ) -> None:
        if not isinstance(train, float | np.floating) or not 0 < train < 1:
            raise InputError(f"train should be a share between 0 and 1, such as 0.8, not {train!r}")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"seed should be a whole number, 0 or more, not {seed!r}")
        values, index = as_prices(prices, at_least=2), index_of(prices)
        self.returns: Floats = percent_returns(values)
        self.index: pd.Index = (pd.RangeIndex(len(values)) if index is None else index)[1:]
        # The number of train returns. Rounding first keeps 0.7 of 90 at 63.
        self.split: int = min(int(round(train * len(self.returns), 6)), len(self.returns) - 1)
        _check_train(self.returns[: self.split], len(values), train)
        self.seed: int = int(seed)
        self._progress: Progress = progress or (lambda task, share: None)
        self._parts: dict[tuple[str, str], Part] = {}
        self._fitting: dict[tuple[str, str], Lock] = {}

    def fit(self, model: str, /, **options: Any) -> Part:
        if not isinstance(model, str) or model not in FORECASTERS:
            raise InputError(f"unknown model '{model}'; {suggest(str(model), FORECASTERS)}")
        forecaster = load_target(FORECASTERS[model].target).parse(options, model)
        key = model, forecaster.model_dump_json()

        def report(share: float) -> None:
            self._progress(f"{model}: fitting", share)

        # A thread that needs a fit which another has begun waits for it.
        with self._fitting.setdefault(key, Lock()):
            if key not in self._parts:
                report(0.0)
                train = Train(
                    self.returns[: self.split].copy(), stream(self.seed, model, "fit"), report, self.fit
                )
                self._parts[key] = Part(model, forecaster, forecaster.fit(train))
                report(1.0)
        return self._parts[key]

    def run(self, model: str = "herding", /, **options: Any) -> "Forecast":
        """Fit the model and filter the whole series with it."""
        _, forecaster, estimate = self.fit(model, **options)
        belief = forecaster.start(estimate.parameters, stream(self.seed, model, "filter"))
        shares, rows, done = [], [], 0
        for held_out, returns in enumerate(np.split(self.returns, [self.split])):
            at_split = deepcopy(belief)
            for block in belief.blocks(returns):
                predictive, buyers = belief.advance(block, bool(held_out))
                if held_out:
                    assert predictive is not None
                    rows.append(_summary(predictive, block))
                if buyers is not None:
                    shares.append(buyers)
                done += len(block)
                self._progress(f"{model}: forecasting", done / len(self.returns))
        columns = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
        share = pd.Series(np.concatenate(shares), self.index, name="buyers") if shares else None
        if share is not None:
            columns["buyers"] = share.to_numpy()[self.split :]
        if not all(np.isfinite(column).all() for column in columns.values()):
            raise ArithmeticError(f"a forecast of {model} is not finite")
        table = pd.DataFrame(columns, self.index[self.split :])
        return Forecast(
            model,
            forecaster.model_dump(mode="json"),
            estimate.parameters,
            estimate.converged,
            estimate.passes,
            table,
            share,
            self.seed,
            at_split,
            belief,
        )


@dataclass(frozen=True, repr=False, eq=False)
class Forecast:
    """All that one fit of one model gives."""

    model: str
    options: dict[str, Any]
    parameters: Parameters
    converged: bool
    passes: int  # evaluations of the likelihood that the fit took
    table: pd.DataFrame  # one row per held-out step
    buyers: pd.Series | None  # the filtered share of buyers after every return, train part included
    seed: int
    _at_split: Filter
    _at_end: Filter

    def predictive(self, step: int) -> Predictive:
        """The forecast behind row `step` of the table; 0 is the first held-out step and -1 the last."""
        rows = len(self.table)
        if not isinstance(step, int | np.integer) or not -rows <= step < rows:
            raise InputError(f"step should be a row of the held-out part, 0 to {rows - 1:,}, not {step!r}")
        step %= rows
        belief = deepcopy(self._at_split)
        for block in belief.blocks(self.table["return"].to_numpy(copy=True)):
            predictive = belief.advance(block, step < len(block)).predictive
            if step < len(block):
                break
            step -= len(block)
        assert predictive is not None
        return predictive.row(step)

    def density(self, step: int, grid: ArrayLike) -> Floats:
        return self.predictive(step).density(grid)

    def outlook(self, horizons: Sequence[int] = (1, 5, 20), paths: int = 20_000) -> dict[int, Outlook]:
        """The cumulative return past the last price, by horizon: exact for one step, simulated for more."""
        if not len(horizons) or not all(
            isinstance(steps, int | np.integer) and steps >= 1 for steps in horizons
        ):
            raise InputError(f"horizons should be whole numbers of steps, 1 or more, not {horizons!r}")
        if not isinstance(paths, int | np.integer) or paths < 100:
            raise InputError(f"paths should be a whole number, 100 or more, not {paths!r}")
        longest = max(horizons)
        if paths * longest > MAX_SIMULATED_RETURNS:
            raise InputError(
                f"{paths:,} paths of {longest:,} steps are too many: the limit on their product is "
                f"{MAX_SIMULATED_RETURNS:,}"
            )
        # A forecast is made before its return is seen, so any stand-in for the next return will do.
        predictive = deepcopy(self._at_end).advance(np.zeros(1), True).predictive
        assert predictive is not None
        outlooks: dict[int, Outlook] = {1: ExactOutlook(predictive)}
        if longest > 1:
            draws = self._at_end.simulate(paths, longest, stream(self.seed, self.model, "outlook"))
            totals = np.cumsum(draws, axis=1)
            outlooks |= {steps: SimulatedOutlook(totals[:, steps - 1].copy()) for steps in {*horizons} - {1}}
        return {steps: outlooks[steps] for steps in horizons}

    def __repr__(self) -> str:
        return (
            f"Forecast({self.model!r}, held_out={len(self.table)}, "
            f"log_density={self.table['log_density'].mean():.4f}, converged={self.converged})"
        )


def _summary(predictive: Predictive, returns: Floats) -> dict[str, Floats]:
    pit, down = predictive.cdf(np.column_stack([returns, np.zeros_like(returns)])).reshape(-1, 2).T
    return {
        "return": returns,
        "log_density": predictive.log_density(returns),
        "pit": pit,
        "mean": predictive.mean(),
        "prob_up": 1 - down,
        **dict(zip(QUANTILES, predictive.quantiles(list(QUANTILES.values())).T, strict=True)),
    }


def _check_train(returns: Floats, prices: int, train: float) -> None:
    if len(returns) < MIN_TRAIN:
        raise InputError(
            f"too few prices: {prices:,} with train={train:g} leave {len(returns)} returns to fit on, and a "
            f"model needs {MIN_TRAIN}; give at least {int(np.ceil(MIN_TRAIN / train)) + 1:,} prices"
        )
    if (moves := np.count_nonzero(returns)) < MIN_MOVES:
        raise InputError(
            f"the price is all but constant: it changes {moves} times in the train part, and a model needs "
            f"{MIN_MOVES} changes; give a longer or less frequent series"
        )
