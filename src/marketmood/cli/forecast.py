"""`marketmood forecast`: the outlook for a price file, with each model's held-out record on it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from marketmood.cli.price_options import PriceSource, price_options
from marketmood.cli.progress import progress
from marketmood.core.errors import InputError, suggest
from marketmood.core.folder import file_digest

if TYPE_CHECKING:
    from marketmood.core.registry import Choice
    from marketmood.prices.reading import PriceFile
    from marketmood.returns.running import Result
    from marketmood.returns.series import ReturnSeries

MAX_HORIZON = 1_000
MAX_HORIZONS = 12
PAGE, STATE, FORECASTER = "forecast.html", "state.zip", "forecaster.zip"
_SHARED = (PAGE, STATE, *(f"{name}.csv" for name in ["risk", "held_out", "horizons", "scores", "fits"]))
FILES = (
    *_SHARED,
    FORECASTER,
    *(
        f"{name}.csv"
        for name in ["quantiles", "densities", "comparisons", "calibration", "coverage", "directions"]
    ),
)
SUMMARY_FILES = (*_SHARED, "summary.csv", "pooled.csv")
_CHALLENGERS = ("ensemble", "path", "herding", "herding_sv", "mixture", "switching")


def _train(context: click.Context, option: click.Parameter, value: float) -> float:
    if not (0 < value < 1 or (value > 1 and value.is_integer())):
        raise click.BadParameter(f"{value:g} is neither a share between 0 and 1 nor a number of returns")
    return value if value < 1 else int(value)


def _weights(context: click.Context, option: click.Parameter, text: str | None) -> list[float]:
    try:
        weights = [float(part) for part in text.split(",")] if text else []
    except ValueError:
        raise click.BadParameter("it takes numbers with commas between them, such as 0.6,0.4") from None
    if weights and not math.isclose(sum(weights), 1, abs_tol=0.011):
        raise click.BadParameter(f"they sum to {sum(weights):g}; give shares that sum to 1, such as 0.6,0.4")
    return weights


@click.command()
@partial(price_options, several=True)
@click.option(
    "--horizon",
    type=click.IntRange(1, MAX_HORIZON),
    multiple=True,
    default=(1, 5, 20),
    show_default=True,
    callback=lambda context, option, steps: sorted(set(steps)),
    help="Steps ahead, where a step is one row. Repeat it for several.",
)
@click.option(
    "--model",
    metavar="NAME",
    multiple=True,
    callback=lambda context, option, names: list(dict.fromkeys(names)),
    help="Set only this model against the baselines; FILE.py:CLASS is your own. Repeat it for several.",
)
@click.option(
    "--train",
    type=float,
    default=0.8,
    show_default=True,
    callback=_train,
    help="The share of the returns to fit on, or their number. The rest is held out.",
)
@click.option("--weights", metavar="W,W,...", callback=_weights, help="A portfolio's share in each --symbol.")
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="For fits and simulations."
)
@click.option("--update", is_flag=True, help="Carry on the forecasts in the output folder with the new rows.")
def forecast(source: PriceSource, symbols: list[str], update: bool, **options: Any) -> None:
    """Forecast a price file, and show each model's held-out record on it.

    Writes value at risk, expected shortfall, quantiles and densities as CSV tables and one HTML page.
    Several symbols, or a file of several with no --symbol, give one summary.
    """
    if len(options["horizon"]) > MAX_HORIZONS:
        raise InputError(f"{len(options['horizon'])} horizons are too many: the limit is {MAX_HORIZONS}")
    if (weights := options["weights"]) and not len(weights) == len(symbols) > 1:
        raise InputError(
            f"--weights needs two or more --symbol, and a weight for each; got {len(weights)} for "
            f"{len(symbols)}"
        )
    folder = replace(source, continued=True).check_out("forecast", _SHARED)
    source = replace(
        source, continued=update and any((folder / name).exists() for name in (STATE, "held_out.csv"))
    )
    source.check_out("forecast", SUMMARY_FILES if len(symbols) > 1 else FILES)

    from marketmood.core.archive import archive_bytes
    from marketmood.returns.checkpoint import Checkpoint
    from marketmood.returns.running import run_forecasts

    previous = Checkpoint.load(folder / STATE) if source.continued else None
    options |= {"symbol": symbols} | {name: list(rows) for name, rows in source.rulings.items()}
    options = _settled(options, previous.options if previous else None)
    _choose_models(options["model"], False)  # A wrong name is refused before a large file is read.
    files, skipped = source.read_bars(options["symbol"])
    several = len(files) + len(skipped) > 1
    source.check_out("forecast", SUMMARY_FILES if several else FILES)
    series = _screened(files, skipped, options, several)
    models, trails = _choose_models(options["model"], several), previous.trails if previous else {}
    with progress("Fitting the models") as show:
        results = run_forecasts(
            series,
            models,
            options["horizon"],
            options["train"],
            options["seed"],
            options["weights"],
            trails,
            show,
        )
    if not any(one.comparison.headline for one in results.values()):
        from marketmood.returns.report import troubles

        raise InputError("; ".join(troubles(next(iter(results.values())).comparison)))

    if several:
        from marketmood.returns.summary import summary_report

        written, lines = summary_report(results, skipped, options["weights"], source.path.name)
    else:
        (name,) = results
        written, lines = _report(files[name], results[name], options)
    written[STATE] = archive_bytes(
        Checkpoint(options, {name: one.trail for name, one in results.items()}).contents()
    )
    folder = source.write("forecast", written)
    if trails:
        added = sum(len(one.trail.inputs) - len(trails[name].inputs) for name, one in results.items())
        lines += ["", f"Carried the history on by {added:,} prices."]
    click.echo("\n".join(["", *lines, "", f"Wrote {folder / PAGE}, and {len(written) - 1} files beside it."]))


def _settled(options: dict[str, Any], before: Mapping[str, Any] | None) -> dict[str, Any]:
    """An update keeps the last run's options, and adds to its rulings."""
    from marketmood.returns.checkpoint import START_ANEW

    if before:
        given = click.get_current_context().get_parameter_source
        for name in ("horizon", "model", "train", "seed", "weights", "symbol"):
            if given(name) is not ParameterSource.DEFAULT and options[name] != before[name]:
                raise InputError(
                    f"--{name} is {options[name]}, and the history was made with {before[name]}; {START_ANEW}"
                )
        rulings = {
            name: list(dict.fromkeys(before[name] + options[name])) for name in ("real_moves", "data_errors")
        }
        options = dict(before) | rulings
    own = [Path(file).expanduser() for model in options["model"] if (file := model.rpartition(":")[0])]
    code = [file_digest(file) for file in own if file.is_file()]
    if before and code != before["code"]:
        raise InputError(f"the file of your own model has changed since the history was made; {START_ANEW}")
    return options | {"code": code}


def _screened(
    files: dict[str, "PriceFile"], skipped: dict[str, str], options: Mapping[str, Any], several: bool
) -> dict[str, "ReturnSeries"]:
    """Of a whole file's symbols, one that cannot be forecast joins `skipped`, and stops no other."""
    from marketmood.prices.data_errors.screening import screen
    from marketmood.returns.forecasting import Backtest
    from marketmood.returns.series import ReturnSeries, naming

    def rows_of(symbol: str, ruled: Sequence[str]) -> list[str]:
        pairs = (row.rpartition("=") for row in ruled)
        return [row for owner, _, row in pairs if owner.casefold() in ("", symbol.casefold())]

    series = {}
    for symbol, file in files.items():
        if not several:
            click.echo(file.describe())
        rulings = [rows_of(symbol, options[name]) for name in ("real_moves", "data_errors")]
        try:
            with naming(symbol if several and options["symbol"] else None):
                one = ReturnSeries(screen(file.prices, *rulings, strict=not several), file.bars)
                Backtest(one, options["train"])
            series[symbol] = one
        except InputError as error:
            if options["symbol"] or not several:
                raise
            skipped[symbol] = str(error)
    if not series:
        raise InputError("no symbol can be forecast; {}: {}".format(*next(iter(skipped.items()))))
    if not several:
        for note in one.screening.notes():
            click.echo(note)
    return series


def _report(
    file: "PriceFile", result: "Result", options: Mapping[str, Any]
) -> tuple[dict[str, bytes], list[str]]:
    """The files of one series, and the lines for the terminal."""
    from marketmood.core.archive import archive_bytes
    from marketmood.core.tables import csv_bytes
    from marketmood.returns import fitted, page, report
    from marketmood.returns.scoring.record import label_of

    comparison, screening = result.comparison, result.series.screening
    written = report.forecast_report(comparison, screening, file.title, file.describe())
    origin = {"file": file.path.name, "column": file.column, "symbol": file.symbol}
    fits = comparison.seeds[["model", "status", "problem"]].assign(
        **origin, train=options["train"], seed=options["seed"]
    )
    fits = fits.assign(train_steps=result.trail.split, outlook_steps=comparison.refit_steps)
    files = written.files | report.table_files(comparison) | {"fits.csv": csv_bytes(fits)}
    if saved := result.trail.models[comparison.headline].fits:
        files[FORECASTER] = archive_bytes({fitted.MEMBER: saved[-1]})
    return files, [
        f"Outlook from {label_of(comparison.headline)}, with losses in percent of value:",
        page.risk_table(comparison).to_string(index=False),
        page.trust_text(comparison),
        "",
        report.split_text(comparison, screening),
        page.score_table(comparison.record).to_string(index=False),
        "",
        written.headline,
        *report.troubles(comparison),
    ]


def _choose_models(models: Sequence[str], several: bool) -> dict[str, "Choice[Any]"]:
    """Those asked for, and then the baselines. Of several symbols, EGARCH is the only baseline."""
    from marketmood.core.settings import KeyProblem
    from marketmood.returns.catalog import FORECASTERS

    chosen: dict[str, Choice[Any]] = {}
    baselines = ["egarch"] if several else [name for name, listing in FORECASTERS.items() if listing.baseline]
    for model in [*(models or _CHALLENGERS[: 1 if several else None]), *baselines]:
        file, _, name = model.rpartition(":")
        if not file and model not in FORECASTERS:
            raise InputError(
                f"unknown model '{model}'; {suggest(model, FORECASTERS)} (your own is FILE.py:CLASS)"
            )
        if file and (name in FORECASTERS or name in chosen):
            raise InputError(f"two models are called {name}; rename the class in {file}")
        try:
            chosen[name] = FORECASTERS.choose(name, {"file": file, "class": name} if file else {})
        except KeyProblem as problem:
            raise InputError(f"--model {problem}") from None
    return chosen
