"""Measuring the quantities that the sentiment paper reports."""

from pathlib import Path

import numpy as np
import pandas as pd

from marketmood.core.archive import Archive, Contents, read_member
from marketmood.market.shards import Shard
from marketmood.papers.sentiment_numbers import Evidence, describe_run, paper_table


def paper_numbers(
    runs: dict[str, list[Path]],
    summaries: dict[str, Path],
    counts: dict[str, int],
    cash_per_share: dict[str, float],
) -> Contents:
    """Each argument is by experiment. `counts` are the numbers of replicates."""
    evidence = {}
    for name, shards in runs.items():
        described, equilibrium = [], None
        for path in shards:
            with Archive(path) as archive:
                shard, levels = Shard(archive), archive["levels.npy"]
                wanted = [one for one in shard.replicates if one < counts[name] and one not in shard.failures]
                described += [describe_run(run.prices, run.states) for run in map(shard.run, wanted)]
                equilibrium = shard.first_equilibrium if equilibrium is None else equilibrium
        scores, transitions = (
            read_member(summaries[name], f"{table}.parquet") if name in summaries else pd.DataFrame()
            for table in ("scores", "transitions")
        )
        if described:
            balance = np.empty(0) if equilibrium is None else equilibrium
            evidence[name] = Evidence(
                pd.DataFrame(described), levels, cash_per_share[name], balance, scores, transitions
            )
    return {"paper.parquet": paper_table(evidence)}
