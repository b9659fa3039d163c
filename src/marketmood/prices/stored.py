"""A series as the workflow's `read_prices` job stored it."""

from pathlib import Path

from marketmood.core.archive import Archive
from marketmood.prices.data_errors.screening import Screening, screen


def screened(path: Path) -> Screening:
    with Archive(path) as archive:
        return screen(archive["prices.parquet"]["price"], **archive["source.json"]["rulings"])
