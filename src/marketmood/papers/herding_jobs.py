"""Write the page and the step-by-step tables of one series' forecasts."""

from dataclasses import fields
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from marketmood.core.archive import Archive, Contents
from marketmood.core.tables import csv_bytes
from marketmood.papers.herding_page import likelihood_blocks, seed_troubles
from marketmood.report.blocks import load_blocks, store_blocks
from marketmood.report.page import Block, Heading, Text, render_page
from marketmood.returns import page as report
from marketmood.returns.scoring.outlook import OutlookTables
from marketmood.returns.scoring.record import Record
from marketmood.returns.scoring.verdict import verdict

PAGE = "forecast.html"


def forecast_page(prices: Path, scores: Path, figures: list[Path], title: str) -> Contents:
    with Archive(prices) as source, Archive(scores) as scored:
        return _page(
            source["prices.parquet"]["price"], source["source.json"]["account"], dict(scored), figures, title
        )


def _page(prices: pd.Series, account: str, scores: Contents, figures: list[Path], title: str) -> Contents:
    record = Record(**{field.name: scores[f"forecast_{field.name}.parquet"] for field in fields(Record)})
    held_out, steps = _by_model(scores, "held_out"), scores["summary.json"]["steps"]
    split = f" Fitted on the first {len(prices) - 1 - steps:,} returns and tested on the last {steps:,}."
    scored, table = len(record.scores), scores["log_likelihood.parquet"]

    blocks: list[Block] = [
        Text(f"{title}: {account}{split if steps else ''}"),
        *report.trouble_blocks(seed_troubles(scores["log_likelihood_seeds.parquet"])),
        *(report.verdict_blocks(record) if scored else []),
    ]
    if figures or len(table) > scored:
        blocks += [
            Heading("The herding models"),
            *likelihood_blocks(table),
            *(block for path in figures for block in load_blocks(path)),
        ]
    if scored:
        names = ("forecast_quantiles", "forecast_risk", "outlook_densities")
        outlook = OutlookTables(*(scores[f"{name}.parquet"] for name in names))
        blocks += report.outlook_blocks(outlook, record, prices) if len(outlook.risk) else []
        blocks += report.record_blocks(record, held_out)

    times = prices.index[1:].rename("date" if prices.index.dtype.kind == "M" else "step")
    buyers = pd.DataFrame(_by_model(scores, "buyers"), times)
    finding = verdict(record)[0] if scored else "No compared model could be fitted."
    return store_blocks(blocks) | {
        PAGE: render_page(f"Forecasts of {title}", blocks),
        "held_out.csv": report.held_out_csv(held_out) if held_out else "model\n",
        "buyers.csv": csv_bytes((buyers if buyers.size else buyers[:0]).reset_index(allow_duplicates=True)),
        "finding.json": finding,
    }


def _by_model(scores: Contents, folder: str) -> dict[str, Any]:
    return {
        PurePosixPath(name).stem: value for name, value in scores.items() if name.startswith(f"{folder}/")
    }
