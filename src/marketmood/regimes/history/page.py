"""The files that report the regimes of one price series."""

from typing import NamedTuple

import pandas as pd

from marketmood.core.archive import archive_bytes
from marketmood.core.tables import csv_bytes
from marketmood.regimes.history.figures import regime_plot
from marketmood.regimes.history.result import Regimes
from marketmood.regimes.history.text import cautions, headline, regime_rows, transition_rows
from marketmood.report.page import Block, Heading, Picture, Table, Text, render_page
from marketmood.report.style import render

PAGE = "regimes.html"
MODEL = "model.zip"


class Report(NamedTuple):
    files: dict[str, bytes]  # the page, the CSV tables and, if it was fitted here, the model
    blocks: list[Block]  # the body of the page, for a larger report to take in
    headline: str


def regime_report(found: Regimes, title: str, source: str = "", column: str = "") -> Report:
    """`title` names the series, `source` says where it came from, and `column` is recorded in current.csv."""
    blocks = _blocks(found)
    files = {
        PAGE: render_page(f"Regimes of {title}", [Text(source), *blocks] if source else blocks).encode(),
        "regimes.csv": csv_bytes(found.regimes),
        "transitions.csv": csv_bytes(found.transitions),
        "current.csv": csv_bytes(found.current.assign(series=title, column=column)),
        "history.csv": _step_csv(found.history),
        "hindsight.csv": _step_csv(found.hindsight),
    }
    if found.refitted:
        files |= {"refits.csv": csv_bytes(found.refits), "candidates.csv": csv_bytes(found.candidates)}
        files[MODEL] = archive_bytes(found.model.contents())
    return Report(files, blocks, headline(found))


def _blocks(found: Regimes) -> list[Block]:
    several = found.model.states > 1
    year = f" A year is {found.bars_per_year:,.0f} bars here." if found.bars_per_year else ""
    blocks: list[Block] = [
        Text(headline(found), notice=True),
        *map(Text, cautions(found)),
        Heading("The regimes" if several else "The one state"),
        Table(
            regime_rows(found),
            f"From all the prices that the model was fitted on, with 95% intervals. The share is of the "
            f"time. Returns are 100 × log(price ratio), and a bar is one row.{year}",
        ),
        *([Table(transition_rows(found), "The chance of each move in one bar.")] if several else []),
        *_history_blocks(found),
    ]
    if several:
        blocks += [
            Heading("Hindsight"),
            Text(
                "This view uses later prices to judge earlier ones. Never use it in a backtest.", notice=True
            ),
            Picture(
                render(regime_plot(found.hindsight, "Hindsight: uses later prices")),
                "The likeliest regime given all the prices, from hindsight.csv.",
            ),
        ]
    return blocks + _choice_blocks(found)


def _history_blocks(found: Regimes) -> list[Block]:
    if found.refitted:
        heading, title = "Walk-forward history", "Walk-forward: what was known at the time"
        caption = (
            "Each row's regime comes from the prices up to it, by a model chosen and fitted on "
            f"earlier prices alone ({len(found.refits)} fits in all). Rows before the first fit are blank."
        )
    else:
        heading, title = "History", "The saved model, given the prices up to each row"
        caption = "Each row's regime comes from the prices up to it, with the saved model's parameters."
    return [
        Heading(heading),
        Picture(render(regime_plot(found.history, title)), f"{caption} See history.csv."),
    ]


def _choice_blocks(found: Regimes) -> list[Block]:
    if not len(tried := found.candidates):
        return []
    chosen = (tried["form"] == found.form) & (tried["states"] == found.model.states)
    rows = {
        "Form": tried["form"],
        "States": tried["states"],
        "Gain over one state": tried["gain"].map("{:+,.1f}".format),
        "States last": tried["persistent"].map({True: "yes", False: "no"}),
        "Chosen": chosen.map({True: "chosen", False: ""}),
    }
    caption = (
        "The gain is in log evidence, which charges for every parameter. States that do not last only "
        "describe the tails of a random walk, and are passed over."
    )
    return [Heading("How the model was chosen"), Table(pd.DataFrame(rows), caption)]


def _step_csv(table: pd.DataFrame) -> bytes:
    """Six decimals are plenty for a probability, and a million rows of more would only fill the disk."""
    floats = table.select_dtypes("float").columns.difference(["price", "return", "step"])
    return csv_bytes(table.round(dict.fromkeys(floats, 6)))
