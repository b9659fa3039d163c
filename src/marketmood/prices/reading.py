"""Reading a price file as it was downloaded.

The layout is inferred from a sample of rows. Only the columns that it needs are then read in full. What the
file leaves open is never guessed: the message names the place, and an option that was tried and settles it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from marketmood.core.errors import InputError
from marketmood.core.paths import users_path
from marketmood.prices.delimited import Delimited
from marketmood.prices.grid import MAX_BYTES, Grid
from marketmood.prices.names import price_name
from marketmood.prices.options import ReadingOptions
from marketmood.prices.refusal import Refusal
from marketmood.prices.rows import REPEATED, UNREADABLE
from marketmood.prices.series import Request, Series, read_series
from marketmood.prices.typed import Parquet, Workbook

MIN_ROWS = 20
# A way out is advised only if it loses at most this share of the rows, and leaves few wild moves.
MAX_SHARE_LOST = 0.2
MAX_DOUBLINGS = 2  # in a thousand rows, counting halvings


class SeveralSymbols(InputError):
    """The file holds several symbols, and none was chosen."""

    def __init__(self, message: str, symbols: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.symbols = symbols


@dataclass(frozen=True)
class PriceFile(Series):
    path: Path

    @property
    def title(self) -> str:
        return f"{self.symbol} in {self.path.name}" if self.symbol else self.path.name

    def describe(self) -> str:
        """Which column, which dates, and how many rows were used and skipped."""
        index = self.prices.index
        if isinstance(index, pd.DatetimeIndex):
            ends = index[[0, -1]]
            first, last = ends.strftime("%Y-%m-%d") if index.is_normalized else map(str, ends)
        else:
            first, last = f"step {index[0]}", f"step {index[-1]}"
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        skipped = f"{sum(self.skipped.values()):,} skipped" + (f" ({reasons})" if reasons else "")
        used = f"column '{self.column}', {first} to {last}, {len(index):,} rows used, {skipped}."
        return _printable(" ".join([f"{self.title}: {used}", *self.notes]))


def read_prices(
    path: str | Path, column: str | int | None = None, symbol: str | None = None, **options: Any
) -> pd.Series:
    """The prices of a CSV, Parquet or Excel file, as floats on ascending dates.

    `column` is a name or a position counted from 1; without it the adjusted close is preferred. `symbol`
    picks one of several tickers. The other options match the commands' flags. A file without dates
    gives an index of steps. `.attrs["source"]` says what was used and what was skipped.
    """
    file = read_price_file(path, column, symbol, keep_splits=True, **options)
    file.prices.attrs["source"] = file.describe()
    return file.prices


def read_bars(
    path: str | Path, column: str | int | None = None, symbol: str | None = None, **options: Any
) -> pd.DataFrame:
    """A frame with whichever of `open`, `high`, `low`, `close` and `volume` the file has, all adjusted.

    The close is what `read_prices` gives with the same arguments. Any other cell is NaN if it is missing,
    zero or inconsistent with the close.
    """
    file = read_price_file(path, column, symbol, bars=True, keep_splits=True, **options)
    assert file.bars is not None
    bars = file.bars.assign(**file.others)
    bars.attrs["source"] = file.describe()
    return bars


def read_price_file(
    path: str | Path,
    column: str | int | None = None,
    symbol: str | None = None,
    *,
    at_least: int = MIN_ROWS,
    also: Sequence[str | int] = (),
    bars: bool = False,
    keep_splits: bool = False,
    grids: dict[str | None, Grid] | None = None,
    **options: Any,
) -> PriceFile:
    """The prices with an account of their reading. `options` are the fields of `ReadingOptions`.

    `also` names further columns of numbers to read, and `bars` asks for the open, high, low and volume.
    With `keep_splits`, a close that is chosen over an adjusted close stays as quoted. Calls on one file
    that share the dictionary `grids` open it only once.
    """
    path = users_path(path)
    asked = {
        name: str(given) for name, given in [("column", column), ("symbol", symbol)] if given is not None
    }
    further = tuple(map(str, [also] if isinstance(also, str) else also))
    request = Request(
        **dict(ReadingOptions.parse(options)), **asked, also=further, bars=bars, keep_splits=keep_splits
    )
    grids = {} if grids is None else grids  # by sheet

    def read(changes: dict[str, Any]) -> Series:
        changed = request.model_copy(update=changes)
        if changed.sheet not in grids:
            grids[changed.sheet] = _open(path, changed.sheet, changed.encoding)
        series = read_series(grids[changed.sheet], changed)
        _check_enough(series, max(at_least, 1))
        return series

    symbols: list[str] = []
    try:
        try:
            return PriceFile(**vars(read({})), path=path)
        except Refusal as refusal:
            symbols = [value for way in refusal.ways if way.option == "symbol" for value in way.values]
            raise InputError(refusal.advised(lambda changes: _check_sound(read(changes), changes))) from None
    except InputError as error:
        cells = [cell for grid in grids.values() if grid.separator for row in grid.head[:20] for cell in row]
        foreign = not "".join(cells).isascii() and not any(map(price_name, cells))
        hint = ". If its text looks garbled, name its code page with --encoding" if foreign else ""
        message = _printable(f"{path}: {error}{hint}")
        raise (SeveralSymbols(message, symbols) if symbols else InputError(message)) from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is damaged; export it again ({error})") from None


def _check_enough(series: Series, at_least: int) -> None:
    values = series.prices.to_numpy()
    if len(values) < at_least:
        raise InputError(
            f"too few rows: column '{series.column}' has {len(values):,} usable prices, and at least "
            f"{at_least:,} are needed; export a longer period"
        )
    if len(values) > 1 and values.min() == values.max():
        raise InputError(
            f"column '{series.column}' is constant: every price is {values[0]:g}, so there are no returns to "
            "study; choose another column, or export a longer period"
        )


def _check_sound(series: Series, changes: dict[str, Any]) -> None:
    """Raise if a way out would only get past the refusal, and leave a series that misleads."""
    if not changes.keys() & {"column", "duplicates", "skip_nonpositive", "skip_unreadable"}:
        return  # the others only say what the file means
    index, lost = series.prices.index, series.skipped.get(UNREADABLE, 0)
    # One price a day, or more, is a series of its own even if the file has many more.
    if not isinstance(index, pd.DatetimeIndex) or index.diff().median() > pd.Timedelta(days=1):
        lost += series.skipped.get(REPEATED, 0) if "duplicates" in changes else 0
    if lost > MAX_SHARE_LOST * (lost + len(index)):
        raise InputError(f"only {len(index):,} of {lost + len(index):,} rows are left")
    moves = np.diff(series.prices.to_numpy())
    if "column" in changes and len(moves) and np.mean(moves == np.median(moves)) > 0.8:
        raise InputError(f"column '{series.column}' counts or stands still, as no price does")
    doublings = int((np.abs(np.diff(np.log(series.prices.to_numpy()))) > np.log(2)).sum())
    if doublings > MAX_DOUBLINGS * max(1, len(index) / 1000):
        raise InputError(
            f"column '{series.column}' doubles or halves from one row to the next {doublings:,} times"
        )


def _printable(text: str) -> str:
    """A file's control characters must not reach the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)


def _open(path: Path, sheet: str | None, encoding: str | None) -> Grid:
    if path.exists() and not path.is_file():
        raise InputError("it is not a file; name one file of prices")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(f"it has {size:,} bytes, and the limit is {MAX_BYTES:,}; split or resample it")
    with path.open("rb") as file:
        signature = file.read(4)
    if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return Workbook(path, sheet)
    return Parquet(path) if signature == b"PAR1" else Delimited(path, encoding)
