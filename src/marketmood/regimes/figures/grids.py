"""Accuracy over a grid: lines for one axis, heatmaps for two."""

from itertools import cycle

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from marketmood.regimes.figures.accuracy import ACCURACY, panel_title, reported
from marketmood.report.style import GREY, PALETTE, WIDTH, house_style, plain_ticks

_MOST_TICKS = 9


@house_style()
def line_figure(board: pd.DataFrame, key: str, chance: float | None) -> Figure:
    shown = reported(board)
    values = shown[key].drop_duplicates()
    numeric = values.dtype.kind in "if"
    shown["x"] = shown[key] if numeric else shown[key].astype(str)
    styles = dict(zip(sorted(set(shown["label"])), zip(cycle(PALETTE), cycle("os^Dv<>P")), strict=False))
    blocks = shown.groupby(["split", "mode"])
    figure = Figure(figsize=(WIDTH if len(blocks) > 1 else WIDTH * 0.65, 3.1))
    grid = figure.subplots(1, len(blocks), sharey=True, squeeze=False)[0]
    for axes, ((split, mode), block) in zip(grid, blocks, strict=True):
        for label, own in block.groupby("label"):
            colour, marker = styles[label]
            axes.vlines(own["x"], own["accuracy_low"], own["accuracy_high"], color=colour)
            axes.plot(own["x"], own["accuracy"], color=colour, marker=marker, markersize=4, label=label)
        if chance:
            axes.axhline(chance, color=GREY, linestyle=":", label="chance")
        if numeric and values.min() > 0 and values.max() >= 20 * values.min():
            axes.set_xscale("log")
            plain_ticks(axes.xaxis)
            if len(values) <= _MOST_TICKS:
                axes.set_xticks(values)
        axes.set(xlabel=key, title=panel_title(split, mode))
        axes.grid(axis="y", color="#E6E6E6")
        axes.set_axisbelow(True)
    grid[0].set(ylabel=ACCURACY, ylim=(max(0, grid[0].get_ylim()[0]), min(1.005, grid[0].get_ylim()[1])))
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


@house_style()
def heatmap_figure(board: pd.DataFrame, keys: list[str]) -> Figure:
    shown = reported(board)
    labels, blocks = sorted(set(shown["label"])), sorted(set(zip(shown["split"], shown["mode"], strict=True)))
    rows, columns = (shown[key].drop_duplicates() for key in keys)
    figure = Figure(figsize=(WIDTH if len(blocks) > 1 else WIDTH * 0.6, 0.2 + 2.5 * len(labels)))
    grid = figure.subplots(len(labels), len(blocks), squeeze=False)
    for label, row in zip(labels, grid, strict=True):
        for (split, mode), axes in zip(blocks, row, strict=True):
            own = shown[(shown["label"] == label) & (shown["split"] == split) & (shown["mode"] == mode)]
            if own["accuracy"].isna().all():
                axes.set_axis_off()
                continue
            cells = own.pivot(index=keys[0], columns=keys[1], values="accuracy").reindex(
                index=rows[::-1], columns=columns
            )
            cells = cells.rename(index=_tick, columns=_tick)
            annotate = max(cells.shape) <= _MOST_TICKS
            sns.heatmap(
                cells,
                ax=axes,
                vmin=0,
                vmax=1,
                cmap="viridis",
                cbar=False,
                annot=annotate,
                fmt=".2f",
                annot_kws={"size": 7.5},
            )
            axes.set_title(f"{label}: {panel_title(split, mode).lower()}")
            axes.tick_params(axis="y", rotation=0)
    if drawn := [axes for axes in grid.ravel() if axes.collections]:
        figure.colorbar(drawn[0].collections[0], ax=grid, label=ACCURACY, shrink=min(1, 1.5 / len(labels)))
    return figure


def _tick(value: object) -> str:
    return f"{value:,.10g}" if isinstance(value, int | float) and not isinstance(value, bool) else str(value)
