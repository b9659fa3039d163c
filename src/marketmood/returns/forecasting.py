"""Forecasts of a price series' returns, strictly one step ahead, with parameters from its train part."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from marketmood.core.arrays import Floats, Ints
from marketmood.core.errors import InputError
from marketmood.core.predictive import Predictive
from marketmood.returns.fitted import FittedForecaster
from marketmood.returns.fitting import MIN_TRAIN, Fitter, ModelLike, Progress, last_refit
from marketmood.returns.forecaster import Parameters
from marketmood.returns.outlook import Outlook
from marketmood.returns.panel import Panel
from marketmood.returns.series import ReturnSeries, naming
from marketmood.returns.walking import Walker
from marketmood.returns.windows import SHORTFALLS, shortfalls_at_breaches

QUANTILES = {"q01": 0.01, "q05": 0.05}


def forecast(
    prices: Any,
    model: ModelLike = "herding",
    train: float = 0.8,
    *,
    seed: int = 0,
    progress: Progress | None = None,
    real_moves: Any = (),
    data_errors: Any = (),
    **options: Any,
) -> pd.DataFrame:
    """Fit a model on the first share `train` of the returns, and forecast the rest one step ahead.

    `prices` may be a frame of bars, or several series by symbol. `model` is a name or a `Forecaster` class,
    and its options are keywords. Gives a row per held-out step, indexed by its later price. Data errors
    are left out; `real_moves` and `data_errors` name rows on which you overrule that check.
    """
    if not isinstance(prices, Mapping):
        backtest = Backtest(
            prices, train, seed=seed, progress=progress, real_moves=real_moves, data_errors=data_errors
        )
        return backtest.run(model, **options).table
    series, backtests = {}, {}
    for symbol, own in prices.items():
        with naming(symbol):
            series[symbol] = ReturnSeries.of(own, real_moves, data_errors, strict=False)
    panel = Panel(series)
    for symbol, one in series.items():
        with naming(symbol):
            backtests[symbol] = Backtest(one, train, seed=seed, progress=progress, among=(panel, symbol))
    return pd.concat(
        {symbol: one.run(model, **options).table for symbol, one in backtests.items()}, names=["symbol"]
    )


class Backtest:
    """One series, split into a train part and a held-out part, on which several models can be run.

    Each model is fitted once, however many others build on it.
    """

    def __init__(
        self,
        prices: Any,
        train: float = 0.8,
        *,
        seed: int = 0,
        progress: Progress | None = None,
        real_moves: Any = (),
        data_errors: Any = (),
        among: tuple[Panel, Any] | None = None,
    ) -> None:
        """`train` is a share of the returns, or their number. `among` is a panel and a name in it."""
        is_share = isinstance(train, float | np.floating) and 0 < train < 1
        if not (is_share or (isinstance(train, int | np.integer) and train >= MIN_TRAIN)):
            raise InputError(
                f"train should be a share between 0 and 1, such as 0.8, or a number of returns "
                f"from {MIN_TRAIN}, not {train!r}"
            )
        self.series = series = ReturnSeries.of(prices, real_moves, data_errors)
        self.returns: Floats = series.returns
        self.fitter = Fitter(series, seed, progress, among[0].sharing(among[1]) if among else None)
        self.seed = self.fitter.seed
        steps = int(
            np.flatnonzero(~series.screening.hindsight().false)[-1]
        )  # A frozen tail is no part of the series.
        if not is_share and train >= steps:
            raise InputError(f"train={train:,} leaves none of the {steps:,} returns to hold out")
        # The number of train steps. Rounding first keeps 0.7 of 90 at 63.
        self.split: int = min(int(round(train * steps, 6)), steps - 1) if is_share else int(train)
        self.fitter.check(
            self.split,
            lambda returns: (
                f"{steps + 1:,} with train={train:g} leave {returns} returns to fit on, "
                f"and a model needs {MIN_TRAIN}"
                + (f"; give at least {int(np.ceil(MIN_TRAIN / train)) + 1:,} prices" if is_share else "")
            ),
        )
        if not series.kept[self.split :].any():
            raise InputError(
                "every held-out move is left out as a data error; hold out more, with a lower train"
            )
        # The number of steps that the outlook's parameters are fitted on.
        self.refit_steps = max(
            among[0].refit_steps(among[1]) if among else last_refit(len(series)), self.split
        )

    def fit(self, model: ModelLike, /, **options: Any) -> FittedForecaster:
        """On the train part."""
        return self.fitter.fit(self.split, "fitting", model, **options)

    def run(self, model: ModelLike = "herding", /, **options: Any) -> "Forecast":
        """Fit a model on the train part, forecast the held-out steps, and give a `Forecast`."""
        return self.walk(self.fit(model, **options))

    def walk(
        self, fitted: FittedForecaster, earlier: pd.DataFrame | None = None, first: int = 0
    ) -> "Forecast":
        """`earlier` has the `rows` of a run on the `first` steps of this series. They are not made again."""
        series, walker, first = self.series, fitted.walker(self.seed), max(first, self.split)
        shares, trusted = np.full(len(series), np.nan), series.trusted(self.split)
        walker.catch_up(series.inputs(trusted, fitted.scale))
        if walker.buyers:
            shares[trusted] = np.concatenate(walker.buyers)
        parts = []
        for steps, predictive, buyers in self._blocks(fitted, walker, first):
            parts.append(_summary(steps, predictive, self.returns[steps], True, buyers))
            self.fitter.progress(f"{fitted.name}: forecasting", (steps[-1] + 1) / len(series))
        if earlier is not None:
            parts.append({column: values.to_numpy() for column, values in earlier.reset_index().items()})

        # A jump that was set aside when it came still had a forecast, which counts if the jump proves real.
        pending = [row - 1 for row in series.screening.pending_rows() if row > self.split]
        kept, aside = self.split + np.flatnonzero(series.kept[self.split :]), fitted.walker(self.seed)
        made = [step for part in parts for step in part["step"].tolist()]
        for step in np.setdiff1d(np.union1d(kept, pending), made).astype(int):
            parts.append(
                _summary(np.array([step]), self.forecast_of(fitted, step, aside), self.returns[[step]], False)
            )
        rows = pd.DataFrame({column: np.concatenate([part[column] for part in parts]) for column in parts[0]})
        rows = rows.set_index("step").sort_index()
        table = rows.drop(columns=["trusted", "buyers", *SHORTFALLS])
        if not np.isfinite(table.to_numpy()).all():
            raise ArithmeticError(f"a forecast of {fitted.name} is not finite")
        shares[rows.index], share = rows["buyers"], None
        if not np.isnan(shares).all():
            share = pd.Series(shares, series.index, name="buyers").ffill().bfill()
            table["buyers"] = share.to_numpy()[table.index]
        shown = np.union1d(rows.index[rows["trusted"]], pending).astype(int)
        walk_forward = table.loc[shown]
        walk_forward.loc[shown[~rows["trusted"][shown]], ["log_density", "pit"]] = np.nan
        scored = table.loc[kept].set_axis(series.index[kept])
        return Forecast(fitted, walk_forward.set_axis(series.index[shown]), scored, share, rows, self, shown)

    def forecast_of(self, fitted: FittedForecaster, step: int, walker: Walker) -> Predictive:
        return walker.catch_up(self.series.inputs(self.series.trusted(step), fitted.scale)).next_forecast()

    def _blocks(
        self, fitted: FittedForecaster, walker: Walker, first: int
    ) -> Iterator[tuple[Ints, Predictive, Floats | None]]:
        """The steps from `first` on in blocks, each with its forecasts and the share of buyers after it."""
        for start, _, steps in self.series.spans(first):
            bars, done = self.series.inputs(steps, fitted.scale), int(np.searchsorted(steps, start))
            belief = walker.catch_up(bars[:done])
            for block in filter(len, belief.blocks(belief.inputs(bars[done:]))):
                predictive, buyers = belief.advance(block, True)
                assert predictive is not None
                yield steps[done : done + len(block)], predictive, buyers
                done += len(block)
            walker.seen = bars


@dataclass(frozen=True, repr=False, eq=False)
class Forecast:
    """What `Backtest.run` returns: all that one model gives on one series."""

    tested: FittedForecaster  # fitted on the train part
    table: pd.DataFrame  # one row per held-out step, from the prices up to it
    scored: pd.DataFrame  # the same for the held-out steps that proved not to be data errors
    buyers: pd.Series | None  # the filtered share of buyers after every return, train part included
    rows: pd.DataFrame  # every forecast that was made, by step
    _backtest: Backtest
    _shown: Ints  # the step of each row of the table

    @property
    def parameters(self) -> Parameters:
        """The parameters fitted on the train part."""
        return self.tested.parameters

    @property
    def converged(self) -> bool:
        """Whether that fit settled before its limit of iterations."""
        return bool(self.tested.fit.converged)

    @cached_property
    def latest(self) -> FittedForecaster:
        """The model fitted anew, on the held-out part too. It gives the outlook."""
        return self._backtest.fitter.fit(self._backtest.refit_steps, "refitting", self.tested.forecaster)

    def predictive(self, step: int) -> Predictive:
        """The forecast behind row `step` of the table; 0 is the first held-out step and -1 the last."""
        rows, backtest = len(self.table), self._backtest
        if not isinstance(step, int | np.integer) or not -rows <= step < rows:
            raise InputError(f"step should be a row of the held-out part, 0 to {rows - 1:,}, not {step!r}")
        return backtest.forecast_of(self.tested, self._shown[step], self.tested.walker(backtest.seed))

    def density(self, step: int, grid: ArrayLike) -> Floats:
        """The density of that forecast at each return in `grid`."""
        return self.predictive(step).density(grid)

    def outlook(self, horizons: Sequence[int] = (1, 5, 20), paths: int = 20_000) -> dict[int, Outlook]:
        """An `Outlook` for each horizon after the last price: exact for one step, simulated for more."""
        return self.latest.outlook(self._backtest.series, horizons, paths, seed=self._backtest.seed)

    def __repr__(self) -> str:
        return (
            f"Forecast({self.tested.name!r}, held_out={len(self.table)}, "
            f"log_density={self.table['log_density'].mean():.4f}, converged={self.converged})"
        )


def _summary(
    steps: Ints, predictive: Predictive, returns: Floats, trusted: bool, buyers: Floats | None = None
) -> dict[str, np.ndarray]:
    pit, down = predictive.cdf(np.column_stack([returns, np.zeros_like(returns)])).reshape(-1, 2).T
    return {
        "step": steps,
        "return": returns,
        "log_density": predictive.log_density(returns),
        "pit": pit,
        "mean": predictive.mean(),
        "prob_up": 1 - down,
        **dict(zip(QUANTILES, predictive.quantiles(list(QUANTILES.values())).T, strict=True)),
        **shortfalls_at_breaches(predictive, pit),
        "trusted": np.full(len(steps), trusted),
        "buyers": np.full(len(steps), np.nan) if buyers is None else buyers,
    }
