"""Load one of the daily series that ship with `arch`."""

from arch.data import nasdaq, sp500

from marketmood.core.archive import Contents
from marketmood.stages.job import Job

COLUMN = "Adj Close"


def run(job: Job) -> Contents:
    name = job.settings["dataset"]
    prices = {"nasdaq": nasdaq, "sp500": sp500}[name].load()[COLUMN]
    days = f"{prices.index[0]:%Y-%m-%d} to {prices.index[-1]:%Y-%m-%d}"
    account = f"column '{COLUMN}' of arch.data.{name}, {days}, {len(prices):,} rows."
    return {"prices.parquet": prices.to_frame("price"), "source.json": {"account": account, "column": COLUMN}}
