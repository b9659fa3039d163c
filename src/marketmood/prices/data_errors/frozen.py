"""Runs of one repeated price that are too long for the series' own habit of standing still."""

import math
from collections.abc import Collection

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.prices.data_errors.finding import FEWEST_MOVES, NEVER, REFERENCE_MOVES, UNCHANGED, Finding

_SHORTEST = 4
_HABIT_ROWS = 500
_CHANCE = 1e-8
_LONGER = 3  # times the longest earlier run, since quiet spells come in clusters


def find_frozen(moves: Floats, real: Collection[int], errors: Collection[int]) -> list[Finding]:
    """`moves[t]` is the log return into row t. `real` and `errors` are rows that the user has ruled on."""
    still = (moves <= UNCHANGED) & (moves >= -UNCHANGED)
    still[0] = False
    if not 0 < np.count_nonzero(still) < len(moves) - FEWEST_MOVES:
        return []
    moved = np.flatnonzero(~still)[1:]
    ready = int(moved[REFERENCE_MOVES - 1]) if len(moved) >= REFERENCE_MOVES else NEVER
    firsts, ends = np.flatnonzero(np.diff(still, append=False)).reshape(-1, 2).T + 1
    lengths = ends - firsts
    named = {int(np.searchsorted(firsts, row, "right")) - 1 for row in errors}
    usual = lengths.copy()  # the runs that show the habit; a frozen one counts as 0
    findings = []
    for run in sorted({*np.flatnonzero(lengths >= _SHORTEST).tolist(), *named}):
        first, end, length = int(firsts[run]), int(ends[run]), int(lengths[run])
        usual[run] = 0
        # The habit is that of the last moves before the run, or of the opening moves.
        place = int(np.searchsorted(moved, first))
        habit = moved[max(place - _HABIT_ROWS, 0) : max(place, REFERENCE_MOVES)]
        others = usual[slice(*np.searchsorted(firsts, [habit[0] if place > _HABIT_ROWS else 0, habit[-1]]))]
        share = (others.sum() + 1) / (others.sum() + len(habit) + 2)
        limit = max(_SHORTEST, math.ceil(math.log(_CHANCE, share)), _LONGER * int(others.max(initial=0)))
        if run in named or (length >= limit and not any(row in real for row in range(first, end))):
            since = first if run in named else max(first + limit - 1, ready)
            reason = f"the price is frozen for {length:,} rows"
            # The move that ends the run makes up for all of it, so it is no step's return either.
            findings.append(Finding("frozen", first, end, "error", reason, since))
        else:
            usual[run] = length
    return findings
