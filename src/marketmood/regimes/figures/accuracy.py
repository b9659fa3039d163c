"""How much of the sentiment the methods recover, over replicates."""

from collections.abc import Iterable
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from marketmood.report.layout import label_panels, name_rows, narrow, new_panels
from marketmood.report.style import BLUE, GREY, INK, PALETTE, SKY, SMALL, VERMILION, house_style

ACCURACY = "Share of states recovered"
_MOST_DOTS = 300


class Histogram(NamedTuple):
    title: str
    scores: pd.Series
    mean: float
    papers_mean: float | None


@house_style()
def histogram_figure(panels: list[Histogram], chance: float) -> Figure:
    figure, grid = new_panels(len(panels), 3, 1.8 if narrow() else 2.6, sharey=True)
    for axes, panel in zip(grid, panels, strict=True):
        sns.histplot(x=panel.scores.dropna(), bins=20, binrange=(0, 1), ax=axes, color=SKY, edgecolor="white")
        axes.axvline(panel.mean, color=BLUE, linewidth=1.6, label=f"Our mean {panel.mean:.2f}")
        if panel.papers_mean is not None:
            axes.axvline(
                panel.papers_mean, color=VERMILION, linestyle="--", label=f"Paper {panel.papers_mean:.2f}"
            )
        axes.axvline(chance, color=INK, linestyle=":", label=f"Chance {chance:.2f}")
        axes.set_xlim(0, 1)
        axes.set_title(panel.title, pad=20)
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.legend(
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=3,
            fontsize=SMALL,
            borderpad=0,
            columnspacing=0.8,
            handlelength=1.4,
            handletextpad=0.4,
        ).set_in_layout(False)
    label_panels(grid, ACCURACY, "Replicates")
    return figure


def reported(board: pd.DataFrame) -> pd.DataFrame:
    """The rows worth drawing: held-out or whole runs, with oracles labelled as such."""
    shown = board[board["split"] != "train"]
    oracle = shown["sees"].str.contains("oracle")
    # A mode with nothing but oracles compares nothing.
    shown = shown[~oracle.groupby(shown["mode"]).transform("all") | oracle.all()]
    oracle = oracle[shown.index] & (shown["method"] != "oracle")
    return shown.assign(label=shown["method"].where(~oracle, shown["method"] + " (oracle)"))


def method_styles(labels: Iterable[str]) -> dict[str, tuple[str, str]]:
    """A colour and a marker for each method, so that the figure also reads in black and white."""
    colours = [*PALETTE[:-1], INK]  # yellow is too faint for a thin line
    return dict(zip(sorted(set(labels)), zip(cycle(colours), cycle("os^Dv<>P")), strict=False))


def panel_title(split: str, mode: str) -> str:
    return {"causal": "Causal", "hindsight": "In hindsight"}[mode] + (
        ", test part" if split == "test" else ""
    )


@house_style()
def comparison_figure(scores: pd.DataFrame, board: pd.DataFrame, chance: float) -> Figure:
    """`board` is the leaderboard, which holds the means and intervals."""
    shown = reported(board)
    methods = shown.sort_values(["mode", "accuracy"], ascending=[True, False]).drop_duplicates("method")
    row_of = {method: row for row, method in enumerate(methods["method"])}
    blocks = shown.groupby(["split", "mode"])
    row_height = 0.28 if narrow() else 0.4
    figure, grid = new_panels(len(blocks), 3, 0.7 + row_height * len(methods), sharey=True)
    for axes, ((split, mode), block) in zip(grid, blocks, strict=True):
        dots = scores[
            (scores["split"] == split) & (scores["mode"] == mode) & (scores["replicate"] < _MOST_DOTS)
        ]
        # The golden ratio spreads the dots evenly, and the same way every time.
        heights = dots["method"].map(row_of) + 0.5 * (dots["replicate"] * 0.618034 % 1 - 0.5)
        sns.scatterplot(
            x=dots["accuracy"], y=heights, ax=axes, s=7, color=SKY, alpha=0.6, linewidth=0, clip_on=False
        )
        rows = block["method"].map(row_of)
        axes.hlines(rows, block["accuracy_low"], block["accuracy_high"], color=INK, linewidth=1.6)
        axes.plot(block["accuracy"], rows, "D", color=INK, markersize=3.5, clip_on=False)
        notes = dict.fromkeys(row_of.values(), "n/a") | {
            row: ("" if np.isnan(mean) else f"{mean:.3f}") + (f"\n{failed} failed" if failed else "")
            for row, mean, failed in zip(rows, block["accuracy"], block["failed"], strict=True)
        }
        for row, note in notes.items():
            axes.annotate(
                note,
                (1, row),
                (6, 0),
                textcoords="offset points",
                va="center",
                fontsize=SMALL if "\n" in note or narrow() else None,
                annotation_clip=False,
            )
        axes.axvline(chance, color=GREY, linestyle=":")
        axes.annotate(
            "chance",
            (chance, -0.65),
            (2, 0),
            textcoords="offset points",
            color=GREY,
            fontsize=SMALL,
            va="center",
        )
        name_rows(axes, list(methods["label"]))
        axes.set(xlim=(0, 1), ylim=(len(methods) - 0.5, -0.9), title=panel_title(split, mode))
    label_panels(grid, ACCURACY, "")
    return figure
