"""Reading one series of a price experiment."""

from dataclasses import replace
from pathlib import Path

from marketmood.core.archive import Contents
from marketmood.prices.reading import read_price_file
from marketmood.prices.sources import Dataset, File

_DATASET_COLUMN = "Adj Close"


def read_prices(source: Dataset | File) -> Contents:
    if isinstance(source, Dataset):
        from arch.data import nasdaq, sp500

        column = _DATASET_COLUMN
        prices = {"nasdaq": nasdaq, "sp500": sp500}[source.dataset].load()[column]
        days = f"{prices.index[0]:%Y-%m-%d} to {prices.index[-1]:%Y-%m-%d}"
        account = f"column '{column}' of arch.data.{source.dataset}, {days}, {len(prices):,} rows."
    else:
        file = read_price_file(source.file, **source.model_dump(exclude={"file", "name"}))
        # The file's name is not in the fingerprint, so it stays out of the result.
        account = replace(file, path=Path("-"), symbol=None).describe().removeprefix("-: ")
        prices, column = file.prices, file.column
    return {"prices.parquet": prices.to_frame("price"), "source.json": {"account": account, "column": column}}
