"""The holders' network."""

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from marketmood.report.layout import narrow, new_figure, shorten, text_width, width
from marketmood.report.style import BLUE, GREY, INK, SMALL, house_style

MOST_EDGES = 5_000
LONGEST_LABEL = 32
SHORTEST_LABEL = 12
_CLEARANCE = 0.09  # inches between a dot's centre and its name, and around the drawing


@house_style()
def network_figure(nodes: pd.DataFrame, edges: pd.DataFrame, summary: pd.DataFrame, source: str) -> Figure:
    """Holders on a circle, where no label can hide another, with close-knit groups side by side."""
    kept = edges[edges["kept"]].nlargest(MOST_EDGES, "weight").iloc[::-1]
    number = pd.Series(np.arange(len(nodes)), nodes["holder"])
    ends = np.column_stack([number[kept["holder"]], number[kept["other"]]])
    graph = nx.empty_graph(len(nodes))
    graph.add_weighted_edges_from(zip(*ends.T.tolist(), kept["weight"], strict=True))
    groups = sorted(map(sorted, nx.community.louvain_communities(graph, seed=0)), key=len, reverse=True)
    angles = np.pi / 2 - 2 * np.pi * np.argsort(np.concatenate(groups)) / len(nodes)
    places = np.column_stack([np.cos(angles), np.sin(angles)])

    font = FontProperties(size=7 if narrow() else SMALL)
    names, radius = _labels(list(nodes["holder"]), font)
    figure = new_figure(width() + 0.6)
    axes = figure.subplots()
    along = np.linspace(0, 1, 20)[:, None]
    first, second = places[ends[:, 0], None], places[ends[:, 1], None]
    curves = (1 - along) ** 2 * first + along * (1 - along) * 0.6 * (first + second) + along**2 * second
    widths = (0.4 + 3 * kept["weight"].to_numpy()) * min(1, radius / 1.5)
    opacity = np.clip(100 / len(kept), 0.05, 0.5)
    axes.add_collection(LineCollection(list(curves), linewidths=widths, colors=BLUE, alpha=opacity))
    degree = nodes["degree"].to_numpy()
    sizes = (15 + 90 * degree / degree.max()) * min(1, 25 * radius / len(nodes), radius**2 / 2)
    axes.scatter(
        places[:, 0], places[:, 1], s=sizes, c=np.where(degree > 0, INK, GREY), linewidths=0, zorder=3
    )
    for name, angle, place in zip(names, np.degrees(angles), places, strict=False):
        x, y = (1 + _CLEARANCE / radius) * place
        left = x < -1e-9
        axes.text(
            x,
            y,
            name,
            rotation=angle + 180 * left,
            rotation_mode="anchor",
            ha="right" if left else "left",
            va="center",
            fontproperties=font,
        )
    edge = (width() / 2 - _CLEARANCE) / radius
    axes.set(xlim=(-edge, edge), ylim=(-edge, edge), aspect="equal")
    axes.set_axis_off()
    found = summary.iloc[0]
    shown = f" (the heaviest {len(kept):,} drawn)" if len(kept) < found["edges"] else ""
    figure.suptitle(
        f"From {source}\n"
        f"N = {found['agents']:,.0f} holders, D = {found['degree']:.3g} neighbours on average\n"
        f"{found['edges']:,.0f} edges of weight {found['threshold']:g} or more{shown}; wider is heavier"
    )
    return figure


def _labels(holders: list[str], font: FontProperties) -> tuple[list[str], float]:
    """The names, cut until the circle inside them has room for all, and its radius in inches.

    There are no names if even short ones leave no room.
    """
    room = width() / 2 - 2 * _CLEARANCE
    least_radius = max(0.35 * room, len(holders) * 1.15 * font.get_size_in_points() / 72 / (2 * np.pi))
    for length in range(LONGEST_LABEL, SHORTEST_LABEL - 1, -2) if least_radius < room else ():
        names = [shorten(name, length) for name in holders]
        radius = room - max(text_width(name, font) for name in names)
        if radius >= least_radius:
            return names, radius
    return [], room
