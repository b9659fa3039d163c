"""Gather an experiment's shards into tidy tables, and summarise them."""

from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from marketmood.core.archive import Archive, Contents
from marketmood.regimes.scoring.summaries import differences, leaderboard, matrix_errors
from marketmood.stages.job import Job

_SEES = {"unsupervised": "prices", "supervised": "train labels", "oracle": "truth (oracle)"}
_TRANSITION_COLUMNS = ["replicate", "method", "from_state", "to_state", "true", "fitted", "counted"]


def run(job: Job) -> Contents:
    seed = job.settings["seed"]
    gathered: dict[str, list[pd.DataFrame]] = {}
    for grid, parts in groupby(enumerate(job.settings["parts"]), key=lambda numbered: numbered[1]["grid"]):
        methods = [_read(job.inputs[str(i)], part, job.settings["replicates"]) for i, part in parts]
        tables = {name: _stack([one[name] for one in methods]) for name in methods[0]}
        tables["leaderboard"] = leaderboard(tables["scores"], tables["fits"], seed)
        tables["differences"] = differences(tables["scores"], seed)
        tables["matrix_errors"] = matrix_errors(tables["fits"], seed)
        for name, table in tables.items():
            table.insert(0, "experiment", job.settings["experiment"])
            gathered.setdefault(name, []).append(table.assign(**grid))
    return {f"{name}.parquet": _stack(tables) for name, tables in gathered.items()}


def _read(shards: list[Path], part: dict[str, Any], replicates: int) -> dict[str, pd.DataFrame]:
    pieces: dict[str, list[pd.DataFrame]] = {"scores": [], "fits": [], "transitions": []}
    for shard in shards:
        with Archive(shard) as archive:
            for name, found in pieces.items():
                if f"{name}.parquet" in archive:
                    found.append(archive[f"{name}.parquet"])
    tables = {}
    for name, found in pieces.items():
        if not found:
            tables[name] = pd.DataFrame(columns=_TRANSITION_COLUMNS)
            continue
        table = pd.concat(found, ignore_index=True)
        tables[name] = table[table["replicate"] < replicates]
        tables[name].insert(1, "method", part["method"])
    tables["fits"].insert(2, "sees", _SEES[part["role"]])
    return tables


def _stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Empty tables are left out, since their columns have no type."""
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
