"""`marketmood forecast`: the outlook for a price file, with each model's held-out record on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import click

from marketmood.cli.price_options import PriceSource, price_options
from marketmood.cli.progress import progress
from marketmood.core.errors import InputError, suggest
from marketmood.core.threads import command_threads

if TYPE_CHECKING:
    import pandas as pd

MAX_HORIZON = 1_000
MAX_HORIZONS = 12
PAGE = "forecast.html"
_TABLES = "quantiles risk densities held_out scores comparisons calibration coverage directions fits"
FILES = (PAGE, *(f"{name}.csv" for name in _TABLES.split()))


@dataclass
class _Results:
    held_out: dict[str, Any] = field(default_factory=dict)
    outlooks: dict[str, Any] = field(default_factory=dict)
    troubles: dict[str, str] = field(default_factory=dict)
    fits: list[dict[str, Any]] = field(default_factory=list)


@click.command()
@price_options
@click.option(
    "--horizon",
    "horizons",
    type=click.IntRange(1, MAX_HORIZON),
    multiple=True,
    default=(1, 5, 20),
    show_default=True,
    help="Steps ahead, where a step is one row. Repeat it for several.",
)
@click.option(
    "--model",
    "models",
    metavar="NAME",
    multiple=True,
    help="Set only this model against the baselines. Repeat it for several.",
)
@click.option(
    "--train",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.8,
    show_default=True,
    help="The share of the returns to fit on. The rest is held out.",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="For fits and simulations."
)
def forecast(
    source: PriceSource, horizons: Sequence[int], models: Sequence[str], train: float, seed: int
) -> None:
    """Forecast a price file, and show each model's held-out record on it.

    Writes densities, quantiles, value at risk and expected shortfall as CSV tables and one HTML page.
    """
    chosen = _with_baselines(models)
    horizons = sorted(set(horizons))
    if len(horizons) > MAX_HORIZONS:
        raise InputError(f"{len(horizons)} horizons are too many: the limit is {MAX_HORIZONS}")
    source.check_out("forecast", FILES)
    file = source.read()
    click.echo(file.describe())
    results = _run_models(file.prices, chosen, horizons, train, seed)

    import pandas as pd

    from marketmood.core.tables import csv_bytes
    from marketmood.report.page import Text, render_page
    from marketmood.returns import page as report
    from marketmood.returns.scoring.outlook import tabulate_outlooks
    from marketmood.returns.scoring.record import label_of, score_forecasts
    from marketmood.returns.scoring.verdict import verdict

    record = score_forecasts(results.held_out)
    outlook = tabulate_outlooks(results.outlooks, horizons, file.prices.iloc[-1])
    best, steps = record.scores.iloc[0][["model", "steps"]]
    split = f"Fitted on the first {len(file.prices) - 1 - steps:,} returns and tested on the last {steps:,}."
    blocks = [
        Text(f"{file.describe()} {split}"),
        *report.trouble_blocks(results.troubles),
        *report.verdict_blocks(record),
        *report.outlook_blocks(outlook, record, file.prices),
        *report.record_blocks(record, results.held_out),
    ]
    origin = {
        "file": file.path.name,
        "column": file.column,
        "symbol": file.symbol,
        "train": train,
        "seed": seed,
    }
    files: dict[str, bytes | str] = {
        **report.outlook_files(outlook),
        **report.record_files(record),
        "held_out.csv": report.held_out_csv(results.held_out),
        "fits.csv": csv_bytes(pd.DataFrame(results.fits).assign(**origin)),
        PAGE: render_page(f"Forecast of {file.title}", blocks),
    }
    folder = source.write("forecast", files)

    ahead = pd.concat([report.outlook_table(outlook, record, horizon).head(1) for horizon in horizons])
    ahead = ahead.assign(Model=horizons).rename(columns={"Model": "Steps"})
    lines = [split, "", report.score_table(record).to_string(index=False), "", verdict(record)[0]]
    lines += [f"{label_of(model)} {trouble}" for model, trouble in results.troubles.items()]
    lines += ["", f"Outlook from {label_of(best)}, with losses as 100 * log(price ratio):"]
    lines += [ahead.to_string(index=False)]
    click.echo("\n".join([*lines, "", f"Wrote {folder / PAGE}, and {len(files) - 1} CSV tables beside it."]))


def _with_baselines(models: Sequence[str]) -> list[str]:
    from marketmood.returns.catalog import FORECASTERS

    for model in models:
        if model not in FORECASTERS:
            raise InputError(f"unknown model '{model}'; {suggest(model, FORECASTERS)}")
    wanted = models or ("herding", "herding_sv", "switching", "mixture")
    return [model for model, listing in FORECASTERS.items() if listing.baseline or model in wanted]


def _run_models(
    prices: "pd.Series", models: list[str], horizons: list[int], train: float, seed: int
) -> _Results:
    """A model that fails is recorded, and the others go on."""
    from multiprocessing.pool import ThreadPool

    from marketmood.core.targets import load_target
    from marketmood.returns.catalog import FORECASTERS
    from marketmood.returns.forecasting import Backtest
    from marketmood.returns.scoring.outlook import fan_horizons

    def step(task: str, share: float) -> None:
        shares[task] = share
        # Each model has two tasks: its fit, and its pass over the series.
        show(min(sum(shares.copy().values()) / (2 * len(models)), 1), f"{task} {share:.0%}")

    def attempt(model: str) -> Any:
        try:
            run = backtest.run(model)
            return run, run.outlook(fan_horizons(horizons))
        except Exception as error:
            return str(error) or type(error).__name__

    shares: dict[str, float] = {}
    backtest, results = Backtest(prices, train, seed=seed, progress=step), _Results()
    for model in models:
        load_target(FORECASTERS[model].target)  # Imports of compiled code must not interleave.
    with progress("Fitting the models") as show, ThreadPool(command_threads()) as pool:
        for model, outcome in zip(models, pool.imap(attempt, models), strict=True):
            if isinstance(outcome, str):
                results.troubles[model] = f"failed, so it has no forecast: {outcome}"
                results.fits.append({"model": model, "status": "failed", "problem": outcome})
                continue
            run, results.outlooks[model] = outcome
            results.held_out[model] = run.table
            status = "converged" if run.converged else "not converged"
            results.fits.append({"model": model, "status": status, "problem": ""})
            if not run.converged:
                results.troubles[model] = "did not converge; its forecasts use the best parameters found."
    if not results.held_out:
        raise InputError("; ".join(f"{model} {trouble}" for model, trouble in results.troubles.items()))
    return results
