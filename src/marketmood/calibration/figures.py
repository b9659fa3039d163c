"""The figures of a calibration."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from marketmood.calibration.options import Prior
from marketmood.calibration.priors import values_at
from marketmood.report.layout import add_legend, name_rows, new_figure, new_panels
from marketmood.report.style import BLUE, GREY, INK, ORANGE, VERMILION, house_style, plain_ticks, time_axis

_VERDICTS = {"inside": (INK, "o"), "strained": (ORANGE, "s"), "outside": (VERMILION, "X")}
_FARTHEST = 3.0  # half-widths of the runs' range; a fact that lies further out is drawn at the edge
_MOST_POINTS = 4_000


@house_style()
def posterior_figure(draws: pd.DataFrame, priors: Mapping[str, Prior]) -> Figure:
    """Each parameter's draws over the range of its prior."""
    figure, panels = new_panels(len(priors), 1.6, 1.15)
    for axes, (name, prior) in zip(panels, priors.items(), strict=True):
        edges, shares = _bins(prior)
        if draws[name].dtype.kind == "i":
            edges, shares = _whole_bins(edges, shares)
        counts = np.histogram(draws[name].clip(edges[0], edges[-1]), edges)[0]
        logarithmic = prior.family.startswith("log_") and edges[0] > 0
        widths = np.diff(np.log(edges) if logarithmic else edges)
        axes.stairs(counts / len(draws) / widths, edges, fill=True, color=BLUE, alpha=0.75)
        axes.stairs(shares / widths, edges, baseline=None, color=GREY, linestyle="--")
        if logarithmic:
            axes.set_xscale("log")
            plain_ticks(axes.xaxis)
            axes.set_xticks([float(f"{tick:.1g}") for tick in np.geomspace(edges[0], edges[-1], 9)[1::3]])
        else:
            axes.locator_params(axis="x", nbins=3, prune="both")
        axes.set(title=name.removeprefix("market."), yticks=[])
        axes.spines["left"].set_visible(False)
    handles = [
        Patch(color=BLUE, alpha=0.75, label="Posterior"),
        Line2D([], [], color=GREY, linestyle="--", label="Prior"),
    ]
    add_legend(figure, handles)
    return figure


def _bins(prior: Prior) -> tuple[np.ndarray, np.ndarray]:
    """40 bins that are even on the prior's axis, and its share of each."""
    scores = np.linspace(-3.5, 3.5, 2_001)
    values, weights = values_at(prior, scores), np.exp(-(scores**2) / 2)
    edges = (np.geomspace if prior.family.startswith("log_") else np.linspace)(values[0], values[-1], 41)
    return edges, np.diff(np.interp(edges, values, weights.cumsum() / weights.sum()))


def _whole_bins(edges: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With edges between whole numbers, so that no bin is empty only because it holds none."""
    between = np.unique([round(edges[0]) - 0.5, *(edges.round() + 0.5)])
    return between, np.diff(np.interp(between, edges, np.append(0, shares.cumsum())))


@house_style()
def checks_figure(checks: pd.DataFrame) -> Figure:
    """Each fact of the series, on a scale where the middle 95% of the model's runs spans -1 to 1."""
    figure = new_figure(0.7 + 0.23 * len(checks))
    axes = figure.subplots()
    gap = checks["observed"] - checks["median"]
    half_width = (checks["high"] - checks["median"]).where(gap > 0, checks["median"] - checks["low"])
    places = (gap / half_width).fillna(0).clip(-_FARTHEST, _FARTHEST).to_numpy()
    handles: list = [
        axes.axvspan(-1, 1, color=BLUE, alpha=0.15, linewidth=0, label="Middle 95% of the model's runs")
    ]
    for verdict, (colour, marker) in _VERDICTS.items():
        if len(rows := np.flatnonzero(checks["verdict"] == verdict)):
            handles += axes.plot(
                places[rows], rows, marker, color=colour, markersize=4.5, label=f"The series: {verdict}"
            )
    name_rows(axes, (checks["label"] + np.where(checks["fitted"], " *", "")).tolist())
    axes.grid(axis="y", color="#eeeeee")
    axes.set(xlim=(-_FARTHEST - 0.2, _FARTHEST + 0.2), axisbelow=True)
    axes.set_xticks([-_FARTHEST, 0, _FARTHEST], ["Far below", "Median", "Far above"])
    add_legend(figure, handles)
    return figure


@house_style()
def paths_figure(paths: pd.DataFrame, prices: bool) -> Figure:
    figure = new_figure(2.8)
    axes, times = figure.subplots(), paths.index
    for low, high, share, alpha in (("q2.5", "q97.5", 95, 0.15), ("q25", "q75", 50, 0.3)):
        axes.fill_between(
            times,
            paths[low],
            paths[high],
            color=BLUE,
            alpha=alpha,
            linewidth=0,
            label=f"Middle {share}% of runs",
        )
    for number, name in enumerate(paths.filter(like="run")):
        axes.plot(times, paths[name], color=GREY, linewidth=0.5, label="" if number else "Single runs")
    axes.plot(times, paths["observed"], color=INK, label="The series")
    axes.set_ylabel("100 × log(price / first price)" if prices else "Value")
    time_axis(axes, times)
    add_legend(figure)
    return figure


@house_style()
def hidden_figure(hidden: pd.DataFrame) -> Figure:
    """`hidden` has three columns for each quantity: its mean, and the ends of its band."""
    names, shown = list(hidden)[::3], hidden.iloc[:: -(-len(hidden) // _MOST_POINTS)]
    figure = new_figure(0.5 + 1.5 * len(names))
    panels = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    for axes, name in zip(panels, names, strict=True):
        band = shown[f"{name}_low"], shown[f"{name}_high"]
        axes.fill_between(shown.index, *band, color=BLUE, alpha=0.25, linewidth=0, label="90% band")
        axes.plot(shown.index, shown[name], color=BLUE, linewidth=0.7, label="Mean")
        axes.set_ylabel(name.capitalize())
    time_axis(panels[-1], shown.index)
    add_legend(figure)
    return figure
