"""Join all experiments' tables of one name into one CSV file."""

import pandas as pd

from marketmood.core.archive import Contents, read_member
from marketmood.core.tables import csv_bytes
from marketmood.stages.job import Job


def run(job: Job) -> Contents:
    contents = {}
    for name, paths in job.inputs.items():
        tables = [read_member(path, f"{name}.parquet") for path in paths]
        contents[f"{name}.csv"] = csv_bytes(
            pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)
        )
    return contents
