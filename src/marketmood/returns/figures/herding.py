"""The herding paper's figures, and the filtered share of buyers."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from marketmood.core.arrays import Floats
from marketmood.report.layout import add_legend, narrow, new_figure
from marketmood.report.style import BLUE, GREY, INK, PALETTE, house_style, plain_ticks, time_axis
from marketmood.returns.figures.record import MAX_POINTS


@house_style()
def split_figure(returns: pd.Series, test_steps: int, title: str) -> Figure:
    figure = new_figure(2 if narrow() else 2.7)
    axes = figure.subplots()
    _returns(axes, returns, BLUE)
    _mark_split([axes], returns.index, test_steps)
    axes.set_title(title, loc="left")
    time_axis(axes, returns.index)
    return figure


@house_style()
def density_figure(densities: pd.DataFrame, labels: Mapping[str, str], title: str) -> Figure:
    """A pair of panels for each `step`, and a curve for each `model` in `labels`."""
    by_step = densities.groupby("step")
    figure = new_figure(0.5 + 1.25 * by_step.ngroups if narrow() else 4)
    figure.suptitle(title if len(densities) else f"{title}: no forecast to show")
    if densities.empty:
        return figure
    if narrow():
        panels = figure.subplots(by_step.ngroups, 2, sharex=True, sharey="col", squeeze=False).T
    else:
        panels = figure.subplots(2, by_step.ngroups, sharex=True, sharey="row", squeeze=False)
    for column, (step, curves) in zip(panels.T, by_step, strict=True):
        for axes in column:
            styles = zip(labels.items(), cycle(PALETTE[:-1]), cycle(["-", "--", "-.", ":"]))
            for (model, label), colour, line in styles:
                own = curves[curves["model"] == model]
                axes.plot(own["return"], own["density"], line, color=colour, label=label)
            axes.axvline(curves["seen"].iloc[0], color=GREY, linewidth=0.8, label="Observed")
            axes.margins(x=0)
        column[0].set_title(f"Test step {step:,}")
        column[0].set_ylabel("Density")
        column[1].set_ylabel("Density, log scale")
    peak = densities["density"].max()
    panels[0, 0].set_ylim(0, 1.05 * peak)
    panels[1, 0].set(yscale="log", ylim=(1e-4 * peak, 1.5 * peak))
    plain_ticks(panels[1, 0].yaxis)
    for axes in panels.flat:
        axes.set_xlabel("Log return (%)" if axes.get_subplotspec().is_last_row() else "")
        if not narrow():
            axes.label_outer()
    add_legend(figure, side="lower")
    return figure


@house_style()
def buyers_figure(returns: pd.Series, shares: Mapping[str, Floats], test_steps: int, title: str) -> Figure:
    """The returns, and below them a panel for each model's label."""
    figure = new_figure(1.5 + len(shares) if narrow() else 1.9 + 1.2 * len(shares))
    panels = figure.subplots(1 + len(shares), sharex=True, squeeze=False)[:, 0]
    _returns(panels[0], returns, GREY)
    panels[0].set_title(title, loc="left")
    for axes, (label, share) in zip(panels[1:], shares.items(), strict=True):
        times, low, high = _outline(returns.index, share)
        axes.fill_between(times, low, high, color=BLUE, linewidth=0.6)
        axes.set(ylim=(-0.04, 1.04), yticks=[0, 0.5, 1], ylabel="Share of buyers")
        axes.set_title(label, loc="left")
    _mark_split(list(panels), returns.index, test_steps)
    time_axis(panels[-1], returns.index)
    return figure


def _outline(index: pd.Index, values: Floats) -> tuple[Any, Floats, Floats]:
    """A long series as the least and greatest value of each short stretch, which looks the same."""
    starts = np.arange(0, len(values), -(-len(values) // MAX_POINTS))
    return index[starts], np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)


def _returns(axes: Axes, returns: pd.Series, colour: str) -> None:
    times, low, high = _outline(returns.index, returns.to_numpy())
    axes.vlines(times, np.minimum(low, 0), np.maximum(high, 0), color=colour, linewidth=0.5)
    axes.set_ylabel("Log return (%)")


def _mark_split(panels: list[Axes], index: pd.Index, test_steps: int) -> None:
    if not test_steps:
        return
    at = index[-test_steps]
    for axes in panels:
        axes.axvline(at, color=INK, linestyle=":")
    for text, side, offset in (("Train", "right", -4), ("Test", "left", 4)):
        panels[0].annotate(
            text, (at, 1), (offset, 0), ("data", "axes fraction"), "offset points", ha=side, va="top"
        )
