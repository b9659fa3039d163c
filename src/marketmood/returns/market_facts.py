"""The stylised facts of an experiment's markets, beside those of a real series."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from marketmood.core.archive import Archive, Contents
from marketmood.core.arrays import Floats, percent_returns
from marketmood.core.errors import InputError
from marketmood.core.tables import stacked
from marketmood.market.shards import Shard
from marketmood.prices.data_errors.screening import screen
from marketmood.prices.jobs import read_prices
from marketmood.prices.sources import Dataset, File
from marketmood.returns.stylised_facts import fact_curves, over_runs, stylised_facts

MOST_RUNS = 1000  # of each grid point; more would not move a median
_Series = tuple[Floats, Any]  # returns, and volume if there is any


def market_facts(
    runs: list[list[Path]], grid: list[dict[str, Any]], wanted: int, real: Dataset | File
) -> Contents:
    """`runs` has the shards at each `grid` point. A point whose markets all failed has no rows."""
    measured = [_measured(iter([_observed(real)]), {"series": real.title, "source": "observed"}, real.title)]
    for cells, shards in zip(grid, runs, strict=True):
        label = ", ".join(f"{key.removeprefix('market.')} = {one}" for key, one in cells.items())
        series = islice(_simulated(shards, wanted), MOST_RUNS)
        measured.append(_measured(series, {"source": "simulated", **cells}, label or "Simulated"))
    facts, curves = (stacked([own[part] for own in measured if own]) for part in (0, 1))
    return {
        "stylised_facts.parquet": facts.drop(columns="label"),
        "labelled.parquet": facts,
        "curves.parquet": curves,
    }


def _observed(source: Dataset | File) -> _Series:
    try:
        stored = read_prices(source, also=["volume"])
    except InputError:  # Any trouble but a lack of volume comes up again.
        stored = read_prices(source)
    table = stored["prices.parquet"]
    repaired = screen(table["price"], **stored["source.json"]["rulings"]).hindsight()
    kept = repaired.kept[1:]
    return percent_returns(repaired.prices)[kept], table["volume"][1:][kept] if "volume" in table else None


def _simulated(shards: list[Path], wanted: int) -> Iterator[_Series]:
    for path in shards:
        with Archive(path) as archive:
            shard = Shard(archive)
            for replicate in shard.replicates:
                if replicate < wanted and replicate not in shard.failures:
                    run = shard.run(replicate)
                    yield percent_returns(run.prices), run.volume[1:]


def _measured(series: Iterator[_Series], keys: dict[str, Any], label: str) -> list[pd.DataFrame]:
    figures = [(stylised_facts(returns, volume), fact_curves(returns)) for returns, volume in series]
    if not figures:
        return []
    facts, curves = zip(*figures, strict=True)
    tables = over_runs(facts, ["fact"]), over_runs(curves, ["curve", "at"])
    return [table.assign(**keys, label=label)[[*keys, *table, "label"]] for table in tables]
