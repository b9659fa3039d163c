"""A simulated run: prices over the true states, and the paths that methods decode."""

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from marketmood.core.arrays import Floats, Ints
from marketmood.report.layout import add_legend, name_rows, narrow, new_figure
from marketmood.report.style import INK, VERMILION, house_style

_BULL_TO_BEAR = LinearSegmentedColormap.from_list("mood", ["#7DB9E0", "#F1F1F1", "#F2BE6E"])
_LOW_TO_HIGH = LinearSegmentedColormap.from_list("level", ["#F1F1F1", "#E69F00"])
_SYMBOLS = {"sentiment": "ψ", "volatility": "σ"}
_PALENESS = 0.7  # behind the prices, which must stand out
# More points than this cannot be told apart in print, and only make the file large.
_MOST_POINTS = 10_000


@house_style()
def run_figure(
    prices: Floats,
    states: Ints,
    levels: Floats,
    equilibrium: Floats | None = None,
    test_from: int | None = None,
    paths: dict[str, Ints] | None = None,
    quantity: str = "sentiment",
) -> Figure:
    paths = paths or {}
    heights = [
        1.4 if narrow() else 2.3,
        *([(0.28 if narrow() else 0.25) * (len(paths) + 1)] if paths else []),
    ]
    figure = new_figure(0.45 + sum(heights))
    rows = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)
    top = rows[0, 0]
    scale = _BULL_TO_BEAR if quantity == "sentiment" else _LOW_TO_HIGH
    colours = scale(np.linspace(0, 1, len(levels)) if len(levels) > 1 else [0.5])
    steps = np.arange(0, len(prices), -(-len(prices) // _MOST_POINTS))

    thickness = 0.45 if narrow() else 0.7
    sns.lineplot(x=steps, y=prices[steps], ax=top, estimator=None, color=INK, lw=thickness, label="Price")
    if equilibrium is not None:
        top.plot(steps, equilibrium[steps], color=VERMILION, linestyle="--", label="Equilibrium")
    if test_from is not None and test_from < len(prices):
        for axes in rows[:, 0]:
            axes.axvline(test_from, color=INK, linestyle=":", label="Start of test part")
    pale = 1 - _PALENESS * (1 - colours)
    _shade(top, states[steps], pale, len(prices), top.get_ylim())
    top.set(ylabel="Price", xlim=(0, len(prices)))

    if paths:
        below = rows[1, 0]
        named = {"truth": states, **paths}
        for row, path in enumerate(named.values()):
            _shade(below, path[steps], colours, len(prices), (row - 0.42, row + 0.42))
        name_rows(below, list(named))
        below.tick_params(axis="y", length=0)
        below.spines["left"].set_visible(False)
    rows[-1, 0].set_xlabel("Step")

    lines = top.get_legend_handles_labels()[0]
    top.get_legend().remove()
    labels = [f"{_SYMBOLS.get(quantity, quantity)} = {level:.2g}".replace("-", "−") for level in levels]
    if len(set(labels)) < len(labels):
        labels = [f"State {state}: {label}" for state, label in enumerate(labels)]
    shades = [
        Patch(facecolor=colour, edgecolor="#BBBBBB", linewidth=0.5, label=label)
        for colour, label in zip(colours, labels, strict=True)
    ]
    add_legend(figure, [*lines, *shades])
    return figure


def _shade(axes: Axes, path: Ints, colours: Floats, steps: int, heights: tuple[float, float]) -> None:
    axes.imshow(
        colours[path][None], extent=(0, steps, *heights), aspect="auto", interpolation="nearest", zorder=0
    )
