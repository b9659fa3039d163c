"""The held-out record of forecasting models, from the tables of `scoring.forecasts`."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from marketmood.report.layout import add_legend, name_rows, narrow, new_figure, new_panels
from marketmood.report.style import BLUE, GREY, INK, ORANGE, PALETTE, VERMILION, house_style, time_axis
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.scoring.record import RISK_LEVELS, label_of

MAX_POINTS = 2_000  # about one for each pixel


@house_style()
def score_comparison(scores: pd.DataFrame) -> Figure:
    """Each model's gain in log density over the reference, with its 95% interval."""
    figure = new_figure(0.9 + 0.25 * len(scores))
    axes = figure.subplots()
    axes.axvline(0, color=INK, linewidth=0.7)
    for is_baseline, rows in scores.reset_index(drop=True).groupby("is_baseline"):
        colour, marker, label = (GREY, "s", "Baseline") if is_baseline else (BLUE, "o", "Challenger")
        axes.hlines(rows.index, rows["low"], rows["high"], color=colour, linewidth=1.6)
        axes.plot(rows["gain"], rows.index, marker, color=colour, markersize=5, label=label)
    name_rows(axes, [label_of(model) for model in scores["model"]])
    reference = label_of(scores["reference"].iloc[0])
    axes.set_xlabel(f"Held-out log density per step, minus that of {reference} (higher is better)")
    add_legend(figure)
    return figure


@house_style()
def gains_by_symbol(gains: pd.DataFrame, reference: str) -> Figure:
    """Each symbol's `gain` with its interval, lowest first. Symbols are named where there is room."""
    figure, rows = new_figure(2.8), gains.sort_values("gain", ignore_index=True)
    axes = figure.subplots()
    axes.axhline(0, color=INK, linewidth=0.7)
    named = len(rows) <= 40
    axes.vlines(rows.index, rows["low"], rows["high"], color=BLUE, linewidth=1.2 if named else 0.4, alpha=0.6)
    axes.plot(rows.index, rows["gain"], "o", color=BLUE, markersize=4 if named else 1.5)
    if named:
        axes.set_xticks(rows.index, rows["symbol"].str[:14], rotation=90 * (len(rows) > 8), parse_math=False)
    axes.set(xlim=(-0.7, len(rows) - 0.3), xlabel="" if named else "Symbols, in order of gain")
    axes.set_ylabel(f"Log density per step,\nminus that of {label_of(reference)}")
    return figure


@house_style()
def running_gain(running: pd.DataFrame, models: Sequence[str]) -> Figure:
    """When each of `models` gained on the reference, and when it lost."""
    figure = new_figure(2.1 if narrow() else 2.6)
    axes = figure.subplots()
    axes.axhline(0, color=INK, linewidth=0.7)
    places = _place_in_time(axes, pd.Index(running["time"][running["model"] == running["model"].iloc[0]]))
    for model, style in model_styles(models).items():
        rows = running[running["model"] == model]
        axes.plot(places, rows["total_gain"], label=label_of(model), **style)
    axes.set_ylabel(f"Total log density minus\nthat of {label_of(running['reference'].iloc[0])}")
    add_legend(figure)
    return figure


@house_style()
def calibration_plot(calibration: pd.DataFrame) -> Figure:
    """Histograms of where the returns fell in their forecasts. A calibrated model's is flat."""
    by_model = calibration.groupby("model", sort=False)
    figure, panels = new_panels(by_model.ngroups, 1.5, 1 if narrow() else 1.35, sharey=True)
    for axes, (model, bins) in zip(panels, by_model, strict=True):
        axes.stairs(bins["density"], [*bins["pit_from"], 1], fill=True, color=BLUE, alpha=0.55)
        axes.hlines(bins[["band_low", "band_high"]].iloc[0], 0, 1, INK, "dashed", linewidth=0.7)
        axes.set(title=label_of(str(model)), xlim=(0, 1))
        axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    figure.supxlabel("Forecast probability of a return below the one that came")
    figure.supylabel("Density")
    return figure


@house_style()
def value_at_risk_plot(held_out: pd.DataFrame, model: str) -> Figure:
    """One model's latest held-out returns, with the quantiles that it forecast and their breaches."""
    figure = new_figure(2.1 if narrow() else 2.8)
    axes = figure.subplots()
    shown = held_out.tail(MAX_POINTS)
    places, returns = _place_in_time(axes, shown.index), shown["return"].to_numpy()
    axes.vlines(places, 0, returns, color=GREY, linewidth=0.5 if len(shown) > 200 else 1.5, label="Return")
    for (column, level), colour in zip(RISK_LEVELS.items(), (BLUE, ORANGE), strict=True):
        axes.plot(places, shown[column], color=colour, linewidth=0.9, label=f"{level:.0%} value at risk")
    breached = returns < shown["q01"].to_numpy()
    axes.plot(places[breached], returns[breached], "v", color=VERMILION, markersize=4, label="Breach at 1%")
    part = f": the last {len(shown):,} of {len(held_out):,} steps" if len(shown) < len(held_out) else ""
    axes.set(ylabel="Log return (%)", title=label_of(model) + part)
    add_legend(figure, side="lower")
    return figure


def model_styles(models: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A model keeps its colour from figure to figure. Baselines are broken lines."""
    baselines = [model for model, listing in FORECASTERS.items() if listing.baseline]
    usual = dict(zip((model for model in FORECASTERS if model not in baselines), PALETTE[:-1], strict=False))
    taken = {usual[model] for model in models if model in usual}
    free = cycle([colour for colour in PALETTE if colour not in taken])
    colours = {model: usual.get(model) or next(free) for model in sorted(set(models) - set(baselines))}
    dashes = cycle([(INK, "--"), (GREY, "-."), (INK, ":"), (GREY, "--"), (INK, "-.")])
    pairs = {model: next(dashes) if model in baselines else (colours[model], "-") for model in models}
    return {model: {"color": colour, "linestyle": line} for model, (colour, line) in pairs.items()}


def _place_in_time(axes: Axes, index: pd.Index) -> pd.Index:
    """Label the x axis, and give each step's place on it."""
    time_axis(axes, index)
    if not isinstance(index, pd.DatetimeIndex) or index.diff().max() < (index[-1] - index[0]) / 20:
        return index
    # Nights and weekends would take up most of the axis, so the steps are spaced evenly.
    ticks = np.unique(np.linspace(0, len(index) - 1, 3 if narrow() else 6).astype(int))
    axes.set_xticks(ticks, index[ticks].strftime("%Y-%m-%d" if index.is_normalized else "%Y-%m-%d\n%H:%M"))
    return pd.RangeIndex(len(index))
