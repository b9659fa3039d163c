"""The holders' network."""

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from marketmood.report.style import BLUE, GREY, INK, WIDTH, house_style

MOST_LABELS = 80
MOST_EDGES = 5_000
LONGEST_LABEL = 32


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

    figure = Figure(figsize=(WIDTH, WIDTH))
    axes = figure.subplots()
    along = np.linspace(0, 1, 20)[:, None]
    first, second = places[ends[:, 0], None], places[ends[:, 1], None]
    curves = (1 - along) ** 2 * first + along * (1 - along) * 0.6 * (first + second) + along**2 * second
    widths = 0.4 + 3 * kept["weight"].to_numpy()
    opacity = np.clip(100 / len(kept), 0.05, 0.5)
    axes.add_collection(LineCollection(list(curves), linewidths=widths, colors=BLUE, alpha=opacity))
    degree = nodes["degree"].to_numpy()
    sizes = (15 + 90 * degree / degree.max()) * min(1, 50 / len(nodes))
    axes.scatter(
        places[:, 0], places[:, 1], s=sizes, c=np.where(degree > 0, INK, GREY), linewidths=0, zorder=3
    )
    labelled = len(nodes) <= MOST_LABELS
    for name, angle, place in (
        zip(nodes["holder"], np.degrees(angles), places, strict=True) if labelled else ()
    ):
        left = place[0] < -1e-9
        axes.text(
            1.06 * place[0],
            1.06 * place[1],
            name if len(name) <= LONGEST_LABEL else name[: LONGEST_LABEL - 1] + "…",
            rotation=angle + 180 * left,
            rotation_mode="anchor",
            ha="right" if left else "left",
            va="center",
            fontsize=7.5,
        )
    reach = 1.1 + labelled * 0.038 * min(nodes["holder"].str.len().max(), LONGEST_LABEL)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    axes.set_axis_off()
    found = summary.iloc[0]
    shown = f" (the heaviest {len(kept):,} drawn)" if len(kept) < found["edges"] else ""
    axes.set_title(
        f"From {source}\n"
        f"N = {found['agents']:,.0f} holders, D = {found['degree']:.3g} neighbours on average\n"
        f"{found['edges']:,.0f} edges of weight {found['threshold']:g} or more{shown}; wider is heavier"
    )
    return figure
