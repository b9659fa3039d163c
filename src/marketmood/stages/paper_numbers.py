"""Measure the quantities that the sentiment paper reports."""

from typing import Any

import pandas as pd

from marketmood.core.archive import Archive, Contents, read_member
from marketmood.papers.sentiment_numbers import Evidence, describe_run, paper_table
from marketmood.stages.job import Job


def run(job: Job) -> Contents:
    evidence = {
        name: _evidence(job, name, settings) for name, settings in job.settings["experiments"].items()
    }
    return {"paper.parquet": paper_table(evidence, job.settings["seed"])}


def _evidence(job: Job, name: str, settings: dict[str, Any]) -> Evidence:
    shards = job.inputs[f"{name}/runs"]
    described: list[dict[str, float]] = []
    for shard in shards:
        with Archive(shard) as runs:
            described += map(describe_run, runs["prices.npy"], runs["states.npy"])
    scores, transitions = (
        job.read(f"{name}/summary", f"{table}.parquet") if job.inputs[f"{name}/summary"] else pd.DataFrame()
        for table in ("scores", "transitions")
    )
    market = settings["scenario"]["market"]
    return Evidence(
        pd.DataFrame(described[: settings["replicates"]]),
        read_member(shards[0], "levels.npy"),
        market["cash"]["mean"] / market["shares"],
        read_member(shards[0], "first_equilibrium.npy"),
        scores,
        transitions,
    )
