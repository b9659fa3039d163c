"""Formats whose cells have types: Parquet files and workbooks."""

import ast
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa

from marketmood.core.errors import InputError, suggest
from marketmood.prices.cells import kind_of, kinds_of
from marketmood.prices.grid import HEAD_ROWS, MAX_BYTES, Body, Grid, as_text, check_size, later_positions
from marketmood.prices.refusal import Refusal, Way

MAX_SPARSE_CELLS = 2_000_000


class Parquet(Grid):
    def __init__(self, path: Path) -> None:
        from pyarrow import parquet

        self._file = parquet.ParquetFile(path)
        self._names = self._file.schema_arrow.names
        rows = self._file.metadata.num_rows
        check_size(rows, len(self._names))
        levels = len((self._file.schema_arrow.pandas_metadata or {}).get("column_indexes", [])) or 1
        header = zip(*(_labels(name, levels) for name in self._names), strict=True)
        first = next(self._file.iter_batches(HEAD_ROWS, use_threads=False), None)
        cells = [_readable(column).cast(pa.string()).to_pylist() for column in first.columns] if first else []
        self.head = [*map(list, header), *(list(map(as_text, row)) for row in zip(*cells, strict=True))]
        self.header_rows = levels
        # A ticker that starts late shows nothing in the first rows.
        late = [name for name, column in zip(self._names, cells, strict=False) if not any(column)]
        found = {name: self._file.read([name], use_threads=False)[0].drop_null()[:1] for name in late}
        self.later = [[as_text(found[name][0].as_py()) if found.get(name) else "" for name in self._names]]

    def body(self, start: int, width: int, wanted: Sequence[int]) -> Body:
        table = self._file.read([self._names[position] for position in wanted], use_threads=False)
        columns = {key: _readable(table[self._names[key]].combine_chunks()) for key in wanted}
        return Body(columns, np.arange(1, len(table) + 1))


class Workbook(Grid):
    def __init__(self, path: Path, sheet: str | None) -> None:
        from python_calamine import CalamineError, CalamineWorkbook

        _check_stray_cells(path)
        try:
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                if sheet is not None and sheet not in book.sheet_names:
                    raise InputError(f"there is no sheet '{sheet}'; {suggest(sheet, book.sheet_names)}")
                names = book.sheet_names if sheet is None else [sheet]
                sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        except CalamineError as error:
            raise InputError(f"it is no readable workbook ({error}); unpack it, or export as CSV") from None
        heads = {name: _head(sheet) for name, sheet in sheets.items()}
        counts = {name: sum("number" in row for row in kinds_of(head)) for name, head in heads.items()}
        enough = max(min(20, max(counts.values())), 1)
        tables = [name for name in names if counts[name] >= enough] or names[:1]
        if len(tables) > 1:
            way = Way("choose one, as in", "sheet", tables)
            raise Refusal(f"several sheets hold tables: {', '.join(tables)}", "", way)
        chosen = sheets[tables[0]]
        check_size(chosen.height, chosen.width)
        self._rows = chosen.to_python(skip_empty_area=False, preserve_errors=True)
        self.head = heads[tables[0]]
        self.later = [list(map(as_text, self._rows[row])) for row in later_positions(len(self._rows))]

    def body(self, start: int, width: int, wanted: Sequence[int]) -> Body:
        rows = self._rows[start:]
        columns = {position: _column([row[position] for row in rows]) for position in wanted}
        return Body(columns, np.arange(start + 1, len(self._rows) + 1))


def _check_stray_cells(path: Path) -> None:
    """calamine stores every cell of the rectangle around a sheet's content, however empty that is."""
    with suppress(BadZipFile, zlib.error, RuntimeError), ZipFile(path) as book:  # calamine names the damage
        for member in book.infolist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                continue
            if member.file_size > 5 * MAX_BYTES:
                raise InputError(f"a sheet unpacks to {member.file_size:,} bytes; export it as CSV")
            count, column, row = 0, b"A", 1
            with book.open(member) as sheet:
                while chunk := sheet.read(1 << 22):
                    stated = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', chunk[:2000])
                    if stated and _column_number(stated[1]) * int(stated[2]) < member.file_size / 10:
                        break
                    if cells := re.findall(rb'c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', chunk):
                        count, row = count + len(cells), max(row, int(cells[-1][1]))
                        column = max({column, *(letters for letters, _ in cells)}, key=_column_number)
            if _column_number(column) * row > max(MAX_SPARSE_CELLS, 20 * count):
                raise InputError(
                    f"a sheet has {count:,} filled cells, but they reach to column {column.decode()} and row "
                    f"{row:,}; delete the stray cells far from the table, or copy it to a new workbook"
                )


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - ord("@")) for place, letter in enumerate(reversed(letters)))


def _head(sheet: Any) -> list[list[str]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=HEAD_ROWS, preserve_errors=True)
    return [list(map(as_text, row)) for row in rows]


def _column(cells: list[Any]) -> pa.Array:
    """Numbers where the workbook stores numbers, so that their decimal mark is never in question."""
    numbers = [cell if type(cell) in (int, float) else None for cell in cells]
    others = (as_text(cell) for cell, number in zip(cells, numbers, strict=True) if number is None)
    # Whole numbers lose nothing as text, where the error in a column of dates can still be seen.
    fractions = any(number % 1 for number in numbers if number)
    if fractions and all(kind_of(cell) in ("text", "empty") and not cell[:1].isdigit() for cell in others):
        return pa.array(numbers, pa.float64())
    return pa.array([as_text(cell) or None for cell in cells], pa.string())


def _labels(name: str, levels: int) -> list[str]:
    """pandas stores a column of a MultiIndex under the text of its tuple."""
    with suppress(ValueError, SyntaxError):
        if levels > 1 and isinstance(labels := ast.literal_eval(name), tuple) and len(labels) == levels:
            return list(map(str, labels))
    return ["" if name.startswith("__index_level_") else name] + [""] * (levels - 1)


def _readable(column: pa.Array) -> pa.Array:
    if pa.types.is_date(column.type):
        return column.cast(pa.timestamp("us"))
    if pa.types.is_decimal(column.type):
        return column.cast(pa.string()).cast(pa.float64())
    if any(test(column.type) for test in (pa.types.is_timestamp, pa.types.is_integer, pa.types.is_floating)):
        return column
    try:
        return column.cast(pa.string())
    except pa.ArrowException:  # lists, structures and raw bytes hold no prices
        return pa.nulls(len(column), pa.string())
