"""The jobs of an experiment that simulates one model."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from marketmood.calibration.facts import FACTS, facts_of
from marketmood.calibration.simulating import simulate_model
from marketmood.calibration.summaries import path_of
from marketmood.core.archive import Contents, read_member
from marketmood.core.errors import InputError
from marketmood.core.tables import csv_bytes, stacked
from marketmood.market.failures import MarketFailure
from marketmood.report.blocks import store_blocks
from marketmood.report.page import Heading, Table, Text


def simulate(model: Any, values: dict[str, Any], steps: int, seed: int, replicates: range) -> Contents:
    """A run that froze or exploded has no rows."""
    runs, facts = {}, []
    for replicate in replicates:
        try:
            runs[replicate] = run = simulate_model(model, values, steps, seed, replicate)
        except MarketFailure:
            continue
        facts.append([replicate, *facts_of(path_of(run.iloc[:, 0].to_numpy(), model.prices))])
    table = pd.concat(runs, names=["replicate"]).reset_index() if runs else pd.DataFrame({"replicate": []})
    return {"runs.parquet": table, "facts.parquet": pd.DataFrame(facts, columns=["replicate", *FACTS])}


def publish(shards: list[Path], name: str, wanted: int) -> Contents:
    runs, facts = (
        stacked([read_member(path, f"{kind}.parquet") for path in shards]).query(f"replicate < {wanted}")
        for kind in ("runs", "facts")
    )
    if facts.empty:
        raise InputError(f"{name}: every run froze or exploded; choose other values")
    known = facts[list(FACTS)].dropna(axis=1, how="all")
    rows = pd.DataFrame(
        np.nanquantile(known, [0.5, 0.025, 0.975], axis=0).T, columns=["Median", "2.5%", "97.5%"]
    )
    rows.insert(0, "Fact", [FACTS[fact].label for fact in known])
    text = (
        f"{name} has {wanted:,} runs, of which {wanted - len(facts):,} froze or exploded. "
        f"They are in simulated/{name}/."
    )
    files = {"runs.parquet": runs.to_parquet(index=False), "facts.csv": csv_bytes(facts)}
    return files | store_blocks([Heading(name), Text(text, notice=True), Table(rows, "Facts over the runs.")])
