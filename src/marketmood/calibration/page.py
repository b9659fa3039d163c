"""The page and the files of one calibration. The library, the command and the workflow share them."""

from typing import NamedTuple

import pandas as pd
import yaml

from marketmood.calibration import figures
from marketmood.calibration.checks import share_interval
from marketmood.calibration.facts import FACTS
from marketmood.calibration.options import FILES, Prior
from marketmood.calibration.posterior import Posterior
from marketmood.calibration.routes import MOST_EVIDENCE_GAP, MOST_MEMORY, MOST_R_HAT
from marketmood.core.dates import dates_of, time_column
from marketmood.core.tables import csv_bytes
from marketmood.report.page import Block, Heading, Picture, Table, Text, render_page
from marketmood.report.style import render

_OUTSIDE = "# The series lies outside what this model can produce. This is only its nearest imitation.\n"


class CalibrationReport(NamedTuple):
    files: dict[str, bytes]  # the page comes first
    findings: list[str]
    figure: list[Picture]  # that of the predictive checks, unless every run failed


def calibration_report(posterior: Posterior, title: str, source: str = "") -> CalibrationReport:
    """`title` names the series, and `source` says where it came from."""
    findings, cautions = posterior.findings(), len(posterior.cautions())
    checks = _check_blocks(posterior)
    blocks = [
        *(Text(text, notice=True) for text in findings[: max(cautions, 1)]),
        Text(" ".join(findings[max(cautions, 1) :])),
        *map(Text, [source or f"{len(posterior.series):,} steps.", *posterior.notes]),
        *([] if posterior.outside else _parameter_blocks(posterior) + _hidden_blocks(posterior)),
        *checks,
        *_coverage_blocks(posterior),
        *_sampler_blocks(posterior),
        *_market_blocks(posterior),
    ]
    shown = [block for block in blocks if not isinstance(block, Text) or block.text]
    time = time_column(posterior.hidden.index)
    parameters = posterior.parameters[["parameter", "prior"]] if posterior.outside else posterior.parameters
    contents = [
        render_page(f"Calibration of {posterior.model} to {title}", shown).encode(),
        csv_bytes(posterior.draws),
        csv_bytes(parameters),
        csv_bytes(posterior.hidden.rename_axis(time).reset_index(allow_duplicates=True)),
        csv_bytes(posterior.checks),
        csv_bytes(posterior.moments),
        (
            _OUTSIDE * posterior.outside
            + yaml.safe_dump(posterior.config, sort_keys=False, default_flow_style=None)
        ).encode(),
    ]
    figure = [block for block in checks if isinstance(block, Picture)][:1]
    return CalibrationReport(dict(zip(FILES, contents, strict=True)), findings, figure)


def parameter_rows(posterior: Posterior) -> pd.DataFrame:
    table = posterior.parameters
    return pd.DataFrame(
        {
            "Parameter": table["parameter"],
            "Prior": table["prior"],
            "Median": table["median"].map(_number),
            "90% interval": _ranges(table),
            "Share of prior": table["share_of_prior"].map("{:.0%}".format),
            "Identified": table["identified"],
        }
    )


def coverage_text(posterior: Posterior) -> str:
    if not (coverage := posterior.coverage):
        return ""
    runs = int(coverage["runs"])
    low, high = share_interval(round(coverage["values"] * runs), runs)
    return (
        f"Joint moment coverage is {coverage['values']:.1%} (95% interval {low:.1%} to {high:.1%}) in "
        f"{runs:,} runs of the calibrated market, and {coverage['posterior']:.1%} in runs from all the draws."
    )


def _parameter_blocks(posterior: Posterior) -> list[Block]:
    priors = {name: Prior.parse(prior) for name, prior in posterior.priors.items()}
    caption = "The share is how much of the prior lies in the 90% interval. At 90%, the data said nothing."
    return [
        Heading("Parameters"),
        Table(parameter_rows(posterior), caption),
        Picture(render(figures.posterior_figure(posterior.draws, priors)), "Each posterior, over its prior."),
    ]


def _hidden_blocks(posterior: Posterior) -> list[Block]:
    if posterior.hidden.empty:
        return []
    caption = "In hindsight, from the whole series. The band includes the uncertainty of the parameters. "
    caption += "This is what the model needs to make the series, and no evidence that such a state exists."
    return [
        Heading("Hidden state"),
        Picture(render(figures.hidden_figure(_dated(posterior.hidden))), caption),
    ]


def _check_blocks(posterior: Posterior) -> list[Block]:
    checks, failed = posterior.checks, posterior.failed_share
    blocks: list[Block] = [Heading("Predictive checks")]
    if failed > 0:
        blocks.append(
            Text(f"Of the runs from the posterior, {failed:.1%} froze or exploded, and are left out.")
        )
    if checks.empty:
        return blocks
    rows = pd.DataFrame(
        {
            "Fact": checks["label"],
            "Fitted": checks["fitted"].map({True: "yes", False: "no"}),
            "Series": checks["observed"].map(_number),
            "Middle 95% of runs": _ranges(checks),
            "p": checks["p_value"].map(lambda p: "< 0.0001" if p < 1e-4 else f"{p:.2g}"),
            "Verdict": checks["verdict"],
        }
    )
    fitted = (
        "A star marks a fact that the estimator saw, so the others are the harder test."
        if checks["fitted"].any()
        else "No fact was fitted as such: the likelihood sees the whole series."
    )
    return [
        *blocks,
        Picture(
            render(figures.checks_figure(checks)), f"The series against runs from the posterior. {fitted}"
        ),
        Picture(
            render(figures.paths_figure(_dated(posterior.paths), posterior.prices)),
            "The path against those runs.",
        ),
        Table(
            rows,
            "A fact is strained at p < 0.01, and outside at p < 0.01 divided by the number of facts. "
            "All facts together are outside at p < 0.005.",
        ),
    ]


def _coverage_blocks(posterior: Posterior) -> list[Block]:
    if (moments := posterior.moments).empty:
        return []
    rows = pd.DataFrame(
        {
            "Moment": [FACTS[name].label for name in moments["moment"]],
            "Series": moments["observed"].map(_number),
            "Its 95% interval": _ranges(moments),
            "Calibrated market": moments["coverage_values"].map("{:.0%}".format),
            "All draws": moments["coverage_posterior"].map("{:.0%}".format),
        }
    )
    meaning = (
        "It is the share of runs with all nine of Franke and Westerhoff's moments inside the series' own "
        "intervals. Noise with an imposed cycle of volatility also scores well, so it is no evidence for a "
        "mechanism."
    )
    return [
        Heading("Moment coverage"),
        Text(f"{coverage_text(posterior)} {meaning}"),
        Table(rows, "The share of runs inside each interval."),
    ]


def _sampler_blocks(posterior: Posterior) -> list[Block]:
    sampler = posterior.sampler
    verdict = "It converged." if posterior.converged else "It did not converge."
    if sampler["route"] == "likelihood":
        text = (
            f"Tempered sequential Monte Carlo, with {sampler['evaluations']:,} evaluations of the "
            f"likelihood. {verdict} Between two independent runs, the largest R-hat is "
            f"{max(sampler['r_hat'].values()):.3f} (limit {MOST_R_HAT}), and the log evidence differs by "
            f"{sampler['evidence_gap']:.2f} (limit {MOST_EVIDENCE_GAP:g}). After the last moves, particles "
            f"keep a correlation of {sampler['memory']:.2f} with their start (limit {MOST_MEMORY}). "
            f"The log evidence is {sampler['log_evidence']:,.1f}."
        )
        return [Heading("Sampler"), Text(text)]
    text = (
        f"Neural posterior estimation on {sampler['simulations']:,} simulations, of which "
        f"{sampler['failed']:,} froze or exploded. {verdict} The test is whether its 90% intervals cover the "
        f"truth in {sampler['held_out']:,} simulations that it was not trained on; it takes 100 to tell. It "
        "sees summaries of the series, so its intervals can be wider than a likelihood's would be."
    )
    rows = [(name, f"{share:.0%}") for name, share in sampler["coverage"].items()]
    return [
        Heading("Sampler"),
        Text(text),
        Table(pd.DataFrame(rows, columns=["Parameter", "Coverage of 90% intervals"])),
    ]


def _market_blocks(posterior: Posterior) -> list[Block]:
    matched = posterior.sampler["route"] == "simulation" and posterior.coverage
    point = (
        "a point found by matching the nine moments, starting from the posterior"
        if matched
        else "the likeliest draw"
    )
    rows = [
        (
            name,
            "free" if name in posterior.priors else "fixed",
            _number(value) if isinstance(value, float) else str(value),
        )
        for name, value in posterior.values.items()
    ]
    return [
        Heading("Nearest imitation" if posterior.outside else "Calibrated market"),
        Text(f"The config {FILES[-1]} simulates {point}. Run it with: marketmood run {FILES[-1]}"),
        Table(pd.DataFrame(rows, columns=["Parameter", "Kind", "Value"])),
    ]


def _dated(table: pd.DataFrame) -> pd.DataFrame:
    """With an index that can be drawn: dates, or else numbers."""
    dates = dates_of(table.index)
    if dates is not None:
        return table.set_axis(dates)
    return table if table.index.dtype.kind in "iuf" else table.reset_index(drop=True)


def _ranges(table: pd.DataFrame) -> pd.Series:
    return table["low"].map(_number) + " to " + table["high"].map(_number)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1_000 else f"{value:.4g}" if abs(value) >= 0.9 else f"{value:.3g}"
