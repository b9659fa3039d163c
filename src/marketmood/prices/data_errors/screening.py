"""The one check for data errors, which every fit and forecast of real prices passes through.

A move is judged with the help of the rows after it. Output that looks back over the whole series uses
`hindsight`. Walk-forward output uses `as_of`, which knows only the prices up to a row.
"""

import warnings
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from shlex import quote
from typing import Any, NamedTuple

import numpy as np

from marketmood.core.arrays import Floats, as_prices, index_of
from marketmood.core.errors import InputError
from marketmood.prices.data_errors.finding import NEVER, UNCHANGED, Finding
from marketmood.prices.data_errors.frozen import find_frozen
from marketmood.prices.data_errors.jumps import AFTERMATH, NEVER_REAL, find_jumps
from marketmood.prices.data_errors.options import EVERY_ROW, DataErrorOptions
from marketmood.prices.data_errors.rows import find_rows, row_name

_MOST_NAMED = 20


class DataErrorWarning(UserWarning):
    """Some moves were left out as data errors. The message names their rows."""


class Repaired(NamedTuple):
    """One entry per row."""

    prices: Floats  # in the unit of the opening rows; a false price repeats the last true one
    kept: np.ndarray  # False where the move into the row is left out
    false: np.ndarray  # True where the price is misprinted or frozen

    def with_gaps(self) -> Floats:
        """The prices, with NaN for the false ones."""
        return np.where(self.false, np.nan, self.prices) if self.false.any() else self.prices


@dataclass(frozen=True, repr=False, eq=False)
class Screening:
    prices: Floats  # as given
    index: Any  # their pandas index, or None
    findings: tuple[Finding, ...]

    def hindsight(self) -> Repaired:
        """From all the prices."""
        return _repair(self.prices, [one for one in self.findings if one.verdict in ("error", "unclear")])

    def as_of(self, end: int) -> Repaired:
        """The rows before `end`, as they stood then. A suspicious jump is left out until it proves real."""
        return _repair(self.prices[:end], [one for one in self.findings if one.since < end <= one.until])

    def spans(self, first: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
        """Rows `first` to `end`, cut wherever an earlier row is judged anew.

        For each (first, end), a causal filter of `as_of(end)` gives causal results for rows `first` to `end`.
        """
        end = len(self.prices) if end is None else end
        cuts = {one.until for one in self.findings}
        cuts |= {one.since for one in self.findings if one.since > one.first or one.first <= AFTERMATH}
        return pairwise([first, *sorted(cut for cut in cuts if first < cut < end), end])

    def pending_rows(self) -> list[int]:
        """The rows of jumps that were set aside when they came, although they could have been real."""
        return [one.first for one in self.findings if one.could_be_real and one.since == one.first]

    def in_latest_unit(self) -> Floats:
        """The prices of `hindsight`, on the scale of the latest ones. A last price alone cannot set that."""
        repaired = self.hindsight().prices
        unconfirmed = any(
            one.first == len(repaired) - 1 and abs(one.shift) > NEVER_REAL for one in self.findings
        )
        row = np.flatnonzero(~np.isnan(repaired))[-1 - unconfirmed]
        return repaired * (self.prices[row] / repaired[row])

    def notes(self) -> list[str]:
        """A sentence for each move that was left out, or set aside for a while."""
        told = [one for one in self.findings if one.verdict != "withdrawn"]
        notes = [
            f"{'Kept as real' if one.verdict == 'real' else 'Left out as a data error'}, at "
            f"{self._place(one)}: {one.reason}."
            for one in told[:_MOST_NAMED]
        ]
        if len(told) > _MOST_NAMED:
            notes.append(f"The same goes for {len(told) - _MOST_NAMED:,} later places.")
        if errors := [one for one in told if one.verdict == "error"]:
            notes.append(f"To keep such a move, pass {self._way_out('real_move', errors[:1])}.")
        return notes

    def warn(self, depth: int = 1) -> None:
        """Tell a library user what was left out. Their call is `depth` functions above the caller."""
        if any(one.verdict == "error" for one in self.findings):
            warnings.warn(" ".join(self.notes()), DataErrorWarning, stacklevel=2 + depth)

    def refuse_if_unclear(self) -> None:
        if unclear := [one for one in self.findings if one.verdict == "unclear"][:_MOST_NAMED]:
            places = "; ".join(f"at {self._place(one)} {one.reason}" for one in unclear)
            raise InputError(
                f"cannot tell a real move from a data error: {places}. If it is real, pass "
                f"{self._way_out('real_move', unclear)}. If it is an error, pass "
                f"{self._way_out('data_error', unclear)} to leave that move out"
            )

    def _place(self, finding: Finding) -> str:
        name = row_name(self.index, finding.first)
        return f"step {name}" if name.isdecimal() else name

    def _way_out(self, option: str, findings: list[Finding]) -> str:
        names = [row_name(self.index, one.first) for one in findings]
        flags = " ".join(f"--{option.replace('_', '-')} {quote(name)}" for name in names)
        return f"{flags} ({option}s={names})"


def screen(
    prices: Any, real_moves: Any = (), data_errors: Any = (), *, refuse: bool = True, strict: bool = True
) -> Screening:
    """Find the data errors in prices, some of which may be NaN. With `refuse`, an unclear move is refused.

    `real_moves` and `data_errors` name rows, by label or for an array by position, and overrule the evidence.
    Without `strict`, a name that matches no row is passed over, since several series may share the names.
    """
    values, index = as_prices(prices, missing=True), index_of(prices)
    options = DataErrorOptions.parse({"real_moves": real_moves, "data_errors": data_errors})
    gaps = np.isnan(values)
    rows = np.flatnonzero(~gaps) if gaps.any() else range(len(values))
    logs, moves = np.log(values if len(rows) == len(values) else values[rows]), np.zeros(len(rows))
    np.subtract(logs[1:], logs[:-1], out=moves[1:])

    def named(option: str) -> set[int]:
        names = [name for name in getattr(options, option) if (option, name) != ("real_moves", EVERY_ROW)]
        places = [row for name in names for row in find_rows(index, len(values), name, option, strict)]
        # No move leads into the first row, so naming it means the move out of it.
        return {min(max(bisect_left(rows, place), 1), len(rows) - 1) for place in places} - {0}

    real, errors = named("real_moves"), named("data_errors")
    if both := real & errors:
        raise InputError(f"{row_name(index, rows[min(both)])} is named both as a real move and as an error")
    still = {row for row in errors if abs(moves[row]) <= UNCHANGED}
    ruled = range(len(moves)) if EVERY_ROW in options.real_moves else real
    found = [*find_jumps(moves, ruled, errors - still), *find_frozen(moves, ruled, still)]
    findings = [_among(rows, one) for one in sorted(found, key=lambda one: one.first)]
    screening = Screening(values, index, tuple(findings))
    if refuse:
        screening.refuse_if_unclear()
    return screening


def _among(rows: np.ndarray | range, finding: Finding) -> Finding:
    """With its positions counted among all rows, and not only among those that have a price."""
    places = finding.first, finding.last, finding.since, finding.until
    first, last, since, until = (int(rows[place]) if place < len(rows) else NEVER for place in places)
    return replace(finding, first=first, last=last, since=since, until=until)


def _repair(given: Floats, findings: list[Finding]) -> Repaired:
    prices, kept, false = given.copy(), np.ones(len(given), bool), np.zeros(len(given), bool)
    if jumps := [one for one in findings if one.kind == "jump"]:
        shifts = np.zeros(len(given))
        shifts[[one.first for one in jumps]] = [one.shift for one in jumps]
        shifts = np.cumsum(shifts)
        # Where the very first prices are the odd ones, they are rescaled, and not all the others.
        prices *= np.exp(shifts[: AFTERMATH + 1][-1] - shifts)
    for one in findings:
        kept[one.first : one.last + 1] = False
        if one.kind != "jump":
            prices[one.first : one.last], false[one.first : one.last] = prices[one.first - 1], True
    return Repaired(prices, kept, false)
