"""`marketmood regimes`: the regimes of a price file, with no look-ahead."""

from pathlib import Path

import click

from marketmood.cli.price_options import PriceSource, price_options
from marketmood.cli.progress import LONG_ROWS, progress
from marketmood.core.threads import command_threads

FILES = ("regimes.html", "regimes.csv", "transitions.csv", "current.csv", "history.csv", "hindsight.csv")
FIT_FILES = ("refits.csv", "candidates.csv", "model.zip")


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
def regimes(source: PriceSource, form: str, states: int | None, saved: Path | None) -> None:
    """Find the regimes of a price file, and say which one holds now.

    Writes a walk-forward history, a separate hindsight view, the model and one HTML page.
    """
    keep = [saved] if saved else []
    source.check_out("regimes", FILES if saved else FILES + FIT_FILES, keep)

    from marketmood.regimes.history.finding import MIN_PRICES, find_regimes
    from marketmood.regimes.model import load

    model = load(saved) if saved else None
    file = source.read(at_least=2 if saved else MIN_PRICES)
    click.echo(file.describe())
    with progress(
        "Applying the model" if saved else "Walking forward", len(file.prices) >= LONG_ROWS
    ) as show:
        found = find_regimes(file.prices, form, states, model, show, command_threads())

    from marketmood.regimes.history.page import PAGE, regime_report
    from marketmood.regimes.history.text import cautions, headline, regime_rows

    files = regime_report(found, file.title, file.describe(), file.column).files
    folder = source.write("regimes", files, keep)
    lines = ["", headline(found), *cautions(found), "", regime_rows(found).to_string(index=False), ""]
    click.echo("\n".join([*lines, f"Wrote {folder / PAGE}, and {len(files) - 1} files beside it."]))
