"""Score all models' forecasts of one series. Table 1 takes every seed, and the other tables the first."""

from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.archive import Archive, Contents
from marketmood.core.arrays import Floats
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.scoring.likelihoods import likelihood_table
from marketmood.returns.scoring.record import Record, score_forecasts

_STACKED = ("densities", "outlook_quantiles", "outlook_risk", "outlook_densities")


def score(
    forecasts: dict[str, Path | list[Path]],
    models: dict[str, dict[str, Any]],
    compare: list[str],
    wanted: int,
) -> Contents:
    """`wanted` is the number of seeds of each particle filter."""
    runs = {model: paths if isinstance(paths, list) else [paths] for model, paths in forecasts.items()}
    seeds, densities = _over_seeds(runs, wanted)
    held_out, buyers, fits = {}, {}, []
    stacks: dict[str, list[pd.DataFrame]] = {name: [] for name in _STACKED}
    for model, paths in runs.items():
        with Archive(paths[0]) as first:
            if "held_out.parquet" not in first:
                continue
            held_out[model] = first["held_out.parquet"]
            fits += [(model, name, str(value)) for name, value in first["fit.json"]["parameters"].items()]
            if "buyers.npy" in first:
                buyers[model] = first["buyers.npy"]
            for name in _STACKED:
                if f"{name}.parquet" in first:
                    stacks[name].append(first[f"{name}.parquet"].assign(model=model))

    tables = {
        name: pd.concat(parts or [pd.DataFrame(columns=["model"])], ignore_index=True)
        for name, parts in stacks.items()
    }
    compared = {model: table for model, table in held_out.items() if model in compare}
    baselines = [model for model in compared if FORECASTERS[models[model]["use"]].baseline]
    empty = {field.name: pd.DataFrame(columns=["model"]) for field in fields(Record)}
    record = vars(score_forecasts(compared, baselines)) if compared else empty
    published = {f"forecast_{name}": table for name, table in record.items()} | {
        "forecast_fits": pd.DataFrame(fits, columns=["model", "parameter", "value"]),
        "forecast_quantiles": tables["outlook_quantiles"],
        "forecast_risk": tables["outlook_risk"],
        "log_likelihood": likelihood_table(seeds, densities, models),
        "log_likelihood_seeds": seeds,
    }
    return {
        **{f"{name}.parquet": table for name, table in published.items()},
        "failures.json": [
            {
                "name": model,
                "fits": len(own),
                "failed": int((own["status"] == "failed").sum()),
                "why": own["problem"].max(),
            }
            for model, own in seeds.groupby("model")
        ],
        **{f"held_out/{model}.parquet": table for model, table in held_out.items()},
        **{f"buyers/{model}.npy": shares for model, shares in buyers.items()},
        "densities.parquet": tables["densities"],
        "outlook_densities.parquet": tables["outlook_densities"],
        "summary.json": {"models": models, "steps": max(map(len, densities.values()), default=0)},
    }


def _over_seeds(runs: dict[str, list[Path]], replicates: int) -> tuple[pd.DataFrame, dict[str, Floats]]:
    """A row for each model and seed, and each model's log densities averaged over its seeds."""
    rows, means = [], {}
    for model, paths in runs.items():
        total, count = np.zeros(1), 0
        for replicate, outcome, density in _replicates(paths, replicates):
            status = "failed" if density is None else "converged" if outcome["converged"] else "not converged"
            score = np.nan if density is None else density.sum()
            rows.append((model, replicate, outcome["seed"], score, status, outcome.get("failure", "")))
            if density is not None:
                total, count = total + density, count + 1
        if count:
            means[model] = total / count
    return pd.DataFrame(
        rows, columns=["model", "replicate", "seed", "log_likelihood", "status", "problem"]
    ), means


def _replicates(paths: list[Path], replicates: int) -> Iterator[tuple[int, dict[str, Any], Floats | None]]:
    replicate = 0
    for path in paths:
        with Archive(path) as shard:
            while replicate < replicates and f"{replicate}/run.json" in shard:
                yield replicate, shard[f"{replicate}/run.json"], shard.get(f"{replicate}/log_density.npy")
                replicate += 1
