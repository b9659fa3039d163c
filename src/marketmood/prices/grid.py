"""A file as a grid of cells, whatever its format: a sample to look at, and whole columns on request."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from marketmood.core.arrays import Ints
from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_STEPS

HEAD_ROWS = 200  # the table must start within these
LATER_ROWS = 60  # spread over the rest, for columns that start late
MAX_COLUMNS = 20_000
MAX_BYTES = 10**9


@dataclass(frozen=True)
class Body:
    """Some columns of the rows below the header."""

    columns: dict[int, pa.Array]  # text, or numbers and timestamps where the format has types
    lines: Ints  # each row's place in the file, counted from 1
    misshapen: dict[int, str] = field(default_factory=dict)  # by row: why its cells cannot be trusted


class Grid(ABC):
    head: list[list[str]]
    later: list[list[str]]
    separator = ""
    row_word = "row"

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """What was worked out for one symbol, and serves the file's others too."""
        return {}

    header_rows: int | None = None  # where the format itself says

    @abstractmethod
    def body(self, start: int, width: int, wanted: Sequence[int]) -> Body:
        """The `wanted` columns from row `start` of the head on, where a row has `width` cells at most."""


def later_positions(rows: int) -> list[int]:
    if rows <= HEAD_ROWS:
        return []
    return np.unique(np.linspace(HEAD_ROWS, rows - 1, LATER_ROWS).astype(int)).tolist()


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_STEPS + HEAD_ROWS:
        raise InputError(f"it has {rows:,} rows, and the limit is {MAX_STEPS:,}; split or resample it")
    if columns > MAX_COLUMNS:
        raise InputError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}; export fewer")


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()
