"""Prices shaded by regime, and the regimes' probabilities, from the tables of `regimes.history`."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator

from marketmood.core.arrays import Floats, Ints
from marketmood.regimes.history.names import ALL_NAMES, NO_REGIMES, column_of
from marketmood.report.layout import add_legend, narrow, new_figure
from marketmood.report.style import INK, house_style, plain_ticks, time_axis

_COLUMNS = 1_500  # longer series are drawn in this many slices, about one per pixel
# ColorBrewer's RdYlBu and PRGn, which colour-blind readers can put in order.
_COLOURS = {
    "very calm": "#6f9bd1",
    "calm": "#abd9e9",
    "normal": "#ffeeaa",
    "volatile": "#fdae61",
    "turbulent": "#e25a4f",
    "bullish": "#6fbf79",
    "mildly bullish": "#c7e9c0",
    "neutral": "#f3efe0",
    "mildly bearish": "#e0cbe5",
    "bearish": "#ab85bd",
    NO_REGIMES: "#e2e2e2",
}


@house_style()
def regime_plot(table: pd.DataFrame, title: str, marks: Collection[Any] = ()) -> Figure:
    """`table` is a history or a hindsight table: when, price, regime, and a probability per regime.

    The times in `marks` get a triangle at the top.
    """
    figure = new_figure(3 if narrow() else 3.9)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1.1])
    times, firsts = _times(table), np.arange(0, len(table), -(-len(table) // _COLUMNS))
    edges, sizes = np.append(times[firsts], times[-1]), np.diff(firsts, append=len(table))
    held = {name: (table["regime"] == name).to_numpy(dtype=float) for name in table["regime"].cat.categories}
    chances = {
        name: table[column_of(name)].fillna(0) if column_of(name) in table else held[name] for name in held
    }
    names = [name for name in ALL_NAMES if name in held and chances[name].any()]

    _draw_prices(top, times, table["price"].to_numpy(), firsts)
    if names:
        colours = [_COLOURS[name] for name in names]
        _shade(top, edges, np.array([np.add.reduceat(held[name], firsts) for name in names]), colours)
        means = [np.add.reduceat(np.asarray(chances[name]), firsts) / sizes for name in names]
        bottom.stackplot(
            edges, [np.append(each, each[-1]) for each in means], colors=colours, step="post", lw=0
        )
        patches = [Patch(color=colour, label=name) for name, colour in zip(names, colours, strict=True)]
        add_legend(figure, patches, "lower")
    if len(marked := times[table.iloc[:, 0].isin(marks)]):
        place = top.get_xaxis_transform()
        top.plot(marked, np.full(len(marked), 0.98), "v", color=INK, markersize=3.5, transform=place)
    top.set_title(title, loc="left")
    time_axis(bottom, pd.Index(table.iloc[:, 0]))
    bottom.set(ylabel="Probability", ylim=(0, 1), xlim=(times[0], times[-1]))
    return figure


def _times(table: pd.DataFrame) -> Floats:
    if "date" not in table:
        steps = table["step"].to_numpy()
        return steps.astype(float) if steps.dtype.kind in "iuf" else np.arange(float(len(steps)))
    return date2num(table["date"].to_numpy("datetime64[us]"))  # in UTC, if they have a zone


def _draw_prices(axes: Axes, times: Floats, prices: Floats, firsts: Ints) -> None:
    low, high = np.fmin.reduceat(prices, firsts), np.fmax.reduceat(prices, firsts)
    axes.plot(times[firsts].repeat(2), np.column_stack([low, high]).ravel(), color=INK, linewidth=0.7)
    axes.set_ylabel("Price")
    if (span := np.nanmax(high) / np.nanmin(low)) > 8:
        axes.set(yscale="log", ylabel="Price (log scale)")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 1000 else (1,)))
        plain_ticks(axes.yaxis)
    else:
        axes.ticklabel_format(axis="y", useOffset=False)


def _shade(axes: Axes, edges: Floats, counts: Floats, colours: Sequence[str]) -> None:
    """Each slice takes the colour of the regime that held most of it."""
    commonest = np.ma.masked_where(counts.sum(axis=0) == 0, counts.argmax(axis=0))
    limits, palette = axes.get_ylim(), ListedColormap(colours)
    axes.pcolormesh(
        edges, limits, commonest[None], cmap=palette, vmin=-0.5, vmax=len(colours) - 0.5, zorder=0
    )
    axes.set_ylim(limits)
