"""Every figure, measured as it is drawn: no text is small, cut off or on top of other text."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from marketmood.report.layout import new_figure
from marketmood.report.options import FigureOptions
from marketmood.report.style import house_style
from tests.report.gallery import GALLERY


class Recorder(RendererAgg):
    """Notes the size and the outline of each line of text that is really drawn."""

    def draw_text(self, gc, x, y, s, prop, angle, ismath=False, mtext=None):
        wide, high, descent = self.get_text_width_height_descent(s, prop, ismath)
        place = Affine2D().scale(wide, high).translate(0, -descent).rotate_deg(angle)
        outline = Path.unit_rectangle().transformed(place.translate(x, self.height - y))
        self.lines.append((s, prop.get_size_in_points(), outline))


def faults(figure):
    FigureCanvasAgg(figure)
    recorder = Recorder(*figure.bbox.size, figure.dpi)
    recorder.lines = []
    figure.draw(recorder)
    lines = [line for line in recorder.lines if line[0].strip()]
    assert lines
    found = [f"small: {text}" for text, size, _ in lines if size < 7]
    for text, _, outline in lines:
        if (outline.vertices < -1).any() or (outline.vertices > figure.bbox.size + 1).any():
            found.append(f"cut off: {text}")
    for (text, _, outline), (other, _, others) in combinations(lines, 2):
        if outline.intersects_path(others) and outline.get_extents().overlaps(others.get_extents()):
            found.append(f"{text} overlaps {other}")
    for axes in figure.axes:
        inches = axes.get_window_extent().size / figure.dpi
        if axes.get_label() != "<colorbar>" and np.any(inches < (0.5, 0.4)):
            found.append(f"a panel of {inches.round(2)} inches")
    return found


@pytest.mark.parametrize("options", [{}, {"width": 3.3, "font": "serif"}], ids=["default", "one column"])
@pytest.mark.parametrize("name", GALLERY)
def test_a_figure_is_legible(name, options):
    with house_style(FigureOptions(**options)):
        figure = GALLERY[name]()
        assert figure.get_figwidth() == options.get("width", 7)
        assert faults(figure) == []


def test_the_check_finds_each_fault():
    with house_style():
        figure = new_figure(2)
        figure.set_layout_engine(None)
        axes = figure.add_axes((0.1, 0.2, 0.05, 0.5), xticks=[], yticks=[])
        for x, text, size in (1, "tiny", 6), (4, "one", 9), (4.2, "two", 9), (17.5, "edge of it", 9):
            axes.text(x, 0.5, text, size=size)
        assert faults(figure) == [
            "small: tiny",
            "cut off: edge of it",
            "one overlaps two",
            "a panel of [0.35 1.  ] inches",
        ]
