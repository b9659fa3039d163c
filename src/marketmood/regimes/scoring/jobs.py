"""Applying a shard's models to the whole of each run, scoring them, and summarising an experiment."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.archive import Archive, Contents
from marketmood.core.failures import attempt
from marketmood.core.seeds import stream
from marketmood.core.tables import stacked
from marketmood.market.shards import Shard
from marketmood.regimes.method import Method
from marketmood.regimes.model import Model
from marketmood.regimes.roles import ROLES, Role
from marketmood.regimes.scoring import summaries
from marketmood.regimes.scoring.estimates import Estimate, modes_of
from marketmood.regimes.scoring.look_ahead import look_ahead
from marketmood.regimes.scoring.reliability import COUNT_COLUMNS, reliability_table
from marketmood.regimes.scoring.replicate import METRICS, Rows, failed_replicate, score_replicate, splits_of

# Cuts at which a user's filter is checked: many in the first replicates, and a few in every other.
_CUTS = {0: 64, 1: 16, 2: 16}
_FEW_CUTS = 3
_EMPTY = {
    "transitions": ["replicate", "method", "from_state", "to_state", "true", "fitted", "counted"],
    "counts": COUNT_COLUMNS,
}


def decode(
    runs: Path,
    models: Path,
    method: Method,
    train_steps: int,
    steps: int,
    replicates: range,
    users: bool = False,
) -> Contents:
    """Gives each replicate's paths and rows. `users` says that the method is not a built-in one."""

    def scored(replicate: int) -> tuple[Rows, Contents]:
        run = shard.run(replicate)
        estimate = Estimate.of(Model.from_contents(fitted, type(method), f"{replicate}/"), run.observations)
        rows, peek = score_replicate(estimate, run, splits, shard.guess), ""
        if users:
            checks = _CUTS.get(replicate, _FEW_CUTS), stream(0, replicate, "cuts")
            peek = look_ahead(estimate.model, run.observations, estimate.probabilities["causal"], *checks)
        if peek:
            rows["peeks"] = [{"failure": peek}]
            del estimate.paths["causal"], estimate.probabilities["causal"]
        return rows, estimate.contents(replicate, users)

    splits = splits_of(train_steps, steps)
    contents: Contents = {}
    tables: dict[str, list[dict[str, Any]]] = {}
    with Archive(runs) as simulated, Archive(models) as fitted:
        shard = Shard(simulated)
        for replicate in replicates:
            result = fitted.get(f"{replicate}/failure.json") or attempt(partial(scored, replicate))
            rows, stored = (
                (failed_replicate(result, splits, modes_of(method)), {})
                if isinstance(result, str)
                else result
            )
            contents |= stored
            for name, own in rows.items():
                tables.setdefault(name, []).extend({"replicate": replicate, **row} for row in own)
    return contents | {f"{name}.parquet": pd.DataFrame(rows) for name, rows in tables.items() if rows}


def aggregate(
    estimates: list[dict[str, list[Path]]], grid: list[dict[str, Any]], roles: dict[str, Role], wanted: int
) -> Contents:
    """`estimates` has each method's shards at each `grid` point. `wanted` is the number of replicates."""
    points = [
        {name: _read(shards, name, wanted) for name, shards in methods.items()} for methods in estimates
    ]
    for name in roles:
        _void_if_it_peeks([point[name] for point in points])
    gathered: dict[str, list[pd.DataFrame]] = {}
    for cells, point in zip(grid, points, strict=True):
        scores, fits, transitions, counts = (
            stacked([own[name] for own in point.values()]) for name in ("scores", "fits", *_EMPTY)
        )
        fits.insert(2, "sees", fits["method"].map(roles).map(ROLES))
        tables = {
            "scores": scores,
            "fits": fits,
            "transitions": transitions,
            "leaderboard": summaries.leaderboard(scores, fits, counts),
            "differences": summaries.differences(scores),
            "matrix_errors": summaries.matrix_errors(fits),
            "reliability": reliability_table(counts),
        }
        for name, table in tables.items():
            gathered.setdefault(name, []).append(table.assign(**cells))
    joined = {name: stacked(tables) for name, tables in gathered.items()}
    return {f"{name}.parquet": table for name, table in joined.items()} | {
        "failures.json": _failures(joined["fits"])
    }


def _read(shards: list[Path], method: str, wanted: int) -> dict[str, pd.DataFrame]:
    pieces: dict[str, list[pd.DataFrame]] = {}
    for shard in shards:
        with Archive(shard) as archive:
            for member in (name for name in archive if name.endswith(".parquet")):
                pieces.setdefault(Path(member).stem, []).append(archive[member])
    tables = {name: stacked(found) for name, found in pieces.items()}
    tables = {name: table[table["replicate"] < wanted] for name, table in tables.items()}
    for table in tables.values():
        table.insert(1, "method", method)
    return {name: pd.DataFrame(columns=columns) for name, columns in _EMPTY.items()} | tables


def _void_if_it_peeks(points: list[dict[str, pd.DataFrame]]) -> None:
    """A check can miss a peek, so one detection voids all of a method's causal scores."""
    peek = next((own["peeks"].iloc[0] for own in points if len(own.get("peeks", ()))), None)
    if peek is None:
        return
    for own in points:
        causal = own["scores"]["mode"] == "causal"
        own["scores"].loc[causal, list(METRICS)] = np.nan
        own["counts"] = own["counts"][own["counts"]["mode"] != "causal"]
        why = f"{peek['failure']} (replicate {peek['replicate']}). All of its causal scores are void"
        own["fits"].loc[own["fits"]["failure"] == "", "failure"] = why
        if causal.all():
            own["fits"]["status"] = "failed"


def _failures(fits: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "name": method,
            "fits": len(own),
            "failed": int((own["status"] == "failed").sum()),
            "why": next(filter(None, own["failure"]), ""),
        }
        for method, own in fits.groupby("method")
    ]
