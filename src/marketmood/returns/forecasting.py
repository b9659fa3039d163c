"""Forecasts of a price series' returns, strictly one step ahead, with parameters from its train part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from marketmood.core.arrays import Floats, Ints, as_prices, percent_returns
from marketmood.core.errors import InputError
from marketmood.core.predictive import Predictive
from marketmood.core.robust import robust_scale
from marketmood.core.seeds import stream
from marketmood.prices.data_errors.screening import Screening, screen
from marketmood.regimes.method import Fit
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.forecaster import Filter, FittedModel, Forecaster, Parameters, Train
from marketmood.returns.outlook import ExactOutlook, Outlook, SimulatedOutlook
from marketmood.returns.stepwise import GuardedFilter, StepwiseFilter
from marketmood.returns.walking import Walker, capped

# Called with a task, such as "gjr: fitting", and the share of it that is done.
Progress = Callable[[str, float], None]
ModelLike = str | type[Forecaster] | Forecaster

MIN_TRAIN = 50
MIN_MOVES = 10
MAX_SIMULATED_RETURNS = 20_000_000
QUANTILES = {"q01": 0.01, "q05": 0.05}
_BUILT_IN = {listing.target: name for name, listing in FORECASTERS.items()}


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

    `model` is a name or a `Forecaster` class, and its options are keywords. Gives a row per held-out step,
    labelled as its later price is. Data errors are left out; `real_moves` and `data_errors` name rows on
    which you overrule that check.
    """
    backtest = Backtest(
        prices, train, seed=seed, progress=progress, real_moves=real_moves, data_errors=data_errors
    )
    return backtest.run(model, **options).table


class Backtest:
    """One series and its split. Each model is fitted once, however many others build on it.

    A step is the move from one price to the next. Step i has `returns[i]` and the label `index[i]`.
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
    ) -> None:
        """`prices` may be a `Screening`, whose findings the caller then tells the user."""
        if not isinstance(train, float | np.floating) or not 0 < train < 1:
            raise InputError(f"train should be a share between 0 and 1, such as 0.8, not {train!r}")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"seed should be a whole number, 0 or more, not {seed!r}")
        if not isinstance(prices, Screening):
            as_prices(prices, at_least=2)
            prices = screen(prices, real_moves, data_errors)
            prices.warn()
        self.screening: Screening = prices
        self.returns: Floats = percent_returns(prices.prices)  # as given, with any data errors
        self.index: pd.Index = (pd.RangeIndex(len(prices.prices)) if prices.index is None else prices.index)[
            1:
        ]
        hindsight = prices.hindsight()
        self.kept: np.ndarray = hindsight.kept[1:]  # the steps that are no data errors
        steps = int(np.flatnonzero(~hindsight.false)[-1])  # A frozen tail is no part of the series.
        # The number of train steps. Rounding first keeps 0.7 of 90 at 63.
        self.split: int = min(int(round(train * steps, 6)), steps - 1)
        known = self.returns[self._trusted(self.split)]
        _check_train(known, steps + 1, train)
        if not self.kept[self.split :].any():
            raise InputError(
                "every held-out move is left out as a data error; hold out more, with a lower train"
            )
        self._scale = robust_scale(known)
        self.train_returns: Floats = capped(known, self._scale)
        self.seed: int = int(seed)
        self._progress: Progress = progress or (lambda task, share: None)
        self._fitted: dict[tuple[type, str], FittedModel] = {}
        self._fitting: dict[tuple[type, str], Lock] = {}

    def fit(self, model: ModelLike, /, **options: Any) -> FittedModel:
        if isinstance(model, Forecaster):
            options, model = vars(model) | options, type(model)
        name, kind = FORECASTERS.load(model)
        name = _BUILT_IN.get(_target(kind), name)
        forecaster = kind.parse(options, name)
        key = kind, forecaster.model_dump_json()

        def report(share: float) -> None:
            self._progress(f"{name}: fitting", share)

        # A thread that needs a fit which another has begun waits for it.
        with self._fitting.setdefault(key, Lock()):
            if key not in self._fitted:
                report(0.0)
                fit = forecaster.fit(
                    Train(self.train_returns.copy(), stream(self.seed, name, "fit"), report, self.fit)
                )
                if not isinstance(fit, Fit):
                    raise InputError(f"{name}.fit should return a Fit, not {type(fit).__name__}")
                self._fitted[key] = FittedModel(name, forecaster, fit)
                report(1.0)
        return self._fitted[key]

    def run(self, model: ModelLike = "herding", /, **options: Any) -> "Forecast":
        """Fit the model and filter the whole series with it."""
        fitted = name, forecaster, fit = self.fit(model, **options)
        walker, shares, rows = self._walker(fitted), np.full(len(self.returns), np.nan), []
        walker.catch_up(self.train_returns)
        if walker.buyers:
            shares[self._trusted(self.split)] = np.concatenate(walker.buyers)
        for steps, predictive, buyers in self._walk(walker):
            rows.append(_summary(steps, predictive, self.returns[steps]))
            shares[steps] = np.nan if buyers is None else buyers
            self._progress(f"{name}: forecasting", (steps[-1] + 1) / len(self.returns))

        # A jump that was set aside when it came still had a forecast, which counts if the jump proves real.
        trusted = np.concatenate([row["step"] for row in rows])
        pending = [row - 1 for row in self.screening.pending_rows() if row > self.split]
        kept, aside = self.split + np.flatnonzero(self.kept[self.split :]), self._walker(fitted)
        for step in np.setdiff1d(np.union1d(kept, pending), trusted).astype(int):
            rows.append(_summary(np.array([step]), self._forecast_of(step, aside), self.returns[[step]]))
        table = pd.DataFrame({column: np.concatenate([row[column] for row in rows]) for column in rows[0]})
        table = table.set_index("step").sort_index()
        if not np.isfinite(table.to_numpy()).all():
            raise ArithmeticError(f"a forecast of {name} is not finite")
        share = None
        if not np.isnan(shares).all():
            share = pd.Series(shares, self.index, name="buyers").ffill().bfill()
            table["buyers"] = share.to_numpy()[table.index]
        shown = np.union1d(trusted, pending).astype(int)
        walk_forward = table.loc[shown]
        walk_forward.loc[np.setdiff1d(shown, trusted), ["log_density", "pit"]] = np.nan
        return Forecast(
            name,
            forecaster.model_dump(mode="json"),
            fit.parameters,
            bool(fit.converged),
            fit.iterations,
            walk_forward.set_axis(self.index[shown]),
            table.loc[kept].set_axis(self.index[kept]),
            share,
            self.seed,
            lambda row: self._forecast_of(shown[row], self._walker(fitted)),
            walker.catch_up(self._inputs(np.flatnonzero(self.kept))),
        )

    def _forecast_of(self, step: int, walker: Walker) -> Predictive:
        return walker.catch_up(self._inputs(self._trusted(step))).next_forecast()

    def _walk(self, walker: Walker) -> Iterator[tuple[Ints, Predictive, Floats | None]]:
        """The held-out steps in blocks, each with its forecasts and the share of buyers after it."""
        for first, end in self.screening.spans(self.split):
            # The last of these steps leads into the next span, so its own row is judged with that span.
            trusted = self._trusted(end - 1)
            last = np.flatnonzero(self.screening.as_of(end + 1).kept[end:]) + end - 1
            steps = np.append(trusted, last)
            inputs, done = self._inputs(steps), int(np.searchsorted(steps, first))
            belief = walker.catch_up(inputs[:done])
            for block in filter(len, belief.blocks(inputs[done:])):
                predictive, buyers = belief.advance(block, True)
                assert predictive is not None
                yield steps[done : done + len(block)], predictive, buyers
                done += len(block)
            walker.seen = inputs

    def _trusted(self, steps: int) -> Ints:
        """Which of the first `steps` steps were trusted just after them."""
        return np.flatnonzero(self.screening.as_of(steps + 1).kept[1:])

    def _inputs(self, steps: Ints) -> Floats:
        return capped(self.returns[steps], self._scale)

    def _walker(self, fitted: FittedModel) -> Walker:
        def start() -> Filter:
            belief = fitted.forecaster.start(fitted.fit.parameters, stream(self.seed, fitted.name, "filter"))
            is_safe = _target(type(fitted.forecaster)) in _BUILT_IN or type(belief) is StepwiseFilter
            return belief if is_safe else GuardedFilter(belief)

        return Walker(start)


@dataclass(frozen=True, repr=False, eq=False)
class Forecast:
    """All that one fit of one model gives."""

    model: str
    options: dict[str, Any]
    parameters: Parameters
    converged: bool
    passes: int  # evaluations of the likelihood that the fit took
    table: pd.DataFrame  # one row per held-out step, from the prices up to it
    scored: pd.DataFrame  # the same for the held-out steps that are no data errors in hindsight
    buyers: pd.Series | None  # the filtered share of buyers after every return, train part included
    seed: int
    _forecast_of: Callable[[int], Predictive]  # a row of the table
    _at_end: Filter

    def predictive(self, step: int) -> Predictive:
        """The forecast behind row `step` of the table; 0 is the first held-out step and -1 the last."""
        rows = len(self.table)
        if not isinstance(step, int | np.integer) or not -rows <= step < rows:
            raise InputError(f"step should be a row of the held-out part, 0 to {rows - 1:,}, not {step!r}")
        return self._forecast_of(step)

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
        outlooks: dict[int, Outlook] = {1: ExactOutlook(self._at_end.next_forecast())}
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


def _target(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _summary(steps: Ints, predictive: Predictive, returns: Floats) -> dict[str, np.ndarray]:
    pit, down = predictive.cdf(np.column_stack([returns, np.zeros_like(returns)])).reshape(-1, 2).T
    return {
        "step": steps,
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
