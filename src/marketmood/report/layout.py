"""Fitting a figure to its width: panels stack, legends and labels wrap, and crowded ticks thin out."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

NARROW = 5.0  # inches; a figure below this is taken to fill one column of two
_EDGE = 0.05  # inches kept clear at the figure's sides


def width() -> float:
    """The width in inches that figures are being drawn at."""
    return float(mpl.rcParams["figure.figsize"][0])


def narrow() -> bool:
    return width() < NARROW


def new_figure(height: float) -> Figure:
    """`height` is in inches at 9 pt type. It leaves out the legend, for which `add_legend` makes room."""
    scale = max(1, mpl.rcParams["font.size"] / 9)
    return Figure(figsize=(width(), height * scale), layout=_FittingLayout())


def notice_figure(text: str) -> Figure:
    """Stands in for a figure that has nothing to show."""
    figure = new_figure(1.0)
    figure.suptitle(text)
    return figure


def new_panels(count: int, least_width: float, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    """Panels side by side, in as many rows of `height` as it takes to give each `least_width`."""
    rows = math.ceil(count / max(1, int(width() / least_width)))
    figure = new_figure(0.4 + rows * height)
    panels = list(figure.subplots(rows, math.ceil(count / rows), squeeze=False, **shared).flat)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def label_panels(panels: Sequence[Axes], x: str, y: str) -> None:
    """Label the x axis of the lowest panel in each column, and the y axis of the first in each row."""
    across = panels[0].get_gridspec().ncols  # type: ignore[union-attr]
    for number, axes in enumerate(panels):
        axes.set_xlabel(x if number + across >= len(panels) else "")
        axes.set_ylabel(y if number % across == 0 else "")


def add_legend(
    figure: Figure, handles: Sequence[Artist] | None = None, side: Literal["upper", "lower"] = "upper"
) -> None:
    """A legend outside the panels, in as few rows as fit. By default it lists the first panel's artists."""
    handles = figure.axes[0].get_legend_handles_labels()[0] if handles is None else handles
    if not handles:
        return
    rc, room = mpl.rcParams, figure.get_figwidth() - 2 * _EDGE
    font = FontProperties(size=rc["legend.fontsize"])
    em = font.get_size_in_points() / 72
    key = em * (rc["legend.handlelength"] + rc["legend.handletextpad"])
    gap, border = em * rc["legend.columnspacing"], 2 * em * rc["legend.borderpad"]
    labels = [wrap(str(handle.get_label()), room - key - border, font) for handle in handles]
    widths = [key + text_width(label, font) for label in labels]
    for rows in range(1, len(labels) + 1):
        columns = math.ceil(len(labels) / rows)
        # Matplotlib fills columns from the left, and the first ones get any extra entry.
        size, extra = divmod(len(labels), columns)
        starts = [column * size + min(column, extra) for column in range(columns + 1)]
        if sum(max(widths[a:b]) + gap for a, b in pairwise(starts)) - gap + border <= room:
            break
    figure.legend(handles, labels, loc=f"outside {side} center", ncols=columns)  # type: ignore[call-overload]
    lines = rows + sum(label.count("\n") for label in labels)
    figure.set_figheight(figure.get_figheight() + em * (0.5 + 1.5 * lines))


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Name the rows at y = 0, 1, ... from the top, in at most two lines and a third of the width."""
    font = FontProperties(size=mpl.rcParams["ytick.labelsize"])
    labels = []
    for name in names:
        lines = wrap(name, 0.36 * width(), font).split("\n")
        labels.append("\n".join(lines if len(lines) <= 2 else [lines[0], "…" + name[1 - len(lines[1]) :]]))
    small: dict[str, Any] = {"fontsize": 7} if any("\n" in label for label in labels) else {}
    axes.set_yticks(range(len(names)), labels, **small)
    axes.set_ylim(len(names) - 0.5, -0.5)


def shorten(name: str, most: int) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"


def text_width(text: str, font: FontProperties) -> float:
    """In inches, of the longest line. Hinting can widen drawn text by a few percent."""
    measure = text_to_path.get_text_width_height_descent
    return 1.03 * max(measure(line, font, ismath=False)[0] for line in text.split("\n")) / 72


def wrap(text: str, room: float, font: FontProperties) -> str:
    """Break lines to fit `room` inches: at a space, else after a separator, else anywhere."""
    lines = []
    for line in text.split("\n"):
        while len(line) > 1 and (wide := text_width(line, font)) > room:
            fits = max(1, int(len(line) * room / wide))
            while fits > 1 and text_width(line[:fits], font) > room:
                fits -= 1
            separator = max(line.rfind(mark, 0, fits) for mark in "_./-") + 1
            end = line.rfind(" ", 0, fits + 1) + 1 or separator or fits
            lines.append(line[:end].rstrip())
            line = line[end:]
        lines.append(line)
    return "\n".join(lines)


class _FittingLayout(ConstrainedLayoutEngine):
    """Constrained layout makes room for text but never shortens it. This does, once the room is known."""

    def execute(self, fig: Figure) -> Any:
        for _ in range(3):
            result = super().execute(fig)
            wrapped = [_wrap_text(text, room) for text, room in _labels(fig)]
            if not any(wrapped):
                break
        for axes in fig.axes:
            if axes.axison:
                _thin_ticks(axes.xaxis, 0)
                _thin_ticks(axes.yaxis, 1)
        return result


def _labels(figure: Figure) -> list[tuple[Text, float]]:
    """Each title and axis label, with the inches that it may take up along its own direction."""
    whole, tall = figure.get_size_inches()
    found = [(text, (tall if text.get_rotation() else whole) - 2 * _EDGE) for text in figure.texts]
    for axes in figure.axes:
        box = axes.get_position()
        left, right, spec = box.x0 * whole, box.x1 * whole, axes.get_subplotspec()
        alone = spec is not None and spec.is_first_col() and spec.is_last_col()
        margin = max(0, min(left, whole - right) - _EDGE)
        across = right - left + (2 * margin if alone else min(2 * margin, 0.1))
        titles = [child for child in axes.get_children() if isinstance(child, Text)]
        found += [(text, across) for text in titles if text not in axes.texts and text is not axes.title]
        found += [(axes.title, across), (axes.xaxis.label, across)]
        found.append((axes.yaxis.label, box.height * tall + 0.1))
    return [(text, room) for text, room in found if text.get_text()]


def _wrap_text(text: Text, room: float) -> bool:
    """Whether the text had to be wrapped."""
    before = text.get_text()
    if text.get_horizontalalignment() == "left" and text.axes:
        room = min(room, (1 - text.axes.get_position().x0) * text.figure.get_figwidth() - _EDGE)  # type: ignore[union-attr]
    if text_width(before, text.get_fontproperties()) <= room:
        return False
    text.set_text(wrap(before, room, text.get_fontproperties()))
    return True


def _thin_ticks(axis: Axis, along: int) -> None:
    """Where tick labels would touch, label only every n-th tick."""
    low, high = sorted(axis.get_view_interval())
    labels = [
        label
        for label in axis.get_majorticklabels()
        if label.get_text() and low <= label.get_position()[along] <= high
    ]
    spans = [label.get_window_extent().get_points()[:, along] for label in labels]
    gap = 0 if along else 0.04 * axis.figure.dpi
    step = 1
    while any(a[1] + gap > b[0] and b[1] + gap > a[0] for a, b in pairwise(spans[::step])):
        step += 1
    for number, label in enumerate(labels):
        if number % step:
            label.set_visible(False)
