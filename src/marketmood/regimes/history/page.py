"""The files that report the regimes of one price series."""

from typing import NamedTuple

import pandas as pd

from marketmood.core.archive import archive_bytes
from marketmood.core.tables import csv_bytes
from marketmood.regimes.history.figures import regime_plot
from marketmood.regimes.history.files import HISTORY, MODEL, PAGE, REFITS, WALK
from marketmood.regimes.history.result import Regimes
from marketmood.regimes.history.text import (
    cautions,
    effect_rows,
    followed_rows,
    headline,
    regime_rows,
    renaming_rows,
    transition_rows,
)
from marketmood.report.page import Block, Heading, Picture, Table, Text, render_page
from marketmood.report.style import render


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
        "followed.csv": csv_bytes(found.followed),
        "transitions.csv": csv_bytes(found.transitions),
        "effects.csv": csv_bytes(found.effects),
        "current.csv": csv_bytes(found.current.assign(series=title, column=column)),
        HISTORY: _step_csv(found.history),
        "hindsight.csv": _step_csv(found.hindsight),
    }
    if found.checkpoint:
        files |= {REFITS: csv_bytes(found.refits), WALK: archive_bytes(found.checkpoint.contents())}
    if found.refitted:
        files |= {"candidates.csv": csv_bytes(found.candidates), MODEL: archive_bytes(found.model.contents())}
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
            f"In hindsight, from all the prices of the fit, with 95% intervals. The share is of the "
            f"time. Returns are 100 × log(price ratio), and a bar is one row.{year}",
        ),
        *(_move_blocks(found) if several else []),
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


def _move_blocks(found: Regimes) -> list[Block]:
    blocks: list[Block] = []
    if len(found.followed):
        caption = (
            "What followed each label of history.csv: the return of the next bar, with 95% intervals. "
            "Hindsight labels a bar partly by its own return and by later ones, so its drift cannot be "
            "earned. See followed.csv."
        )
        blocks.append(Table(followed_rows(found), caption))
    usual = ", with the covariates at their means" if len(found.effects) else ""
    blocks.append(Table(transition_rows(found), f"The chance of each move in one bar{usual}."))
    if len(found.effects):
        caption = (
            "How a rise of one standard deviation changes the odds of each move in the next bar, against "
            "staying, with 95% intervals. See effects.csv."
        )
        blocks += [Heading("What drives the moves"), Table(effect_rows(found), caption)]
    return blocks


def _history_blocks(found: Regimes) -> list[Block]:
    if found.checkpoint:
        heading, title = "Walk-forward history", "Walk-forward: what was known at the time"
        caption = (
            "Each row's regime comes from the prices up to it, by a model chosen and fitted on "
            f"earlier prices alone ({len(found.refits)} fits in all). Rows before the first fit are blank."
        )
    else:
        heading, title = "History", "The saved model, given the prices up to each row"
        caption = "Each row's regime comes from the prices up to it, with the saved model's parameters."
    marks = found.refits["used_from"][found.refits["names_changed"]]
    if len(marks):
        caption += " Triangles mark the refits that changed what the names mean."
    picture = Picture(render(regime_plot(found.history, title, marks)), f"{caption} See history.csv.")
    if not len(marks):
        return [Heading(heading), picture]
    caption = "Refits that changed what the names mean. Compare labels across them with care. See refits.csv."
    return [Heading(heading), picture, Table(renaming_rows(found), caption)]


def _choice_blocks(found: Regimes) -> list[Block]:
    if not len(tried := found.candidates):
        return []
    chosen = (tried["form"] == found.form) & (tried["states"] == found.model.states)
    rows = {
        "Form": tried["form"],
        "States": tried["states"],
        "Gain over one state": tried["gain"].map("{:+,.1f}".format),
        "Gain of autocorrelation": tried["linear_gain"]
        .map("{:+,.1f}".format)
        .where(tried["form"] == "sentiment"),
        "States last": tried["persistent"].map({True: "yes", False: "no"}),
        "Chosen": chosen.map({True: "chosen", False: ""}),
    }
    caption = (
        "The gain is in log evidence, which charges for every parameter. Sentiment must gain more than plain "
        "autocorrelation does. States that do not last only describe heavy tails or a cycle, and are "
        "passed over."
    )
    return [Heading("How the model was chosen"), Table(pd.DataFrame(rows), caption)]


def _step_csv(table: pd.DataFrame) -> bytes:
    """Six decimals are plenty for a probability, and a million rows of more would only fill the disk."""
    floats = table.select_dtypes("float").columns.difference(["price", "return", "step"])
    return csv_bytes(table.round(dict.fromkeys(floats, 6)))
