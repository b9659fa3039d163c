"""Joining tables, and CSV for people: numbers are short, and text stays text when a spreadsheet opens it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from marketmood.core.archive import read_member

SIGNIFICANT_DIGITS = 10
_ROWS_AT_ONCE = 65_536


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Empty tables are left out, since their columns have no type."""
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


def joined(archives: Iterable[Path], member: str, keys: Iterable[Mapping[str, str]]) -> pd.DataFrame:
    """One table from several archives. Each one's `keys` become the first columns of its rows."""
    tables = [(read_member(path, member), own) for path, own in zip(archives, keys, strict=True)]
    return stacked([table.assign(**own)[[*own, *table]] for table, own in tables])


def csv_bytes(table: pd.DataFrame, header: bool = True) -> bytes:
    """The table without its index. Text that a spreadsheet would run as a formula gets a leading quote.

    pandas' writer is several times slower, and pyarrow's puts quotes around all text or none.
    """
    names = _as_text(pa.array(list(map(str, table.columns)), pa.string()))
    pieces = [(",".join(names.to_pylist()) + "\n").encode()] if header else []
    columns = [_typed(column) for _, column in table.items()]
    for first in range(0, len(table) if columns else 0, _ROWS_AT_ONCE):
        cells = [column.slice(first, _ROWS_AT_ONCE).cast(pa.string()).fill_null("") for column in columns]
        lines = pc.binary_join_element_wise(*cells, ",")
        pieces += [
            pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer(),
            b"\n",
        ]
    return b"".join(pieces)


def _typed(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "f":
        return pa.array(_shortened(column.to_numpy(np.float64)), from_pandas=True)
    if column.dtype.kind in "iu":
        return pa.array(column)
    if column.dtype.kind == "M" and column.dt.tz is None and (column.dt.floor("s") == column).all():
        seconds = pa.array(column).cast(pa.timestamp("s"))
        return seconds.cast(pa.date32()) if (column.dt.normalize() == column).all() else seconds
    return _as_text(pa.chunked_array(pa.array(column.astype("str"))).combine_chunks().cast(pa.string()))


def _shortened(values: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        # Powers of ten up to 22 are exact, so the result prints with no stray digits.
        places = SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(np.abs(values)))
        scale = 10.0 ** np.clip(places, 0, 22)
        return np.where(places <= 22, np.round(values * scale) / scale, values)


def _as_text(cells: pa.Array) -> pa.Array:
    coded = cells.dictionary_encode()
    texts = pc.replace_substring_regex(coded.dictionary, r"^([=+\-@\t\r])", r"'\1")
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, '[",\r\n]'), quoted, texts).take(coded.indices)
