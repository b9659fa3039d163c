"""One look for every figure, under the user's options, and files that are the same bytes every time."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba_array
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font_names
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, NullFormatter

from marketmood.core.errors import InputError, suggest
from marketmood.report.layout import NARROW, narrow
from marketmood.report.options import FigureOptions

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
SMALL = 7.5  # points, for notes inside a panel

_LOOK: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "figure.titlesize": 9.5,
    "figure.labelsize": "medium",
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "lines.linewidth": 1.1,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "agg.path.chunksize": 10_000,
}
_NARROW_LOOK: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1,
    "legend.labelspacing": 0.3,
    "axes.titlepad": 4,
    "axes.labelpad": 3,
    "axes.linewidth": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "lines.linewidth": 0.9,
    "savefig.dpi": 300,
}
# What a style file cannot change.
_FIXED: dict[Any, Any] = {
    # Users' names appear in titles, and a dollar sign or an underscore must stay one.
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    # The file must keep the figure's width, and be the same every time.
    "savefig.bbox": "standard",
    "ps.papersize": "figure",
    "ps.usedistiller": None,
    "svg.hashsalt": "marketmood",
    "svg.image_inline": True,
    "timezone": "UTC",
    # `layout.new_figure` brings its own layout engine.
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
}
_FALLBACK_FONT = "DejaVu Sans"  # comes with Matplotlib, and has the Greek letters and arrows
_NO_DATES: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_styled = ContextVar("styled", default=False)


@contextmanager
def house_style(options: FigureOptions | None = None) -> Iterator[None]:
    """Decorates every drawing function: `@house_style()`. A user's matplotlibrc has no effect inside.

    Without `options`, those of an enclosing `house_style` hold, or else the defaults.
    """
    if options is None and _styled.get():
        yield
        return
    options = options or FigureOptions()
    users = _read_style(options.style) if options.style else {}
    width = options.width or users.get("figure.figsize", [WIDTH])[0]
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_LOOK | (_NARROW_LOOK if width < NARROW else {}) | users | _FIXED)
        mpl.rcParams["figure.figsize"] = width, width
        if options.font or options.style:
            wanted = [options.font] if options.font else mpl.rcParams["font.family"]
            mpl.rcParams["font.family"] = [*_installed(wanted), _FALLBACK_FONT]
        token = _styled.set(True)
        try:
            yield
        finally:
            _styled.reset(token)


def figure_files(draw: Callable[[], Figure], options: FigureOptions) -> dict[str, bytes]:
    """Call `draw` under `options`, and give the file in each of their formats, and in PNG for pages."""
    with house_style(options):
        figure = draw()
        # EPS comes last, because it makes the figure's colours opaque.
        return {kind: render(figure, kind) for kind in sorted({"png", *options.formats}, reverse=True)}


@house_style()
def render(figure: Figure, kind: str = "png") -> bytes:
    if engine := figure.get_layout_engine():
        # Laid out once, so that every format gets the same layout whichever others are asked for.
        if mpl.rcParams["savefig.dpi"] != "figure":
            figure.set_dpi(mpl.rcParams["savefig.dpi"])
        engine.execute(figure)
        figure.set_layout_engine(None)
    if kind == "eps":
        for artist in figure.findobj():
            _make_opaque(artist)
    buffer = BytesIO()
    figure.savefig(buffer, format=kind, metadata=_NO_DATES.get(kind))
    if kind == "eps":
        return re.sub(rb"%%CreationDate:.*\n", b"", buffer.getvalue(), count=1)
    return buffer.getvalue()


def plain_ticks(axis: Axis) -> None:
    """Ordinary numbers on a log axis, whose default labels need the maths parser."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def time_axis(axes: Axes, index: pd.Index) -> None:
    axes.margins(x=0.01)
    if isinstance(index, pd.DatetimeIndex):
        locator = AutoDateLocator(minticks=3, maxticks=6 if narrow() else 8)
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
        axes.set_xlabel("Date (UTC)" if index.tz else "Date")
    else:
        axes.set_xlabel("Step")


def _read_style(path: Path) -> dict[Any, Any]:
    # Matplotlib only logs an unknown key or a line without a colon.
    log, complaints = logging.getLogger("matplotlib"), BufferingHandler(capacity=1_000_000)
    log.addHandler(complaints)
    try:
        style = dict(mpl.rc_params_from_file(path, use_default_template=False))
    except (OSError, ValueError) as problem:
        raise InputError(f"figures.style: {path} is not a Matplotlib style file: {problem}") from None
    finally:
        log.removeHandler(complaints)
    for record in complaints.buffer:
        complaint = record.getMessage().strip().splitlines()[0]
        if record.levelno >= logging.WARNING and not complaint.startswith("Duplicate key"):
            raise InputError(f"figures.style: {complaint}")
    return {key: value for key, value in style.items() if key not in ("backend", "interactive")}


def _installed(families: list[str]) -> list[str]:
    found = []
    for family in families:
        try:
            findfont(FontProperties(family=[family]), fallback_to_default=False)
        except ValueError:
            continue
        found.append(family)
    if not found:
        # A generic family such as serif stands for a list of fonts.
        settings: Any = mpl.rcParams
        listed = settings.get(f"font.{families[0]}")
        name = listed[0] if isinstance(listed, list) and listed else families[0]
        known = ["serif", "sans-serif", "monospace", *sorted(get_font_names())]
        raise InputError(f"figures: the font '{name}' is not installed here; {suggest(name, known):.400}")
    return found


def _make_opaque(artist: Artist) -> None:
    """EPS has no transparency, so a translucent colour becomes the one that it shows over white."""
    if isinstance(artist, Line2D):
        parts, alpha = ["color", "markerfacecolor", "markeredgecolor"], artist.get_alpha()
    elif isinstance(artist, Patch | Collection):
        parts, alpha = ["facecolor", "edgecolor"], None  # their colours already include it
        artist.set_rasterized(False)
    else:
        return
    colours = {part: to_rgba_array(getattr(artist, f"get_{part}")(), alpha) for part in parts}
    if not any((rgba[:, 3] % 1).any() for rgba in colours.values()):
        return
    artist.set_alpha(None)
    for part, rgba in colours.items():
        opaque = 1 - rgba[:, 3:] * (1 - rgba)
        opaque[:, 3] = rgba[:, 3] > 0
        artist.set(**{part: tuple(opaque[0]) if len(opaque) == 1 else opaque if len(opaque) else "none"})
