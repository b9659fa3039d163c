"""Continuous processes: a herd, a flock, and a path from a file. Their true states are bands of the value."""

import csv
import math
from abc import abstractmethod
from bisect import bisect_left
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import fmean, pstdev, quantiles
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from marketmood.core.errors import suggest
from marketmood.core.limits import MAX_STATES, MAX_STEPS
from marketmood.core.paths import UsersFile
from marketmood.core.settings import KeyProblem, Settings
from marketmood.core.text import read_text
from marketmood.market.agents.views import MAX_LOOKBACK
from marketmood.market.herding_options import HerdRule
from marketmood.market.holders.options import HolderNetworkOptions

MAX_FLOCK = 100_000
MAX_FLOCK_PAIRS = 10**12
MAX_PATH_BYTES = 2**28
# A file with no more values than this holds states, and not a continuous path.
_FEW_VALUES = 8


class Banded(Settings):
    strength: float = Field(1.0, gt=0, description="Multiplies the path.")
    bands: int | tuple[float, ...] | None = Field(
        None, description="How many true states, or the cuts between."
    )

    @field_validator("bands", mode="before")
    @classmethod
    def _few_and_rising(cls, bands: Any) -> Any:
        if isinstance(bands, list | tuple) and all(isinstance(cut, int | float) for cut in bands):
            possible = len(bands) < MAX_STATES and all(low < high for low, high in pairwise(bands))
        else:
            possible = bands is None or (type(bands) is int and 1 <= bands <= MAX_STATES)
        if not possible:
            raise ValueError(f"should be a count up to {MAX_STATES}, or rising cut points, not {bands!r:.60}")
        return bands

    @property
    @abstractmethod
    def cuts(self) -> tuple[float, ...]:
        """Rising, before `strength`. A value on a cut belongs to the band below."""

    @property
    @abstractmethod
    def values(self) -> tuple[float, ...]:
        """A typical value of each band, from the lowest."""


class Mood(Banded):
    """A crowd's mood, from -1 to 1."""

    @model_validator(mode="after")
    def _cuts_inside(self) -> Self:
        if any(abs(cut) >= 1 for cut in self.cuts):
            raise KeyProblem("bands", "the mood runs from -1 to 1, so cut points should lie between those")
        if self.strength > 20:
            raise KeyProblem("strength", f"should be at most 20, not {self.strength:g}")
        return self

    @property
    def cuts(self) -> tuple[float, ...]:
        bands = 3 if self.bands is None else self.bands
        return bands if isinstance(bands, tuple) else tuple(2 * i / bands - 1 for i in range(1, bands))

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(self.strength * (low + high) / 2 for low, high in pairwise((-1, *self.cuts, 1)))


class Herding(HerdRule, Mood):
    kind: Literal["herding"] = "herding"
    network: HolderNetworkOptions | None = Field(None, description="Its holders replace agents and degree.")
    feedback: float = Field(0.0, ge=-1e3, le=1e3, description="Chance of switching, per unit of log return.")
    memory: int = Field(10, ge=1, le=MAX_LOOKBACK, description="Steps over which that return is measured.")

    @model_validator(mode="after")
    def _probabilities(self) -> Self:
        if not self.network:
            self.check_probability()
        return self


class Flocking(Mood):
    kind: Literal["flocking"] = "flocking"
    agents: int = Field(100, ge=2, le=MAX_FLOCK, description="The size of the flock.")
    density: float = Field(4.0, ge=1e-6, le=1e3, description="Agents per unit of area; each sees 1 unit far.")
    speed: float = Field(0.03, ge=0, le=1e3, description="Distance flown in a step.")
    noise: float = Field(2.0, ge=0, le=6.2832, description="The width of the random turn, in radians.")

    @property
    def pairs(self) -> float:
        """About how many distances a step measures."""
        return self.agents * min(self.agents, 1 + 9 * self.density)

    @property
    def side(self) -> float:
        return math.sqrt(self.agents / self.density)


class FilePath(Banded):
    file: UsersFile = Field(description="A CSV file with a value in each row, oldest first.")
    column: str | None = Field(None, description="The heading of the values; by default the last column.")
    standardise: bool = Field(False, description="Shift and scale the values to mean 0 and sd 1 first.")

    @property
    def path(self) -> list[float]:
        """Before `strength`."""
        return self._path

    # Cached under a private name, or pydantic would list it among the fields.
    @cached_property
    def _path(self) -> list[float]:
        path = _read_column(self.file, self.column)
        if not self.standardise:
            return path
        mean, sd = fmean(path), pstdev(path) or 1.0
        return [(value - mean) / sd for value in path]

    @cached_property
    def _bands(self) -> list[list[float]]:
        """The values in each band that has any."""
        ordered, distinct = sorted(self.path), sorted(set(self.path))
        if isinstance(self.bands, tuple):
            cuts = list(self.bands)
        elif len(distinct) <= (self.bands or _FEW_VALUES):
            cuts = distinct
        else:
            cuts = quantiles(ordered, n=self.bands or 3, method="inclusive")
        bands: dict[int, list[float]] = {}
        for value in ordered:
            bands.setdefault(bisect_left(cuts, value), []).append(value)
        return list(bands.values())

    @property
    def cuts(self) -> tuple[float, ...]:
        return tuple(band[-1] for band in self._bands[:-1])

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(self.strength * fmean(band) for band in self._bands)


def _read_column(file: Path, column: str | None) -> list[float]:
    if file.stat().st_size > MAX_PATH_BYTES:
        raise KeyProblem("file", f"{file} is over the limit of {MAX_PATH_BYTES >> 20} MB")
    lines = read_text(file).strip().splitlines()
    delimiter = next((mark for mark in "\t;" if lines and mark in lines[0]), ",")
    try:
        rows = list(csv.reader(lines, delimiter=delimiter)) or [[""]]
    except csv.Error as error:
        raise KeyProblem("file", f"{file} is not a CSV file: {error}") from None
    headings = [cell.strip() for cell in rows[0]]
    if column is not None and column not in headings:
        raise KeyProblem("column", f"{file} has no column '{column}'; {suggest(column, headings):.200}")
    place = len(headings) - 1 if column is None else headings.index(column)
    first = int(column is not None or _number(headings[place], delimiter) is None)
    path = []
    for line, row in enumerate(rows[first:], first + 1):
        if len(row) != len(headings):
            raise KeyProblem(
                "file", f"{file}, line {line}: has {len(row)} cells, and line 1 has {len(headings)}"
            )
        value = _number(row[place], delimiter)
        if value is None or not math.isfinite(value):
            raise KeyProblem("file", f"{file}, line {line}: {row[place]!r:.40} is not a number")
        path.append(value)
    if not 0 < len(path) <= MAX_STEPS:
        raise KeyProblem("file", f"{file} has {len(path):,} values, and should have 1 to {MAX_STEPS:,}")
    return path


def _number(cell: str, delimiter: str) -> float | None:
    try:
        # Spreadsheets that write decimal commas separate cells with semicolons.
        return float(cell.replace(",", ".") if delimiter == ";" else cell)
    except ValueError:
        return None
