"""The page and the files of one series' forecasts. The command and the workflow share them."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from marketmood.core.dates import dates_of
from marketmood.core.tables import csv_bytes
from marketmood.prices.data_errors.screening import Screening
from marketmood.report.page import Block, Text, render_page
from marketmood.returns import page
from marketmood.returns.scoring.comparison import Comparison
from marketmood.returns.scoring.record import label_of
from marketmood.returns.scoring.verdict import verdict

PAGE = "forecast.html"
_TABLES = ("quantiles", "risk", "densities", "scores", "comparisons", "calibration", "coverage", "directions")


class ForecastReport(NamedTuple):
    files: dict[str, bytes]  # the page and held_out.csv
    blocks: list[Block]  # the body of the page, for a larger report to take in
    headline: str


def forecast_report(
    comparison: Comparison, screening: Screening, title: str, source: str, more: Sequence[Block] = ()
) -> ForecastReport:
    """`title` names the series and `source` says where it came from. `more` follows the verdict."""
    record, outlook = comparison.record, comparison.outlook
    headline, *details = verdict(record) if len(record.scores) else ["No compared model could be fitted."]
    blocks: list[Block] = [
        Text(f"{source} {split_text(comparison, screening)}".strip()),
        *(
            Text(text, notice=True)
            for text in [" ".join(screening.notes()), *troubles(comparison), headline]
            if text
        ),
        *map(Text, details),
        *more,
    ]
    if len(record.scores):
        if len(outlook.risk):
            blocks += page.outlook_blocks(outlook, record, pd.Series(screening.in_latest_unit()))
        errors = screening.index[~screening.hindsight().kept]
        sound = {model: rows.drop(errors, errors="ignore") for model, rows in comparison.held_out.items()}
        blocks += page.record_blocks(record, sound)
    files = {
        PAGE: render_page(f"Forecast of {title}", blocks).encode(),
        "held_out.csv": _held_out(comparison),
    }
    return ForecastReport(files, blocks, headline)


def table_files(comparison: Comparison) -> dict[str, bytes]:
    return {f"{name}.csv": csv_bytes(comparison.tables[f"forecast_{name}"]) for name in _TABLES}


def buyers_file(comparison: Comparison, index: pd.Index) -> bytes:
    shares = pd.DataFrame({model: table["buyers"] for model, table in comparison.buyers.items()})
    return csv_bytes(shares.rename_axis(_time_column(index)).reset_index(allow_duplicates=True))


def split_text(comparison: Comparison, screening: Screening) -> str:
    tested, returns = comparison.steps, int(screening.hindsight().kept[1:].sum())
    return (
        f"Fitted on the first {returns - tested:,} returns and tested on the last {tested:,}."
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


def _held_out(comparison: Comparison) -> bytes:
    """Every model's steps in one long table, written a model at a time to spare memory."""
    columns = list(dict.fromkeys(column for table in comparison.held_out.values() for column in table))
    parts: list[bytes] = []
    for model, table in comparison.held_out.items():
        rows = table.reindex(columns=columns).rename_axis(_time_column(table.index)).reset_index()
        rows.insert(0, "model", model)
        parts.append(csv_bytes(rows, header=not parts))
    return b"".join(parts) or b"model\n"


def _time_column(index: pd.Index) -> str:
    return "step" if dates_of(index) is None else "date"
