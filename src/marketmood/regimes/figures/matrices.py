"""Fitted transition probabilities against the true ones."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from marketmood.report.layout import add_legend, narrow, new_figure, new_panels, width
from marketmood.report.style import BLUE, GREY, house_style

# Where a panel for each entry would be narrower than this, in inches, entries are pooled into two.
_LEAST_WIDTH = 1.0
_NAMES = {2: ("buy", "sell"), 3: ("buy", "neutral", "sell")}


@house_style()
def matrix_figure(entries: pd.DataFrame, method: str, quantity: str = "sentiment") -> Figure:
    """`entries` has the columns from_state, to_state, true and fitted."""
    size = int(entries["from_state"].max()) + 1 if len(entries) else 0
    if 0 < size <= min(5, width() / _LEAST_WIDTH):
        names = (quantity == "sentiment" and _NAMES.get(size)) or [f"state {i}" for i in range(size)]
        arrow = " →\n" if width() / size < 1.4 else " → "
        panels = {
            names[i] + arrow + names[j]: own for (i, j), own in entries.groupby(["from_state", "to_state"])
        }
        figure = new_figure(0.75 * width() + 0.4 * size)
        grid = list(figure.subplots(size, size, squeeze=False).flat)
    else:
        stays = entries["from_state"] == entries["to_state"]
        panels = {"Staying in a state": entries[stays], "Moving to another": entries[~stays]}
        figure, grid = new_panels(2, 1.5, 0.42 * width())

    for axes, (title, own) in zip(grid, panels.items(), strict=True):
        axes.set_title(title)
        if own.empty:
            continue
        crowded = len(own) > 500
        dots = {"s": 2, "alpha": 0.2} if crowded else {"s": 4 if narrow() else 11, "alpha": 0.65}
        sns.scatterplot(
            own, x="true", y="fitted", ax=axes, color=BLUE, linewidth=0, rasterized=crowded, **dots
        )
        low, high = own[["true", "fitted"]].min().min(), own[["true", "fitted"]].max().max()
        margin = max(0.04 * (high - low), 1e-4)
        ends = (low - margin, high + margin)
        axes.plot(ends, ends, color=GREY, linestyle="--", label="fitted = true")
        ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(*ends)
        ticks = [tick for tick in ticks if max(ends[0], -1e-9) <= tick <= min(ends[1], 1 + 1e-9)]
        axes.set(xlabel="", ylabel="", xticks=ticks, yticks=ticks, xlim=ends, ylim=ends)
        axes.ticklabel_format(useOffset=False)
    add_legend(figure)
    figure.supxlabel("True transition probability")
    figure.supylabel(f"Transition probability fitted by {method}")
    return figure
