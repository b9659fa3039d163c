"""Read one series from a user's price file."""

from dataclasses import replace
from pathlib import Path

from marketmood.core.archive import Contents
from marketmood.prices.reading import read_price_file
from marketmood.stages.job import Job


def run(job: Job) -> Contents:
    file = read_price_file(job.files["prices"], **job.settings)
    # The file's name is not in the fingerprint, so it stays out of the result.
    account = replace(file, path=Path("-"), symbol=None).describe().removeprefix("-: ")
    source = {"account": account, "column": file.column}
    return {"prices.parquet": file.prices.to_frame("price"), "source.json": source}
