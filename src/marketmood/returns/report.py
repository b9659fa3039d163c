"""The page and the files of one series' forecasts. The command and the workflow share them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from marketmood.core.dates import time_column
from marketmood.core.tables import csv_bytes
from marketmood.prices.data_errors.rows import row_name
from marketmood.prices.data_errors.screening import Screening
from marketmood.report.page import Block, Heading, Text, render_page
from marketmood.returns import page
from marketmood.returns.scoring.comparison import Comparison
from marketmood.returns.scoring.record import label_of
from marketmood.returns.scoring.verdict import verdict

PAGE = "forecast.html"
_TABLES = (
    "quantiles",
    "risk",
    "densities",
    "scores",
    "comparisons",
    "calibration",
    "coverage",
    "directions",
    "horizons",
)


class ForecastReport(NamedTuple):
    files: dict[str, bytes]  # the page and held_out.csv
    blocks: list[Block]  # the body of the page, for a larger report to take in
    headline: str


def forecast_report(
    comparison: Comparison, screening: Screening, title: str, source: str, more: Sequence[Block] = ()
) -> ForecastReport:
    """`title` names the series and `source` says where it came from. `more` comes last."""
    record, has_outlook = comparison.record, comparison.headline and len(comparison.outlook.risk)
    headline, *details = (
        verdict(record, comparison.headline)
        if comparison.headline
        else ["No compared model could be fitted."]
    )
    blocks: list[Block] = []
    if has_outlook:
        blocks += [
            Heading(f"Risk from {row_name(screening.index, len(screening.prices) - 1)} on"),
            *page.risk_blocks(comparison),
        ]
    blocks += [
        Text(text, notice=True) for text in [" ".join(screening.notes()), *troubles(comparison)] if text
    ]
    blocks.append(Text(f"{source} {split_text(comparison, screening)}".strip()))
    if has_outlook:
        blocks += page.outlook_blocks(comparison, pd.Series(screening.in_latest_unit()))
    blocks += [Heading("Held-out scores"), Text(headline, notice=True), *map(Text, details)]
    if comparison.headline:
        errors = screening.index[~screening.hindsight().kept]
        sound = {model: rows.drop(errors, errors="ignore") for model, rows in comparison.held_out.items()}
        blocks += page.record_blocks(comparison, sound)
    blocks += more
    files = {
        PAGE: render_page(f"Forecast of {title}", blocks).encode(),
        "held_out.csv": held_out_file({None: comparison}),
    }
    return ForecastReport(files, blocks, headline)


def table_files(comparison: Comparison) -> dict[str, bytes]:
    return {f"{name}.csv": csv_bytes(comparison.tables[f"forecast_{name}"]) for name in _TABLES}


def buyers_file(comparison: Comparison, index: pd.Index) -> bytes:
    shares = pd.DataFrame({model: table["buyers"] for model, table in comparison.buyers.items()})
    return csv_bytes(shares.rename_axis(time_column(index)).reset_index(allow_duplicates=True))


def split_text(comparison: Comparison, screening: Screening) -> str:
    tested, returns = comparison.steps, int(screening.hindsight().kept[1:].sum())
    return (
        f"For the tests, each model was fitted on the first {returns - tested:,} returns and tested on the "
        f"last {tested:,}."
        if tested
        else ""
    )


def troubles(comparison: Comparison) -> list[str]:
    """A sentence for each model that failed or did not converge."""
    sentences = []
    for model, runs in comparison.seeds.groupby("model", sort=False):
        name = label_of(str(model))
        if len(problems := runs.loc[runs["status"] == "failed", "problem"]):
            how = (
                f" with {len(problems):,} of {len(runs):,} seeds"
                if len(runs) > 1
                else ", so it has no forecast"
            )
            sentences.append(f"{name} failed{how}: {problems.iloc[0]}")
        elif (runs["status"] != "converged").any():
            sentences.append(f"{name} did not converge; its forecasts use the best parameters found.")
    return sentences


def held_out_file(comparisons: Mapping[Any, Comparison]) -> bytes:
    """Every model's steps in one long table, written in parts to spare memory. A lone symbol is None."""
    tables = {
        (symbol, model): table for symbol, one in comparisons.items() for model, table in one.held_out.items()
    }
    columns = list(dict.fromkeys(column for table in tables.values() for column in table))
    parts: list[bytes] = []
    for (symbol, model), table in tables.items():
        rows = table.reindex(columns=columns).rename_axis(time_column(table.index)).reset_index()
        rows.insert(0, "model", model)
        if symbol is not None:
            rows.insert(0, "symbol", symbol)
        parts.append(csv_bytes(rows, header=not parts))
    return b"".join(parts) or b"model\n"
