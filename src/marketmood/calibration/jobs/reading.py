"""Reading one series of a calibration experiment."""

from pathlib import Path

from marketmood.calibration.series import Observed, read_numbers
from marketmood.core.archive import Archive, Contents
from marketmood.prices.data_errors.screening import screen
from marketmood.prices.jobs import read_prices
from marketmood.prices.sources import Dataset, File


def read_series(source: Dataset | File, prices: bool) -> Contents:
    if prices or isinstance(source, Dataset):
        read = read_prices(source)
        account = read["source.json"]["account"]
        observed = Observed.of_prices(
            screen(read["prices.parquet"]["price"], **read["source.json"]["rulings"])
        )
    else:
        observed = Observed.of_numbers(read_numbers(source.file, source.column))
        account = f"{len(observed.series):,} numbers."
    about = {"account": account, "notes": observed.notes, "steps": len(observed.series)}
    return {"series.parquet": observed.series.to_frame("value"), "source.json": about}


def stored_series(path: Path) -> Observed:
    with Archive(path) as archive:
        return Observed(archive["series.parquet"]["value"], archive["source.json"]["notes"])
