"""`marketmood regimes`: the regimes of a price file, with no look-ahead."""

import warnings
from dataclasses import replace
from pathlib import Path

import click

from marketmood.cli.price_options import PriceSource, price_options
from marketmood.cli.progress import LONG_ROWS, progress
from marketmood.core.threads import command_threads
from marketmood.regimes.history.files import FILES, FIT_FILES, HISTORY, PAGE, REFITS, WALK


@click.command()
@price_options
@click.option(
    "--form",
    type=click.Choice(["auto", "volatility", "sentiment"]),
    default="auto",
    show_default=True,
    help="What sets regimes apart: the size of returns, or the level that the price moves toward.",
)
@click.option("--states", type=click.IntRange(1, 5), help="The number of regimes.  [default: from the data]")
@click.option(
    "--model",
    "saved",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Apply the model.zip of an earlier run, with no refit.",
)
@click.option(
    "--covariate",
    "covariates",
    metavar="NAME",
    multiple=True,
    help="A column of FILE that drives the moves between regimes. Repeat it for more.",
)
@click.option("--update", is_flag=True, help="Carry on the history in the output folder with the new rows.")
def regimes(
    source: PriceSource,
    form: str,
    states: int | None,
    saved: Path | None,
    covariates: tuple[str, ...],
    update: bool,
) -> None:
    """Find the regimes of a price file, and say which one holds now.

    Writes a walk-forward history, a separate hindsight view, the model and one HTML page.
    """
    keep, names = [saved] if saved else [], FILES if saved else FILES + FIT_FILES
    folder = replace(source, continued=True).check_out("regimes", names, keep)
    # A saved model must never replace a walk-forward history, so it carries it on.
    signs = (REFITS, WALK) if saved else (HISTORY, WALK) if update else ()
    source = replace(source, continued=any((folder / name).exists() for name in signs))
    source.check_out("regimes", names, keep)

    from marketmood.core.observations import Observations
    from marketmood.prices.data_errors.screening import DataErrorWarning
    from marketmood.regimes.history.checkpoint import Checkpoint
    from marketmood.regimes.history.finding import MIN_PRICES, columns_read, find_regimes
    from marketmood.regimes.model import load

    model = load(saved) if saved else None
    previous = Checkpoint.load(folder / WALK) if source.continued else None
    file = source.read(
        2 if saved else MIN_PRICES, also=list(dict.fromkeys(columns_read(covariates, model, previous)))
    )
    click.echo(file.describe())
    seen = Observations(file.prices.to_numpy(), dict(file.others), file.prices.index)
    task = "Applying the model" if saved else "Walking forward"
    with (
        progress(task, len(file.prices) >= LONG_ROWS) as show,
        warnings.catch_warnings(action="ignore", category=DataErrorWarning),
    ):
        found = find_regimes(
            seen,
            form,
            states,
            model,
            show,
            command_threads(),
            covariates=covariates,
            previous=previous,
            **source.rulings,
        )

    from marketmood.regimes.history.page import regime_report
    from marketmood.regimes.history.text import cautions, effect_rows, regime_rows

    files, _, headline = regime_report(found, file.title, file.describe(), file.column)
    keep += [
        folder / name for name in FIT_FILES if previous and name not in files and (folder / name).exists()
    ]
    source.write("regimes", files, keep)
    lines = ["", headline, *cautions(found), "", regime_rows(found).to_string(index=False), ""]
    if len(found.effects):
        lines += [effect_rows(found).to_string(index=False), ""]
    if previous:
        lines.append(f"Added {len(found.history) - len(previous.inputs):,} rows to {HISTORY}.")
    click.echo("\n".join([*lines, f"Wrote {folder / PAGE}, and {len(files) - 1} files beside it."]))
