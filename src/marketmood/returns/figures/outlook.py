"""Forecasts past the last price, from the tables of `scoring.forecasts_outlook`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from marketmood.report.layout import add_legend, label_panels, narrow, new_figure, new_panels
from marketmood.report.style import BLUE, INK, house_style
from marketmood.returns.figures.record import model_styles
from marketmood.returns.scoring.record import label_of

_BANDS = {(0.01, 0.99): "#D3E6F1", (0.05, 0.95): "#A1CBE3", (0.25, 0.75): "#61A8CF"}


@house_style()
def outlook_densities(densities: pd.DataFrame, models: Sequence[str]) -> Figure:
    """One panel per horizon."""
    by_horizon = densities.groupby("horizon")
    figure, panels = new_panels(by_horizon.ngroups, 2.2, 1.4 if narrow() else 2.1)
    for axes, (horizon, curves) in zip(panels, by_horizon, strict=True):
        for model, style in model_styles(models).items():
            curve = curves[curves["model"] == model]
            axes.plot(curve["return"], curve["density"], label=label_of(model), **style)
        axes.set(title=steps_ahead(horizon), ylim=(0, None))
    label_panels(panels, "Log return (%)", "Density")
    add_legend(figure)
    return figure


@house_style()
def outlook_fan(prices: pd.Series, quantiles: pd.DataFrame, model: str) -> Figure:
    """The latest prices, and the range that one model gives for those to come."""
    fan = quantiles[quantiles["model"] == model].pivot(index="horizon", columns="level", values="price")
    recent = prices.to_numpy()[-max(3 * fan.index.max(), 30) :]
    fan.loc[0] = recent[-1]
    fan = fan.sort_index()
    figure = new_figure(2.1 if narrow() else 2.7)
    axes = figure.subplots()
    axes.plot(np.arange(1 - len(recent), 1), recent, color=INK, label="Price")
    axes.plot(fan.index, fan[0.5], color=BLUE, label="Median")
    for (low, high), colour in _BANDS.items():
        axes.fill_between(fan.index, fan[low], fan[high], color=colour, lw=0, label=f"{high - low:.0%} range")
    axes.set(title=label_of(model), xlabel="Steps from the last price", ylabel="Price")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.margins(x=0.01)
    add_legend(figure, side="lower")
    return figure


def steps_ahead(horizon: object) -> str:
    return f"{horizon} {'step' if horizon == 1 else 'steps'} ahead"
