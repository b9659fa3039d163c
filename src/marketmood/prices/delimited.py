"""Delimited text. pyarrow reads the rows of the usual width, and `csv` the few others."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from io import BytesIO, TextIOWrapper
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from marketmood.core.errors import InputError
from marketmood.core.text import decoded, find_separator, split_lines
from marketmood.prices.cells import MISSING, kind_of, kinds_of
from marketmood.prices.grid import HEAD_ROWS, LATER_ROWS, Body, Grid, check_size

_LINE = re.compile(rb"[^\n]*\n")


class Delimited(Grid):
    row_word = "line"

    def __init__(self, path: Path, encoding: str | None) -> None:
        if (text := decoded(path, encoding)) is None:
            what = f"text in {encoding}" if encoding else "text, Parquet or a workbook"
            raise InputError(f"it is not {what}; unpack it, or name its encoding with --encoding")
        data = text.encode()
        del text
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self._ended = data.endswith(b"\n")
        self._data = data = data if self._ended else data + b"\n"
        self._lines = data.count(b"\n")
        self._starts = [0]
        while len(self._starts) <= min(HEAD_ROWS, self._lines):
            self._starts.append(data.index(b"\n", self._starts[-1]) + 1)
        head = data[: self._starts[-1]].decode().split("\n")[:-1]
        if re.match(r"\s*(<!doctype|<html|<\?xml|[{\[]\s*[\"{\[])", "".join(head[:5]), re.IGNORECASE):
            raise InputError("it holds a web page or JSON, not a table; download the prices again as CSV")
        self.separator = _separator(head)
        self.head = _aligned(head) if self.separator == " " else split_lines(head, self.separator)
        check_size(self._lines, max(map(len, self.head)))
        self.later = split_lines(self._later_lines(), self.separator)

    def body(self, start: int, width: int, wanted: Sequence[int]) -> Body:
        usual = Counter(len(row) for row in self.head[start:] + self.later if any(row)).most_common(1)[0][0]
        # pyarrow cannot skip runs of spaces, and takes a quote after a space for text.
        spaced = self.separator == " " or f'{self.separator} "'.encode() in self._data[: self._starts[-1]]
        even = not spaced and max(wanted) < usual <= width
        body = self._read_even(start, usual, width, wanted) if even else None
        body = body or self._read_uneven(start, width, wanted)
        last = split_lines([self._data[self._data.rfind(b"\n", 0, -1) + 1 : -1].decode()], self.separator)[0]
        if not self._ended and len(last) == max(wanted) + 1 < usual:
            body.misshapen[len(body.lines) - 1] = "the file ends in the middle of this row"
        return body

    def _later_lines(self) -> list[str]:
        places = np.linspace(self._starts[-1], len(self._data) - 1, LATER_ROWS).astype(int).tolist()
        starts = {self._data.rfind(b"\n", 0, place) + 1 for place in places if place >= self._starts[-1]}
        found = (_LINE.match(self._data, start) for start in sorted(starts))
        return [line[0][:-1].decode() for line in found if line]

    def _read_even(self, start: int, usual: int, width: int, wanted: Sequence[int]) -> Body | None:
        """None unless each line is one row and nearly all have the usual width."""
        odd: dict[int, str] = {}

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            odd[row.number - 1] = row.text
            return "skip" if len(odd) < 10_000 else "error"

        names = [str(position) for position in wanted]
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(pa.py_buffer(self._data)[self._starts[start] :]),
                arrow_csv.ReadOptions(use_threads=False, column_names=list(map(str, range(usual)))),
                arrow_csv.ParseOptions(
                    delimiter=self.separator, ignore_empty_lines=False, invalid_row_handler=set_aside
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    include_columns=names,
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[cell for cell in MISSING if not cell.isupper()],  # NA is a ticker
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return None
        rows = self._lines - start
        if len(table) + len(odd) != rows:
            return None
        columns = {position: table[str(position)].combine_chunks() for position in wanted}
        lines = np.arange(start + 1, self._lines + 1)
        if not odd:
            return Body(columns, lines)
        others, misshapen = _gather(split_lines(odd.values(), self.separator), width, wanted)
        places = list(odd)
        order = np.argsort(np.concatenate([np.delete(np.arange(rows), places), places]), kind="stable")
        columns = {key: pa.concat_arrays([columns[key], others[key]]).take(order) for key in wanted}
        return Body(columns, lines, {places[row]: why for row, why in misshapen.items()})

    def _read_uneven(self, start: int, width: int, wanted: Sequence[int]) -> Body:
        text = TextIOWrapper(BytesIO(self._data[self._starts[start] :]), "utf-8")
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=True, strict=True)
        lines = [start + 1]

        def rows() -> Iterable[list[str]]:
            for row in reader:
                lines.append(start + reader.line_num + 1)
                yield row

        try:
            columns, misshapen = _gather(rows(), width, wanted)
        except csv.Error:
            raise InputError(f"line {lines[-1]}: a quotation mark is out of place; remove it") from None
        return Body(columns, np.array(lines[:-1]), misshapen)


def _gather(
    rows: Iterable[list[str]], width: int, wanted: Sequence[int]
) -> tuple[dict[int, pa.Array], dict[int, str]]:
    cells: dict[int, list[str | None]] = {position: [] for position in wanted}
    misshapen = {}
    for number, row in enumerate(rows):
        for position, column in cells.items():
            column.append((row[position] or None) if position < len(row) else None)
        if any(cell.strip() for cell in row[width:]):
            misshapen[number] = f"it has {len(row)} cells for {width} columns, as when 1,234 has no quotes"
    return {position: pa.array(column, pa.string()) for position, column in cells.items()}, misshapen


def _separator(head: list[str]) -> str:
    """The one that cuts out the most dates and numbers. Spaces are the last resort."""
    lines = [line[:2000].strip(" ") for line in head if line.strip()]
    if _is_one_column(lines):
        return ";"
    lines = lines[:1] + lines[1:][-40:]
    best = find_separator(lines, _score)
    by_best, by_spaces = (_score(split_lines(lines, separator)) for separator in (best, " "))
    return best if by_best > len(lines) / 8 or not by_spaces else " "


def _score(rows: list[list[str]]) -> float:
    kinds = kinds_of([row for row in rows if len(row) > 1])
    return sum(1 + ("date" in row) - row.count("text") / len(row) for row in kinds if "number" in row)


def _aligned(lines: list[str]) -> list[list[str]]:
    """Rows separated by spaces. In a printed table, each word of the header names the column below it."""
    rows = split_lines(lines, " ")
    if any(row[-1] == "\\" or (len(row) > 1 and set(row) <= {"..", "..."}) for row in rows if row):
        raise InputError("it is a frame that was wrapped or cut short in printing; save it with .to_csv()")
    first = next((row for row, kinds in enumerate(kinds_of(rows)) if kinds.count("number")), 0)
    spans = [cell.span() for cell in re.finditer(r"\S+", lines[first])]
    for row, line in enumerate(lines[:first] if len(spans) == len(rows[first]) else []):
        titles: dict[int, tuple[int, int]] = {}  # by column: where its title starts and ends
        for word in re.finditer(r"\S+", line):
            below = int(np.argmin([max(start - word.end(), word.start() - end) for start, end in spans]))
            titles[below] = titles.get(below, word.span())[0], word.end()
        if "  " in line and all(
            start == spans[j][0] or end == spans[j][1] for j, (start, end) in titles.items()
        ):
            rows[row] = [line[slice(*titles.get(j, (0, 0)))] for j in range(len(spans))]
    return rows


def _is_one_column(lines: list[str]) -> bool:
    """Under a header of one cell, the comma in 12,5 separates nothing."""
    if len(lines) < 2 or re.search("[\t;|,]", lines[0]) or kind_of(lines[0]) != "text":
        return False
    return all(" " not in line and kind_of(line.strip('"')) in ("number", "empty") for line in lines[1:20])
