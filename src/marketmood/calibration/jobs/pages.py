"""The jobs that present calibrations. They stand apart, so that restyling recalibrates nothing."""

from pathlib import Path
from typing import Any

import pandas as pd

from marketmood.calibration.checks import share_interval
from marketmood.calibration.page import calibration_report
from marketmood.calibration.posterior import Posterior
from marketmood.calibration.sentiment_test import Verdict
from marketmood.core.archive import Archive, Contents, read_member
from marketmood.core.tables import joined, stacked
from marketmood.report.blocks import load_blocks, store_blocks
from marketmood.report.page import Block, Heading, Picture, Table, Text


def page(posterior: Path, series: Path, title: str, name: str) -> Contents:
    with Archive(posterior) as archive:
        found = Posterior.from_contents(
            {**archive, "posterior.json": archive["posterior.json"] | {"model": name}}
        )
    account = read_member(series, "source.json")["account"]
    missed = found.checks[found.checks["verdict"] == "outside"].sort_values("p_value")
    row = {
        "outside": found.outside,
        "outside_on": " ".join(missed["fact"]),
        "converged": found.converged,
        "unidentified": "" if found.outside else " ".join(found.unidentified),
        "joint_coverage": found.joint_coverage,
        "log_evidence": found.log_evidence,
    }
    report = calibration_report(found, title, f"{title}: {account}")
    figure = [Picture(one.png, f"{name} on {title}. {one.caption}") for one in report.figure]
    return report.files | {"row.json": row} | store_blocks(figure)


def summary(
    name: str,
    titles: dict[str, str],
    wanted: int,
    pages: dict[str, dict[str, Path]],
    tests: dict[str, Path] | None = None,
    markets: list[Path] | None = None,
) -> Contents:
    """An experiment's tables, and its section of the report. `wanted` counts the markets at each strength."""
    rows = [
        {"series": series, "model": model, **read_member(path, "row.json")}
        for series, by_model in pages.items()
        for model, path in by_model.items()
    ]
    tables = {"calibrations": pd.DataFrame(rows)}
    blocks = _calibration_blocks(name, tables["calibrations"], titles) if rows else []
    blocks += load_blocks(pages[rows[0]["series"]][rows[0]["model"]]) if rows else []
    if tests and markets:
        runs = stacked([read_member(path, "tests.parquet") for path in markets])
        tables["sentiment_power"] = _power(runs[runs["replicate"] < wanted])
        tables["sentiment_test"] = joined(
            tests.values(), "sentiment_test.parquet", [{"series": one} for one in tests]
        )
        verdicts = {
            titles[series]: Verdict(*read_member(path, "verdict.json")) for series, path in tests.items()
        }
        blocks += _sentiment_blocks(
            name, verdicts, tables["sentiment_test"], tables["sentiment_power"], titles
        )
    return {f"{key}.parquet": table for key, table in tables.items()} | store_blocks(blocks)


def _power(runs: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (
            strength,
            len(some),
            some["found"].mean(),
            *share_interval(some["found"].sum(), len(some)),
            *some["gain"].quantile([0.5, 0.05, 0.95]),
        )
        for strength, some in runs.groupby("strength")
    ]
    return pd.DataFrame(
        rows, columns=["strength", "markets", "found", "low", "high", "gain", "gain_q05", "gain_q95"]
    )


def _calibration_blocks(name: str, table: pd.DataFrame, titles: dict[str, str]) -> list[Block]:
    rows = pd.DataFrame(
        {
            "Series": table["series"].map(titles),
            "Model": table["model"],
            "Could have made it": table["outside"].map({True: "no: outside", False: "not ruled out"}),
            "Converged": table["converged"].map({True: "yes", False: "no"}),
            "Joint coverage": _formatted(table["joint_coverage"], "{:.0%}"),
            "Log evidence": _formatted(table["log_evidence"], "{:,.1f}"),
            "Page": f"calibration/{name}/" + table["series"] + "/" + table["model"] + "/",
        }
    )
    possible = rows[~table["outside"]]
    pairs = ", ".join(possible["Model"].head(5) + " on " + possible["Series"].head(5))
    found = (
        f"In {table['outside'].sum():,} of the {len(table):,} calibrations in {name}, the checks show that "
        "the model could not have made the series."
    )
    return [
        Heading(f"{name}: calibrations"),
        Text(f"{found} Those not ruled out include {pairs}." if pairs else found, notice=True),
        Table(rows, "Each folder holds calibration.html and its tables."),
    ]


def _sentiment_blocks(
    name: str, verdicts: dict[str, Verdict], scores: pd.DataFrame, power: pd.DataFrame, titles: dict[str, str]
) -> list[Block]:
    sentences = [
        f"{title}: {'evidence' if one.found else 'no evidence'} of a sentiment (p = {one.p_value:.2g}). "
        f"Per 1,000 held-out steps it gains {1e3 * one.gain:.1f} in log density "
        f"({1e3 * one.low:.1f} to {1e3 * one.high:.1f}) over the better model without it."
        for title, one in verdicts.items()
    ]
    scored = {
        "Series": scores["series"].map(titles),
        "Model": scores["model"],
        "Mean log density": _formatted(scores["log_density"], "{:.4f}"),
        "Gain over EGARCH": _with_range(1e3 * scores[["gain_over_egarch", "low", "high"]], "{:.1f}"),
    }
    tried = {
        "Strength of sentiment": _formatted(power["strength"], "{:g}"),
        "Markets": power["markets"],
        "Sentiment found": _with_range(power[["found", "low", "high"]], "{:.0%}"),
        "Median gain (middle 90%)": _with_range(1e3 * power[["gain", "gain_q05", "gain_q95"]], "{:.1f}"),
    }
    return [
        Heading(f"{name}: does a sentiment explain anything that volatility does not?"),
        *(Text(sentence, notice=True) for sentence in sentences),
        Table(pd.DataFrame(scored), "On held-out steps. Gains are per 1,000 steps, with 95% intervals."),
        Table(
            pd.DataFrame(tried),
            "The same test on simulated markets. At strength 0, a finding is a false alarm.",
        ),
    ]


def _formatted(values: pd.Series, form: str) -> list[str]:
    return ["" if pd.isna(value) else form.format(value) for value in values]


def _with_range(table: Any, form: str) -> list[str]:
    return [f"{form} ({form} to {form})".format(*row) for row in table.to_numpy()]
