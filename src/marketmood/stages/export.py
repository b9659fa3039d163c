"""Stream the simulated runs of a finished study into one file, a shard at a time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from marketmood.core.archive import Archive
from marketmood.core.errors import InputError, suggest
from marketmood.core.files import write_whole
from marketmood.pipeline.folder import WORK, Manifest

_WRITERS = {".csv": csv.CSVWriter, ".parquet": parquet.ParquetWriter}


def export_runs(folder: Path, experiment: str, file: Path, only: int | None) -> int:
    """Returns the number of rows."""
    simulations = Manifest.of_finished_run(folder).simulations
    if file.suffix.lower() not in _WRITERS:
        raise InputError(f"{file} should end in .csv or .parquet")
    if experiment not in simulations:
        hint = suggest(experiment, simulations) if simulations else "that run simulated nothing"
        raise InputError(f"{folder} has no simulated experiment '{experiment}'; {hint}")
    points = simulations[experiment]
    if only is not None and only >= points[0]["replicates"]:
        raise InputError(f"--replicate: {experiment} has replicates 0 to {points[0]['replicates'] - 1}")

    tables, rows = _tables(folder / WORK, points, only), 0
    first = next(tables)

    def write(sink: Any) -> None:
        nonlocal rows
        with _WRITERS[file.suffix.lower()](sink, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
                rows += len(table)

    write_whole(file, write)
    return rows


def _tables(work: Path, points: list[dict[str, Any]], only: int | None) -> Iterator[pa.Table]:
    # One array for each key gives all points one type, where some values are whole and others not.
    axes = {key: pa.array([point["grid"][key] for point in points]) for key in points[0]["grid"]}
    for number, point in enumerate(points):
        for output in point["outputs"]:
            with Archive(work / output) as runs:
                replicates = runs["replicates.npy"]
                wanted = replicates < point["replicates"] if only is None else replicates == only
                if not wanted.any():
                    continue
                prices, volume, states = (
                    runs[f"{name}.npy"][wanted] for name in ("prices", "volume", "states")
                )
            count, steps = prices.shape
            columns = {key: pa.repeat(values[number], prices.size) for key, values in axes.items()}
            if only is None:
                columns["replicate"] = replicates[wanted].repeat(steps)
            run = {
                "step": np.tile(np.arange(steps), count),
                "price": prices.ravel(),
                "volume": volume.ravel(),
            }
            yield pa.table(columns | run | {"state": states.ravel()})
