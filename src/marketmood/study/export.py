"""Streaming an experiment's simulated runs into one file, a shard at a time."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from marketmood.core.archive import Archive, Contents
from marketmood.core.errors import InputError
from marketmood.core.files import write_whole
from marketmood.market.shards import Shard
from marketmood.study.manifest import Manifest
from marketmood.study.task import WORK

_WRITERS = {".csv": csv.CSVWriter, ".parquet": parquet.ParquetWriter}


def export_table(runs: list[list[Path]], name: str, grid: list[dict[str, Any]], wanted: int) -> Contents:
    """The workflow's job. `runs` has the shards of each point of the `grid`."""
    return {f"{name}.parquet": partial(_write, _tables(runs, grid, range(wanted), True), ".parquet", [])}


def export_runs(folder: Path, experiment: str, file: Path, only: int | None) -> int:
    """Returns the number of rows."""
    points = Manifest.latest(folder).points(experiment, folder)
    if file.suffix.lower() not in _WRITERS:
        raise InputError(f"{file} should end in .csv or .parquet")
    if only is not None and only >= points[0]["replicates"]:
        raise InputError(f"--replicate: {experiment} has replicates 0 to {points[0]['replicates'] - 1}")
    runs = [[folder / WORK / output for output in point["outputs"]] for point in points]
    wanted = range(points[0]["replicates"]) if only is None else range(only, only + 1)
    tables, rows = _tables(runs, [point["grid"] for point in points], wanted, only is None), list[int]()
    write_whole(file, partial(_write, tables, file.suffix.lower(), rows))
    return sum(rows)


def _write(tables: Iterator[pa.Table], suffix: str, rows: list[int], sink: BinaryIO) -> None:
    if (first := next(tables, None)) is None:
        raise InputError("every one of these markets failed, so there is no run to export")
    with _WRITERS[suffix](sink, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
            rows.append(len(table))


def _tables(
    runs: list[list[Path]], grid: list[dict[str, Any]], wanted: range, numbered: bool
) -> Iterator[pa.Table]:
    # One array for each key gives all points one type, where some values are whole and others not.
    axes = {key: pa.array([cells[key] for cells in grid]) for key in grid[0]}
    names = _column_names(shards[0] for shards in runs)
    for number, shards in enumerate(runs):
        for path in shards:
            with Archive(path) as archive:
                shard = Shard(archive)
                kept = {r: shard.run(r) for r in shard.replicates if r in wanted and r not in shard.failures}
            if not kept:
                continue
            records = [{"price": one.prices, "state": one.states, **one.columns} for one in kept.values()]
            steps = len(records[0]["price"])
            size = steps * len(kept)
            columns = {key: pa.repeat(values[number], size) for key, values in axes.items()}
            columns |= {"replicate": np.repeat(list(kept), steps)} if numbered else {}
            columns["step"] = np.tile(np.arange(steps), len(kept))
            for name in names:
                known = name in records[0]
                columns[name] = (
                    np.concatenate([one[name] for one in records]) if known else pa.nulls(size, pa.float64())
                )
            yield pa.table(columns)


def _column_names(shards: Iterable[Path]) -> list[str]:
    """Those of any grid point, since mechanisms differ in what they record."""
    names = ["price", "volume", "state"]
    for path in shards:
        with Archive(path) as archive:
            names += archive.get("columns.json", [])
    return list(dict.fromkeys(names))
