"""Fit one model to one series, and forecast its held-out part. A particle filter does so for each seed."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.archive import Contents
from marketmood.core.failures import attempt
from marketmood.core.seeds import stream
from marketmood.returns.forecasting import Backtest, Forecast
from marketmood.returns.scoring.outlook import fan_horizons, tabulate_outlooks
from marketmood.stages.job import Job

DENSITY_POINTS = 601
DENSITY_REACH = 6  # standard deviations of the train part's returns


def run(job: Job) -> Contents:
    prices, root = job.read("prices", "prices.parquet")["price"], job.settings["seed"]
    from_network = {key: job.read("network", "network.json")[key] for key in job.settings["from_network"]}
    seeds = {number: int(stream(root, number, "particles").integers(2**31)) for number in job.replicates}
    contents: Contents = {}
    for replicate, seed in (seeds or {0: root}).items():
        options = job.settings["options"] | from_network
        result = attempt(partial(_replicate, job, prices, options, replicate, seed))
        contents |= (
            {f"{replicate}/run.json": {"seed": seed, "failure": result}}
            if isinstance(result, str)
            else result
        )
    return contents


def _replicate(job: Job, prices: pd.Series, options: dict[str, Any], replicate: int, seed: int) -> Contents:
    backtest = Backtest(prices, job.settings["train"], seed=seed)
    result = backtest.run(job.settings["model"], **options)
    contents: Contents = {
        f"{replicate}/run.json": {"seed": seed, "converged": bool(result.converged)},
        f"{replicate}/log_density.npy": result.table["log_density"].to_numpy(),
    }
    return contents if replicate else contents | _details(job, backtest, result, prices.iloc[-1])


def _details(job: Job, backtest: Backtest, result: Forecast, last_price: float) -> Contents:
    parameters = {name: np.asarray(value).tolist() for name, value in result.parameters.items()}
    contents: Contents = {
        "held_out.parquet": result.table,
        "fit.json": {"options": result.options, "parameters": parameters},
    }
    if result.buyers is not None:
        contents["buyers.npy"] = result.buyers.to_numpy()
    if horizons := job.settings["horizons"]:
        outlook = tabulate_outlooks({"": result.outlook(fan_horizons(horizons))}, horizons, last_price)
        contents |= {f"outlook_{name}.parquet": table for name, table in vars(outlook).items()}
    if steps := sorted({min(step, len(result.table) - 1) for step in job.settings["density_steps"]}):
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
