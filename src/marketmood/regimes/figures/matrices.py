"""Fitted transition probabilities against the true ones."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from marketmood.report.style import BLUE, GREY, WIDTH, house_style

# Past this many states a panel for each entry is unreadable, and entries are pooled into two.
_MOST_PANELS_ACROSS = 5
_NAMES = {2: ("buy", "sell"), 3: ("buy", "neutral", "sell")}


@house_style()
def matrix_figure(entries: pd.DataFrame, method: str) -> Figure:
    """`entries` has the columns from_state, to_state, true and fitted."""
    size = int(entries["from_state"].max()) + 1 if len(entries) else 0
    if 0 < size <= _MOST_PANELS_ACROSS:
        names = _NAMES.get(size, [f"state {i}" for i in range(size)])
        panels = {
            f"{names[i]} → {names[j]}": own for (i, j), own in entries.groupby(["from_state", "to_state"])
        }
        figure = Figure(figsize=(WIDTH, WIDTH * 0.92))
        grid = figure.subplots(size, size).ravel()
    else:
        stays = entries["from_state"] == entries["to_state"]
        panels = {"Staying in a state": entries[stays], "Moving to another": entries[~stays]}
        figure = Figure(figsize=(WIDTH, WIDTH * 0.5))
        grid = figure.subplots(1, 2)

    for axes, (title, own) in zip(grid, panels.items(), strict=True):
        axes.set_title(title)
        if own.empty:
            continue
        crowded = len(own) > 500
        dots = {"s": 2, "alpha": 0.2} if crowded else {"s": 11, "alpha": 0.65}
        sns.scatterplot(
            own, x="true", y="fitted", ax=axes, color=BLUE, linewidth=0, rasterized=crowded, **dots
        )
        low, high = own[["true", "fitted"]].min().min(), own[["true", "fitted"]].max().max()
        margin = max(0.04 * (high - low), 1e-4)
        ends = (low - margin, high + margin)
        axes.plot(ends, ends, color=GREY, linestyle="--", label="fitted = true")
        ticks = MaxNLocator(4 if size <= 3 else 3, steps=[1, 2, 5, 10]).tick_values(*ends)
        ticks = [tick for tick in ticks if max(ends[0], -1e-9) <= tick <= min(ends[1], 1 + 1e-9)]
        axes.set(xlabel="", ylabel="", xticks=ticks, yticks=ticks, xlim=ends, ylim=ends)
        axes.ticklabel_format(useOffset=False)
    if handles := grid[0].get_legend_handles_labels()[0]:
        figure.legend(handles=handles, loc="outside upper right")
    figure.supxlabel("True transition probability", fontsize="medium")
    figure.supylabel(f"Transition probability fitted by {method}", fontsize="medium")
    return figure
