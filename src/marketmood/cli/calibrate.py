"""`marketmood calibrate`: a model's posterior given a price file, and whether it could have made it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from marketmood.cli.price_options import PriceSource, price_options
from marketmood.cli.progress import progress
from marketmood.core.errors import InputError, suggest

if TYPE_CHECKING:
    from marketmood.calibration.calibrating import Report
    from marketmood.core.registry import Choice

ESTIMATOR = "estimator.zip"


@click.command()
@price_options
@click.option(
    "--model",
    default="market",
    show_default=True,
    metavar="NAME",
    help="A built-in model, such as franke_westerhoff or herding; FILE.py:CLASS is your own.",
)
@click.option(
    "--prior",
    "priors",
    metavar="NAME=LOW,HIGH",
    multiple=True,
    help="A uniform prior; NAME=log_uniform:LOW,HIGH and the like are others. Repeatable.",
)
@click.option(
    "--fix", "fixed", metavar="NAME=VALUE", multiple=True, help="A fixed value, in YAML. Repeatable."
)
@click.option(
    "--route",
    type=click.Choice(["auto", "likelihood", "simulation"]),
    help="[default: the likelihood, if any]",
)
@click.option("--draws", type=int, help="Posterior draws.  [default: 2,000, or 600 for the herding models]")
@click.option("--simulations", type=int, help="Runs to train on, without a likelihood.  [default: 10,000]")
@click.option(
    "--steps", type=(int, int), metavar="LOW HIGH", help="Train the estimator for series of these lengths."
)
@click.option("--checks", type=int, help="Runs behind the predictive checks.  [default: 400]")
@click.option(
    "--estimator",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help=f"An earlier run's {ESTIMATOR}, which spares the simulations and the training.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="For every random draw.")
def calibrate(
    source: PriceSource,
    model: str,
    priors: Sequence[str],
    fixed: Sequence[str],
    estimator: Path | None,
    seed: int,
    **given: Any,
) -> None:
    """Calibrate a market model to a price file, and test whether it could have made those prices.

    Writes posterior draws, the hidden state's path, a config of the calibrated market and one HTML page.
    """
    from marketmood.calibration.options import FILES, CalibrationOptions

    choice = _chosen(model)
    parameters = {
        "priors": {name: _prior(text) for name, text in _assigned("--prior", priors).items()},
        "fixed": {name: _value(name, text) for name, text in _assigned("--fix", fixed).items()},
    }
    options = CalibrationOptions.parse(
        parameters | {key: one for key, one in given.items() if one is not None}
    )
    trains = not (options.uses_likelihood(choice.listing.has_likelihood) or estimator)
    keep = [estimator] if estimator else []
    source.check_out("calibrate", [*FILES, ESTIMATOR] if trains else FILES, keep)

    from marketmood.calibration import page
    from marketmood.calibration.calibrating import calibrate_all
    from marketmood.calibration.series import Observed, read_numbers
    from marketmood.core.archive import archive_bytes
    from marketmood.prices.data_errors.screening import screen

    if choice.listing.prices:
        file = source.read()
        title, account = file.title, file.describe()
        observed = Observed.of_prices(
            screen(file.prices, source.rulings["real_moves"], source.rulings["data_errors"])
        )
    else:
        observed = Observed.of_numbers(read_numbers(source.path, source.column))
        title, account = source.path.name, f"{source.path.name}: {len(observed.series):,} numbers."
    click.echo("\n".join([account, *observed.notes]))
    with _bars() as report:
        posterior = calibrate_all(
            {"": observed}, choice.name, choice.build(), options, seed, estimator, report
        )[""]

    files = page.calibration_report(posterior, title, account).files
    if posterior.estimator and trains:
        files[ESTIMATOR] = archive_bytes(posterior.estimator.contents())
    folder = source.write("calibrate", files, keep)
    paragraphs = [
        "\n".join(posterior.findings()),
        "" if posterior.outside else page.parameter_rows(posterior).to_string(index=False),
        page.coverage_text(posterior),
        "" if posterior.log_evidence is None else f"The log evidence is {posterior.log_evidence:,.1f}.",
        f"Wrote {folder / FILES[0]}, and beside it {', '.join(list(files)[1:])}.",
    ]
    click.echo("\n" + "\n\n".join(filter(None, paragraphs)))


def _chosen(model: str) -> "Choice[Any]":
    from marketmood.calibration.catalog import SIMULATORS
    from marketmood.core.settings import KeyProblem

    file, _, name = model.rpartition(":")
    if not file and model not in SIMULATORS:
        raise InputError(f"unknown model '{model}'; {suggest(model, SIMULATORS)} (your own is FILE.py:CLASS)")
    try:
        return SIMULATORS.choose(name, {"file": file, "class": name} if file else {})
    except KeyProblem as problem:
        raise InputError(f"--model {problem}") from None


def _assigned(flag: str, entries: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for entry in entries:
        name, equals, text = (part.strip() for part in entry.partition("="))
        if not (name and equals and text):
            raise InputError(f"{flag} takes a name, an equals sign and a value, not '{entry}'")
        if found.setdefault(name, text) != text:
            raise InputError(f"{flag} names {name} twice")
    return found


def _prior(text: str) -> dict[str, list[str]]:
    family, _, numbers = text.rpartition(":")
    return {family or "uniform": numbers.strip("[] ").split(",")}


def _value(name: str, text: str) -> Any:
    from yaml import YAMLError

    from marketmood.study.yaml_text import parse_yaml

    try:
        return parse_yaml(text.encode())
    except (YAMLError, ValueError):
        raise InputError(f"--fix {name}: '{text}' is no YAML value") from None


@contextmanager
def _bars() -> Iterator["Report"]:
    """One bar after another, as the task changes."""
    current: dict[str, Any] = {}

    def report(task: str, share: float) -> None:
        if current.get("task") != task:
            bar.close()
            current.update(task=task, show=bar.enter_context(progress(task)))
        current["show"](share)

    with ExitStack() as bar:
        yield report
