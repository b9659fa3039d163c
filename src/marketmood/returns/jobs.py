"""Fit one model to one series, and forecast its held-out part. A particle filter does so for each seed."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.archive import Contents, read_member
from marketmood.core.failures import attempt
from marketmood.core.seeds import stream
from marketmood.returns.forecasting import Backtest, Forecast
from marketmood.returns.scoring.outlook import fan_horizons, tabulate_outlooks

DENSITY_POINTS = 601
DENSITY_REACH = 6  # standard deviations of the train part's returns


def forecast(
    prices: Path,
    model: str,
    implementation: type,
    options: dict[str, Any],
    from_network: list[str],
    train: float,
    horizons: list[int],
    seed: int,
    replicates: range,
    network: Path | None = None,
    density_steps: Sequence[int] = (),
) -> Contents:
    def run(replicate: int, own_seed: int) -> Contents:
        backtest = Backtest(series, train, seed=own_seed)
        result = backtest.run(model, **options)
        contents: Contents = {
            f"{replicate}/run.json": {"seed": own_seed, "converged": bool(result.converged)},
            f"{replicate}/log_density.npy": result.table["log_density"].to_numpy(),
        }
        return (
            contents
            if replicate
            else contents | _details(backtest, result, series.iloc[-1], horizons, density_steps)
        )

    series = read_member(prices, "prices.parquet")["price"]
    if network:
        options |= {key: read_member(network, "network.json")[key] for key in from_network}
    seeds = {number: int(stream(seed, number, "particles").integers(2**31)) for number in replicates}
    contents: Contents = {}
    for replicate, own in (seeds or {0: seed}).items():
        result = attempt(partial(run, replicate, own))
        contents |= (
            {f"{replicate}/run.json": {"seed": own, "failure": result}} if isinstance(result, str) else result
        )
    return contents


def _details(
    backtest: Backtest, result: Forecast, last_price: float, horizons: list[int], density_steps: Sequence[int]
) -> Contents:
    parameters = {name: np.asarray(value).tolist() for name, value in result.parameters.items()}
    contents: Contents = {
        "held_out.parquet": result.table,
        "fit.json": {"options": result.options, "parameters": parameters},
    }
    if result.buyers is not None:
        contents["buyers.npy"] = result.buyers.to_numpy()
    if horizons:
        outlook = tabulate_outlooks({"": result.outlook(fan_horizons(horizons))}, horizons, last_price)
        contents |= {f"outlook_{name}.parquet": table for name, table in vars(outlook).items()}
    if steps := sorted({min(step, len(result.table) - 1) for step in density_steps}):
        grid = np.linspace(-1, 1, DENSITY_POINTS) * DENSITY_REACH * backtest.returns[: backtest.split].std()
        curves = [
            {
                "step": step,
                "seen": result.table["return"].iloc[step],
                "return": grid,
                "density": result.density(step, grid),
            }
            for step in steps
        ]
        contents["densities.parquet"] = pd.concat(map(pd.DataFrame, curves), ignore_index=True)
    return contents
