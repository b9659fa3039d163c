"""Draw the figures of price experiments."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from marketmood.core.archive import Archive, Contents
from marketmood.core.arrays import percent_returns
from marketmood.market.holders.figures import network_figure
from marketmood.returns.figures.herding import buyers_figure, density_figure, split_figure
from marketmood.returns.scoring.record import label_of, variant_label
from marketmood.stages.job import Job
from marketmood.stages.pictures import pictures


def split(job: Job) -> Contents:
    steps = job.read("scores", "summary.json")["steps"]
    return pictures(split_figure(_returns(job), steps, job.settings["title"]), job)


def densities(job: Job) -> Contents:
    use, models = job.settings["use"], job.read("scores", "summary.json")["models"]
    # In one order for all three figures, so that a variant keeps its colour.
    names = sorted(
        (name for name in models if models[name]["use"] == use),
        key=lambda name: (models[name].get("constraint") == "reflect", -models[name]["walk_variance"]),
    )
    labels = {name: _variant(models[name]) for name in names}
    if len(set(labels.values())) < len(labels):
        labels = {name: name for name in labels}
    curves = job.read("scores", "densities.parquet")
    title = f"{label_of(use)} on {job.settings['title']}"
    return pictures(density_figure(curves[curves["model"].isin(labels)], labels, title), job)


def buyers(job: Job) -> Contents:
    with Archive(job.inputs["scores"][0]) as scores:
        summary = scores["summary.json"]
        shares = {
            variant_label(model, summary["models"][model]["use"]): scores[member]
            for model in job.settings["models"]
            if (member := f"buyers/{model}.npy") in scores
        }
    return pictures(buyers_figure(_returns(job), shares, summary["steps"], job.settings["title"]), job)


def network(job: Job) -> Contents:
    nodes, edges, summary = (
        job.read("network", f"{name}.parquet") for name in ("network_nodes", "network_edges", "network")
    )
    return pictures(network_figure(nodes, edges, summary, job.settings["source"]), job)


def _returns(job: Job) -> pd.Series:
    prices = job.read("prices", "prices.parquet")["price"]
    return pd.Series(percent_returns(prices.to_numpy()), prices.index[1:])


def _variant(options: Mapping[str, Any]) -> str:
    constraint = f", {options['constraint']}" if "constraint" in options else ""
    return f"Walk variance {options['walk_variance']:g}{constraint}"
