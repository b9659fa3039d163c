"""One look for every figure, and files that carry no timestamp."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, NullFormatter

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, YELLOW = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#F0E442",
)
INK, GREY = "#222222", "#888888"
WIDTH = 7.0  # inches: a journal's full text width

_RC: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "lines.linewidth": 1.1,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "agg.path.chunksize": 10_000,
    # Users' names appear in titles, and a dollar sign must stay one.
    "text.parse_math": False,
}
_NO_DATES: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "png": {}}


@contextmanager
def house_style() -> Iterator[None]:
    """Decorates every drawing function: `@house_style()`. A user's matplotlibrc has no effect inside."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_RC)
        yield


@house_style()
def render(figure: Figure, kind: str = "png") -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format=kind, metadata=_NO_DATES[kind])
    return buffer.getvalue()


def plain_ticks(axis: Axis) -> None:
    """Ordinary numbers on a log axis, whose default labels need the maths parser."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def time_axis(axes: Axes, index: pd.Index) -> None:
    axes.margins(x=0.01)
    if isinstance(index, pd.DatetimeIndex):
        locator = AutoDateLocator(minticks=3, maxticks=8)
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
        axes.set_xlabel("Date (UTC)" if index.tz else "Date")
    else:
        axes.set_xlabel("Step")
