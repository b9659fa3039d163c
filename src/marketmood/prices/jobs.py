"""Reading one series of a price experiment."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from marketmood.core.archive import Contents
from marketmood.core.errors import InputError
from marketmood.core.observations import as_observations
from marketmood.prices.data_errors.options import DataErrorOptions
from marketmood.prices.data_errors.screening import screen
from marketmood.prices.reading import read_price_file
from marketmood.prices.sources import Dataset, File

_DATASET_COLUMN = "Adj Close"


def read_prices(source: Dataset | File, also: Sequence[str] = ()) -> Contents:
    """Stores the prices as they are, with their bars and the columns in `also`. Refuses an unclear move."""
    rulings = source.model_dump(include=set(DataErrorOptions.model_fields))
    origin: str
    if isinstance(source, Dataset):
        from arch.data import nasdaq, sp500

        column = _DATASET_COLUMN
        table = {"nasdaq": nasdaq, "sp500": sp500}[source.dataset].load()
        seen = as_observations(table, also)
        prices, others, origin = table[column], seen.columns, source.dataset
        bars = table.drop(columns=column).rename(columns=str.lower)
        days = f"{prices.index[0]:%Y-%m-%d} to {prices.index[-1]:%Y-%m-%d}"
        account = f"column '{column}' of arch.data.{source.dataset}, {days}, {len(prices):,} rows."
    else:
        file = read_price_file(
            source.file, also=also, bars=True, **source.model_dump(exclude={"file", "name", *rulings})
        )
        # The file's name is not in the fingerprint, so it stays out of the result.
        account = replace(file, path=Path("-"), symbol=None).describe().removeprefix("-: ")
        prices, others, column = file.prices, dict(file.others), file.column
        bars = file.bars
        origin = f"{source.file}, symbol {source.symbol}" if source.symbol else str(source.file)
    try:
        screen(prices, **rulings)
    except InputError as error:
        raise InputError(f"{origin}: {error}. In a config, add that key to the file's entry") from None
    return {
        "prices.parquet": prices.to_frame("price").assign(**others),
        "bars.parquet": bars,
        "source.json": {"account": account, "column": column, "rulings": rulings},
    }
