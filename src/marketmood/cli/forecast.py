"""`marketmood forecast`: the outlook for a price file, with each model's held-out record on it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from marketmood.cli.price_options import PriceSource, price_options
from marketmood.cli.progress import progress
from marketmood.core.errors import InputError, suggest
from marketmood.core.threads import command_threads

if TYPE_CHECKING:
    from marketmood.core.registry import Choice
    from marketmood.prices.data_errors.screening import Screening
    from marketmood.returns.outcome import Outcome

MAX_HORIZON = 1_000
MAX_HORIZONS = 12
PAGE = "forecast.html"
_TABLES = "quantiles risk densities held_out scores comparisons calibration coverage directions fits"
FILES = (PAGE, *(f"{name}.csv" for name in _TABLES.split()))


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
    help="Set only this model against the baselines; FILE.py:CLASS is your own. Repeat it for several.",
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

    import pandas as pd

    from marketmood.core.tables import csv_bytes
    from marketmood.prices.data_errors.screening import screen
    from marketmood.returns import page, report
    from marketmood.returns.scoring.comparison import compare_models
    from marketmood.returns.scoring.record import label_of

    screening = screen(file.prices, source.rulings["real_moves"], source.rulings["data_errors"])
    for note in screening.notes():
        click.echo(note)
    outcomes = _run_models(screening, chosen, horizons, train, seed)
    comparison = compare_models(outcomes, {name: choice.dump() for name, choice in chosen.items()})
    record, troubles = comparison.record, report.troubles(comparison)
    if record.scores.empty:
        raise InputError("; ".join(troubles))

    written = report.forecast_report(comparison, screening, file.title, file.describe())
    origin = {
        "file": file.path.name,
        "column": file.column,
        "symbol": file.symbol,
        "train": train,
        "seed": seed,
    }
    fits = comparison.seeds[["model", "status", "problem"]].assign(**origin)
    files = written.files | report.table_files(comparison) | {"fits.csv": csv_bytes(fits)}
    folder = source.write("forecast", files)

    ahead = pd.concat([page.outlook_table(comparison.outlook, record, steps).head(1) for steps in horizons])
    lines = [
        report.split_text(comparison, screening),
        "",
        page.score_table(record).to_string(index=False),
        "",
        written.headline,
        *troubles,
        "",
        f"Outlook from {label_of(record.scores['model'].iloc[0])}, with losses as 100 * log(price ratio):",
        ahead.assign(Model=horizons).rename(columns={"Model": "Steps"}).to_string(index=False),
        "",
        f"Wrote {folder / PAGE}, and {len(files) - 1} CSV tables beside it.",
    ]
    click.echo("\n".join(lines))


def _with_baselines(models: Sequence[str]) -> dict[str, "Choice[Any]"]:
    from marketmood.core.settings import KeyProblem
    from marketmood.returns.catalog import FORECASTERS

    own: dict[str, Choice[Any]] = {}
    for model in dict.fromkeys(models):
        file, _, name = model.rpartition(":")
        if not file and model not in FORECASTERS:
            raise InputError(
                f"unknown model '{model}'; {suggest(model, FORECASTERS)} (your own is FILE.py:CLASS)"
            )
        if file:
            if name in FORECASTERS or name in own:
                raise InputError(f"two models are called {name}; rename the class in {file}")
            try:
                own[name] = FORECASTERS.choose(name, {"file": file, "class": name})
            except KeyProblem as problem:
                raise InputError(f"--model {problem}") from None
    wanted = models or ("herding", "herding_sv", "switching", "mixture")
    built_in = [name for name, listing in FORECASTERS.items() if listing.baseline or name in wanted]
    return {name: FORECASTERS.choose(name, {}) for name in built_in} | own


def _run_models(
    screening: "Screening", chosen: dict[str, "Choice[Any]"], horizons: list[int], train: float, seed: int
) -> dict[str, list["Outcome"]]:
    from multiprocessing.pool import ThreadPool

    from marketmood.returns.forecasting import Backtest
    from marketmood.returns.outcome import run_model
    from marketmood.returns.series import ReturnSeries

    def step(task: str, share: float) -> None:
        shares[task] = share
        # Each model has two tasks: its fit, and its pass over the series.
        show(min(sum(shares.copy().values()) / (2 * len(chosen)), 1), f"{task} {share:.0%}")

    shares: dict[str, float] = {}
    backtest = Backtest(ReturnSeries(screening), train, seed=seed, progress=step)
    models = [choice.build() for choice in chosen.values()]  # Imports of compiled code must not interleave.
    with progress("Fitting the models") as show, ThreadPool(command_threads()) as pool:
        outcomes = pool.imap(lambda model: run_model(backtest, model, horizons), models)
        return {name: [outcome] for name, outcome in zip(chosen, outcomes, strict=True)}
