"""Draw the figures of price experiments."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from marketmood.core.archive import Archive, read_member
from marketmood.core.arrays import percent_returns
from marketmood.market.holders.figures import network_figure
from marketmood.prices.stored import screened
from marketmood.returns.figures.herding import buyers_figure, density_figure, split_figure
from marketmood.returns.scoring.record import label_of, variant_label


def split(prices: Path, scores: Path, title: str) -> Figure:
    steps = read_member(scores, "summary.json")["steps"]
    return split_figure(_returns(prices), steps, title)


def densities(scores: Path, use: str, title: str) -> Figure:
    models = read_member(scores, "summary.json")["models"]
    # In one order for all three figures, so that a variant keeps its colour.
    names = sorted(
        (name for name in models if models[name].get("use") == use),
        key=lambda name: (models[name].get("constraint") == "reflect", -models[name]["walk_variance"]),
    )
    labels = {name: _variant(models[name]) for name in names}
    if len(set(labels.values())) < len(labels):
        labels = {name: name for name in labels}
    curves = read_member(scores, "step_densities.parquet")
    title = f"{label_of(use)} on {title}"
    return density_figure(curves[curves["model"].isin(labels)], labels, title)


def buyers(prices: Path, scores: Path, title: str, models: list[str]) -> Figure:
    with Archive(scores) as stored:
        summary = stored["summary.json"]
        shares = {
            variant_label(model, summary["models"][model]["use"]): stored[member]["buyers"].to_numpy()
            for model in models
            if (member := f"buyers/{model}.parquet") in stored
        }
    return buyers_figure(_returns(prices), shares, summary["steps"], title)


def holders(network: Path, source: str) -> Figure:
    nodes, edges, summary = (
        read_member(network, f"{name}.parquet") for name in ("network_nodes", "network_edges", "network")
    )
    return network_figure(nodes, edges, summary, source)


def _returns(path: Path) -> pd.Series:
    screening = screened(path)
    return pd.Series(percent_returns(screening.hindsight().prices), screening.index[1:])


def _variant(options: Mapping[str, Any]) -> str:
    constraint = f", {options['constraint']}" if "constraint" in options else ""
    return f"Walk variance {options['walk_variance']:g}{constraint}"
