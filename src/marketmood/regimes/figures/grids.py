"""Accuracy over a grid: lines for one axis, heatmaps for two."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from marketmood.regimes.figures.accuracy import ACCURACY, method_styles, panel_title, reported
from marketmood.report.layout import add_legend, label_panels, narrow, new_panels, width
from marketmood.report.style import GREY, SMALL, house_style, plain_ticks

_MOST_TICKS = 9
_DODGE = 0.025  # inches between methods, so that no interval hides another


@house_style()
def line_figure(board: pd.DataFrame, key: str, chance: float | None) -> Figure:
    shown = reported(board)
    values = shown[key].drop_duplicates()
    numeric = values.dtype.kind in "if"
    shown["x"] = shown[key] if numeric else shown[key].astype(str).str.replace(", ", ",\n")
    styles = method_styles(shown["label"])
    blocks = shown.groupby(["split", "mode"])
    figure, grid = new_panels(len(blocks), 3, 1.9 if narrow() else 2.5, sharey=True)
    shifts = []
    for axes, ((split, mode), block) in zip(grid, blocks, strict=True):
        for place, (label, own) in enumerate(methods := block.groupby("label")):
            colour, marker = styles[label]
            line = axes.plot(
                own["x"], own["accuracy"], color=colour, marker=marker, markersize=4, label=label
            )
            bars = axes.vlines(own["x"], own["accuracy_low"], own["accuracy_high"], color=colour)
            shifts.append((axes, [*line, bars], (place - (len(methods) - 1) / 2) * _DODGE))
        if chance:
            axes.axhline(chance, color=GREY, linestyle=":", label="chance")
        if numeric and values.min() > 0 and values.max() >= 20 * values.min():
            axes.set_xscale("log")
            plain_ticks(axes.xaxis)
            if len(values) <= _MOST_TICKS:
                axes.set_xticks(values)
        if not numeric and max(len(word) for x in shown["x"] for word in x.split()) * len(values) > 36:
            axes.tick_params(axis="x", rotation=90)
        axes.set_title(panel_title(split, mode))
        axes.grid(axis="y", color="#E6E6E6")
        axes.set_axisbelow(True)
    grid[0].set_ylim(max(0, grid[0].get_ylim()[0]), min(1.005, grid[0].get_ylim()[1]))
    for axes, marks, inches in shifts:
        for mark in marks:
            mark.set_transform(axes.transData + ScaledTranslation(inches, 0, figure.dpi_scale_trans))
    label_panels(grid, key, ACCURACY)
    named = {line.get_label(): line for axes in grid for line in axes.get_legend_handles_labels()[0]}
    add_legend(figure, list(named.values()))
    return figure


@house_style()
def heatmap_figure(board: pd.DataFrame, keys: list[str]) -> Figure:
    shown = reported(board)
    rows, columns = (shown[key].drop_duplicates() for key in keys)
    scored = shown.groupby(["label", "split", "mode"]).filter(lambda own: own["accuracy"].notna().any())
    blocks = scored.groupby(["label", "split", "mode"])
    figure, grid = new_panels(max(1, len(blocks)), 3, 1.9 if narrow() else 2.4)
    if not len(blocks):
        grid[0].set_axis_off()
        grid[0].set_title("Every fit failed")
        return figure
    # A cell needs 0.3 inches to hold its number.
    annotate = len(rows) <= _MOST_TICKS and len(columns) <= (min(width(), 3.5) - 0.7) / 0.3
    for axes, ((label, split, mode), own) in zip(grid, blocks, strict=True):
        cells = own.pivot(index=keys[0], columns=keys[1], values="accuracy")
        sns.heatmap(
            cells.reindex(index=rows[::-1], columns=columns).rename(index=_tick, columns=_tick),
            ax=axes,
            vmin=0,
            vmax=1,
            cmap="viridis",
            cbar=False,
            annot=annotate,
            fmt=".2f",
            annot_kws={"size": SMALL},
        )
        axes.set_title(f"{label}: {panel_title(split, mode).lower()}")
        axes.tick_params(axis="y", rotation=0)
    label_panels(grid, keys[1], keys[0])
    figure.colorbar(
        grid[0].collections[0],
        ax=grid,
        label=ACCURACY,
        location="top",
        shrink=0.7,
        aspect=35,
        pad=0.1 / figure.get_figheight(),
    )
    figure.set_figheight(figure.get_figheight() + 0.4)
    return figure


def _tick(value: object) -> str:
    return f"{value:,.10g}" if isinstance(value, int | float) and not isinstance(value, bool) else str(value)
