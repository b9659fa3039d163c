"""One model on one series, with a result that can be stored. The command and the workflow share it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.archive import Contents
from marketmood.core.errors import InputError, MachineError
from marketmood.core.failures import attempt
from marketmood.returns.forecasting import Backtest, Forecast, ModelLike
from marketmood.returns.scoring.outlook import fan_horizons, tabulate_outlooks

_DENSITY_POINTS = 601
_DENSITY_RANGE = 6  # standard deviations of the train part's returns


@dataclass(frozen=True)
class Outcome:
    """What one model made of one series with one seed."""

    seed: int
    status: str  # "converged", "not converged" or "failed"
    problem: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    # `scored` unless it failed, and in full also `held_out`; then, where they apply, `buyers`,
    # `step_densities` and the outlook's `quantiles`, `risk` and `densities`.
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def contents(self, prefix: str) -> Contents:
        header = vars(self) | {"tables": list(self.tables)}
        tables = {f"{prefix}{name}.parquet": table for name, table in self.tables.items()}
        return {f"{prefix}outcome.json": header, **tables}

    @classmethod
    def from_contents(cls, contents: Mapping[str, Any], prefix: str) -> "Outcome":
        header = contents[f"{prefix}outcome.json"]
        tables = {name: contents[f"{prefix}{name}.parquet"] for name in header["tables"]}
        return cls(**header | {"tables": tables})


def run_model(
    backtest: Backtest,
    model: ModelLike,
    horizons: Sequence[int] = (),
    density_steps: Sequence[int] = (),
    in_full: bool = True,
) -> Outcome:
    """A model's failure is an outcome; the machine's is raised. Unless `in_full`, only scores are kept."""

    def run() -> Outcome:
        try:
            forecast = backtest.run(model)
            tables = {"scored": forecast.scored[["log_density"]].reset_index(drop=True)}
            if in_full:
                tables = _tables(backtest, forecast, horizons, density_steps)
        except MachineError:
            raise
        except InputError as error:
            return Outcome(backtest.seed, "failed", str(error))
        status = "converged" if forecast.converged else "not converged"
        parameters = {name: _plain(value) for name, value in forecast.parameters.items()}
        return Outcome(
            backtest.seed, status, "", forecast.tested.forecaster.model_dump(mode="json"), parameters, tables
        )

    outcome = attempt(run)
    return Outcome(backtest.seed, "failed", outcome) if isinstance(outcome, str) else outcome


def _tables(
    backtest: Backtest, forecast: Forecast, horizons: Sequence[int], density_steps: Sequence[int]
) -> dict[str, pd.DataFrame]:
    tables = {"held_out": forecast.table, "scored": forecast.scored}
    if forecast.buyers is not None:
        tables["buyers"] = forecast.buyers.to_frame()
    if horizons:
        outlooks, last_price = (
            forecast.outlook(fan_horizons(horizons)),
            backtest.series.screening.in_latest_unit()[-1],
        )
        tables |= vars(tabulate_outlooks(outlooks, horizons, last_price))
    if steps := sorted({min(step, len(forecast.table) - 1) for step in density_steps}):
        grid = (
            np.linspace(-1, 1, _DENSITY_POINTS)
            * _DENSITY_RANGE
            * backtest.series.inputs(backtest.series.trusted(backtest.split))[:, 0].std()
        )
        seen = forecast.table["return"].to_numpy()
        curves = [
            {"step": step, "seen": seen[step], "return": grid, "density": forecast.density(step, grid)}
            for step in steps
        ]
        tables["step_densities"] = pd.concat(map(pd.DataFrame, curves), ignore_index=True)
    return tables


def _plain(value: Any) -> Any:
    """A parameter as JSON can hold it. A user's may be any object."""
    is_plain = isinstance(value, str | int | float | np.generic | np.ndarray)
    return (
        np.asarray(value).tolist()
        if is_plain and np.asarray(value).dtype.kind in "biufU"
        else repr(value)[:200]
    )
