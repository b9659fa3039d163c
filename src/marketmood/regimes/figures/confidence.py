"""How sure the methods say they are, beside how often they are right."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from marketmood.regimes.figures.accuracy import method_styles, panel_title, reported
from marketmood.regimes.scoring.summaries import settings_of
from marketmood.report.layout import add_legend, label_panels, name_rows, narrow, new_panels
from marketmood.report.style import GREY, INK, house_style

_LEAST_SHARE = 0.002  # of a method's steps; a bin with fewer would only show noise


@house_style()
def reliability_figure(table: pd.DataFrame) -> Figure:
    """`table` is one grid point's `reliability_table`. A dot's area grows with its share of the steps."""
    shown = table[(table["split"] != "train") & (table["share"] >= _LEAST_SHARE)]
    blocks, styles = shown.groupby(["split", "mode"]), method_styles(shown["method"])
    figure, grid = new_panels(max(1, len(blocks)), 3, 2.3 if narrow() else 3, sharey=True)
    for axes in grid:
        diagonal = axes.axline((0, 0), slope=1, color=GREY, linestyle="--", label="calibrated")
        axes.set(xlim=(0, 1.03), ylim=(0, 1.03), title="No method gave probabilities")
    for axes, ((split, mode), block) in zip(grid, blocks, strict=False):
        for method, own in block.groupby("method"):
            colour, marker = styles[method]
            axes.vlines(own["confidence"], own["low"], own["high"], color=colour, linewidth=0.6)
            axes.plot(own["confidence"], own["accuracy"], color=colour)
            axes.scatter(
                own["confidence"], own["accuracy"], 5 + 70 * own["share"], colour, marker=marker, lw=0
            )
        axes.set_title(panel_title(split, mode))
    label_panels(grid, "Stated probability of the state named", "Share of those steps that are right")
    add_legend(figure, [*_keys(styles), diagonal])
    return figure


@house_style()
def markets_figure(board: pd.DataFrame) -> Figure:
    """A row for each experiment and grid point of a joined leaderboard, and in it a line for each method."""
    shown = reported(board.assign(market=settings_of(board)).reset_index(drop=True))
    markets, styles = list(dict.fromkeys(shown["market"])), method_styles(shown["label"])
    blocks = shown.groupby("mode")
    row_height = max(0.3, 0.06 + 0.085 * len(styles))
    figure, grid = new_panels(len(blocks), 3, 0.4 + row_height * len(markets), sharex=True, sharey=True)
    for axes, (mode, block) in zip(grid, blocks, strict=True):
        for place, (label, (colour, marker)) in enumerate(styles.items(), 1):
            own = block[block["label"] == label]
            rows = own["market"].map(markets.index) + place / (len(styles) + 1) - 0.5
            axes.hlines(rows, own["accuracy"], own["confidence"], color=colour, linewidth=0.6, linestyle=":")
            axes.hlines(rows, own["accuracy_low"], own["accuracy_high"], color=colour, linewidth=1.2)
            axes.plot(own["confidence"], rows, marker, color=colour, markersize=5, fillstyle="none", mew=0.7)
            axes.plot(own["accuracy"], rows, marker, color=colour, markersize=4, mew=0)
        for edge in np.arange(1, len(markets)) - 0.5:
            axes.axhline(edge, color="#DDDDDD", linewidth=0.6)
        name_rows(axes, markets)
        axes.tick_params(axis="y", length=0)
        axes.set(title=panel_title("", str(mode)), xlim=(0, 1.03))
        axes.tick_params(axis="x", labelbottom=True)
    label_panels(grid, "Accuracy and mean confidence", "")
    kinds = [
        Line2D([], [], color=INK, marker="o", markersize=4, mew=0, label="accuracy, 95% interval"),
        Line2D([], [], color=INK, marker="o", markersize=5, fillstyle="none", ls="", label="mean confidence"),
    ]
    add_legend(figure, [*_keys(styles), *kinds])
    return figure


def _keys(styles: dict[str, tuple[str, str]]) -> list[Line2D]:
    return [
        Line2D([], [], color=colour, marker=marker, markersize=4, label=label)
        for label, (colour, marker) in styles.items()
    ]
