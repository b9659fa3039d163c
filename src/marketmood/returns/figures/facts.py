"""Simulated markets' stylised facts beside a real series': the figure and the report's table."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from marketmood.core.archive import read_member
from marketmood.report.layout import add_legend, narrow, new_panels
from marketmood.report.page import Table
from marketmood.report.style import GREY, INK, PALETTE, house_style, plain_ticks
from marketmood.returns.nine_moments import SIZE_LAGS

_MOST_MARKETS = 5
_PANELS = {
    "tail": ("Heavy tails", "Size of a return, in standard deviations", "Share of larger returns"),
    "acf": ("Predictability", "Lag", "Autocorrelation of returns"),
    "size_acf": ("Volatility clustering", "Lag", "Autocorrelation of size"),
    "leverage": ("Leverage", "Lag", "Correlation with later size"),
}
_NAMES = {
    "sd": "Standard deviation (%)",
    "skew": "Skew",
    "excess_kurtosis": "Excess kurtosis",
    "acf_1": "Autocorrelation, lag 1",
    "leverage": "Leverage: a return against the next one's size",
    "volume_size": "Volume against the size of the return",
    "fw_acf_1": "* Autocorrelation, lags 1 and 2",
    "fw_inverse_hill": "* 1 / Hill's tail index",
    "fw_mean_size": "* Mean size (%)",
    **{f"fw_size_acf_{lag}": f"* Autocorrelation of size, lag {lag}" for lag in SIZE_LAGS},
}


def draw(facts: Path) -> Figure:
    return facts_figure(read_member(facts, "curves.parquet"))


@house_style()
def facts_figure(curves: pd.DataFrame) -> Figure:
    """A line for each `label`, of which the first is the real series'."""
    real, *markets = _shown(curves)
    figure, panels = new_panels(len(_PANELS), 3, 1.5 if narrow() else 2.1)
    for axes, (curve, (title, x, y)) in zip(panels, _PANELS.items(), strict=True):
        for label, colour in [(real, INK), *zip(markets, PALETTE, strict=False)]:
            own = curves[(curves["label"] == label) & (curves["curve"] == curve)]
            value = own["value"].where(own["value"] > 0) if curve == "tail" else own["value"]
            if label == real:
                axes.plot(own["at"], value, "o", color=colour, markersize=2.2, label=label, zorder=3)
                continue
            axes.plot(own["at"], value, color=colour, label=label)
            if len(markets) == 1:
                axes.fill_between(own["at"], own["low"], own["high"], color=colour, alpha=0.2, linewidth=0)
        axes.set(title=title, xlabel=x, ylabel=y)
        if curve == "tail":
            axes.set(xscale="log", yscale="log", ylim=(1e-4, 1), xticks=[0.5, 1, 2, 4, 8, 16])
            plain_ticks(axes.xaxis)
            plain_ticks(axes.yaxis)
        else:
            axes.axhline(0, color=GREY, linewidth=0.6)
            axes.locator_params(axis="x", integer=True, steps=[1, 2, 5, 10])
    add_legend(figure)
    return figure


def market_table(facts: Path) -> Table:
    rows = read_member(facts, "labelled.parquet")
    table = pd.DataFrame({"Fact": _NAMES})
    for label in _shown(rows):
        table[label] = {
            row.fact: f"{row.value:z.3f}"
            + ("" if pd.isna(row.low) else f" ({row.low:z.3f} to {row.high:z.3f})")
            for row in rows[rows["label"] == label].dropna(subset="value").itertuples()
        }
    return Table(
        table,
        "A simulated figure is the median over the runs, with their middle 90%. A star marks the nine "
        "moments of Franke and Westerhoff. tables/stylised_facts.csv has more facts, and every grid point.",
    )


def _shown(rows: pd.DataFrame) -> list[str]:
    """The real series, and markets spread evenly over a grid."""
    real, *markets = rows["label"].unique()
    places = np.linspace(0, len(markets) - 1, min(len(markets), _MOST_MARKETS))
    return [real, *(markets[round(place)] for place in places)]
