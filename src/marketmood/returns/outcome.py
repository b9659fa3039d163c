"""One model on one series, with a result that can be stored. The command and the workflow share it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from marketmood.core.archive import Contents
from marketmood.core.errors import InputError, MachineError
from marketmood.core.failures import attempt
from marketmood.returns.fitted import FittedForecaster, is_storable
from marketmood.returns.forecaster import Forecaster
from marketmood.returns.forecasting import Backtest, Forecast
from marketmood.returns.scoring.outlook import fan_horizons, tabulate_outlooks
from marketmood.returns.windows import held_out_windows

_DENSITY_POINTS = 601
_DENSITY_RANGE = 6  # standard deviations of the train part's returns


class Progression(NamedTuple):
    """How far one model has come on one series, so that a later run need not do that work again."""

    steps: int
    fits: list[dict[str, Any]]  # on the train part and for the outlook; none if they cannot be saved
    rows: pd.DataFrame
    windows: pd.DataFrame


@dataclass(frozen=True)
class Outcome:
    """What one model made of one series with one seed."""

    seed: int
    status: str  # "converged", "not converged" or "failed"
    problem: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    # `scored` unless it failed, and in full also `held_out`; then, where they apply, `buyers`,
    # `step_densities`, `windows` and the outlook's `quantiles`, `risk` and `densities`.
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    refit_steps: int = 0  # the outlook's parameters were fitted on so many steps
    progression: Progression | None = None  # not stored

    def contents(self, prefix: str) -> Contents:
        header = vars(self) | {"tables": list(self.tables), "progression": None}
        tables = {f"{prefix}{name}.parquet": table for name, table in self.tables.items()}
        return {f"{prefix}outcome.json": header, **tables}

    @classmethod
    def from_contents(cls, contents: Mapping[str, Any], prefix: str) -> "Outcome":
        header = contents[f"{prefix}outcome.json"]
        tables = {name: contents[f"{prefix}{name}.parquet"] for name in header["tables"]}
        return cls(**header | {"tables": tables})


def run_model(
    backtest: Backtest,
    model: Forecaster,
    horizons: Sequence[int] = (),
    density_steps: Sequence[int] = (),
    in_full: bool = True,
    *,
    earlier: Progression | None = None,
    in_detail: bool = True,
) -> Outcome:
    """A model's failure is an outcome; the machine's is raised.

    Unless `in_full`, only scores are kept. Unless `in_detail`, the outlook has no fan and no densities.
    """

    def run() -> Outcome:
        for stored in earlier.fits if earlier else ():
            backtest.fitter.remember(FittedForecaster.parse(stored, type(model)))
        tested = backtest.fit(model)
        forecast = backtest.walk(tested, earlier.rows, earlier.steps) if earlier else backtest.walk(tested)
        tables = {"scored": forecast.scored[["log_density"]].reset_index(drop=True)}
        converged, progression = forecast.converged, None
        if in_full:
            tables = _tables(backtest, forecast, density_steps)
        if in_full and horizons:
            series, fits = backtest.series, []
            outlooks = forecast.outlook(fan_horizons(horizons) if in_detail else horizons)
            tables |= vars(
                tabulate_outlooks(outlooks, horizons, series.screening.in_latest_unit()[-1], in_detail)
            )
            tables["windows"] = held_out_windows(
                series, tested, forecast.rows, horizons, backtest.seed, earlier.windows if earlier else None
            )
            with suppress(InputError):  # A user's parameters may be any objects. They are then fitted again.
                fits = [tested.dump(), forecast.latest.dump()]
            converged = converged and forecast.latest.fit.converged
            progression = Progression(len(series), fits, forecast.rows, tables["windows"])
        parameters = {name: _plain(value) for name, value in forecast.parameters.items()}
        status = "converged" if converged else "not converged"
        options = tested.forecaster.model_dump(mode="json")
        return Outcome(
            backtest.seed, status, "", options, parameters, tables, backtest.refit_steps, progression
        )

    def run_or_refuse() -> Outcome | str:
        try:
            return run()
        except MachineError:
            raise
        except InputError as error:
            return str(error)

    outcome = attempt(run_or_refuse)
    return Outcome(backtest.seed, "failed", outcome) if isinstance(outcome, str) else outcome


def _tables(backtest: Backtest, forecast: Forecast, density_steps: Sequence[int]) -> dict[str, pd.DataFrame]:
    tables = {"held_out": forecast.table, "scored": forecast.scored}
    if forecast.buyers is not None:
        tables["buyers"] = forecast.buyers.to_frame()
    if steps := sorted({min(step, len(forecast.table) - 1) for step in density_steps}):
        spread = forecast.tested.mean_error * np.sqrt(backtest.split)
        grid = np.linspace(-1, 1, _DENSITY_POINTS) * _DENSITY_RANGE * spread
        seen = forecast.table["return"].to_numpy()
        curves = [
            {"step": step, "seen": seen[step], "return": grid, "density": forecast.density(step, grid)}
            for step in steps
        ]
        tables["step_densities"] = pd.concat(map(pd.DataFrame, curves), ignore_index=True)
    return tables


def _plain(value: Any) -> Any:
    """A parameter as JSON can hold it."""
    return np.asarray(value).tolist() if is_storable(value) else repr(value)[:200]
