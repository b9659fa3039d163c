"""Catching a `filter` that uses later prices. The tests hold the built-in methods to the same check.

A causal filter gives the same rows for the start of a series as for all of it. The last row before a cut is
the one that a peek of a single step changes, and it changes most where the filter's answer is about to move.
"""

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.observations import Observations
from marketmood.regimes.model import Model

_SHORTEST = 20
_SAME = 1e-5


def look_ahead(model: Model, seen: Observations, rows: Floats, cuts: int, rng: np.random.Generator) -> str:
    """Why `rows`, the filter's answer for all of `seen`, are not causal; empty if nothing shows it."""
    steps = np.arange(min(_SHORTEST, len(rows) - 1), len(rows))
    moves = np.abs(np.diff(rows, axis=0)).sum(axis=1)[steps - 2]
    # Half the cuts follow a move of the answer. Early ones are cheap, so they are the likelier.
    odds = (moves / max(moves.sum(), _SAME) + 1 / len(steps)) / np.sqrt(steps)
    ends = rng.choice(steps, min(cuts, len(steps)), replace=False, p=odds / odds.sum())
    for end in sorted({*ends.tolist(), len(rows) * 4 // 5}):
        try:
            differing = np.abs(model.filter(seen[:end]) - rows[:end]).max(axis=1) > _SAME
        except (ArithmeticError, LookupError, ValueError):
            continue  # A method may need more prices than this.
        if differing.any():
            if not np.allclose(model.filter(seen), rows, atol=_SAME):
                return "filter gives other rows each time, so it may look ahead; seed its random numbers"
            return (
                f"filter looks ahead: its row for step {differing.argmax():,} changes when the prices after "
                f"step {end - 1:,} are left out"
            )
    return _replays_its_fit(model, seen, rows)


def _replays_its_fit(model: Model, seen: Observations, rows: Floats) -> str:
    """A filter that hands back a path stored by `fit` passes every cut, and ignores the prices."""
    if np.count_nonzero(np.diff(rows.argmax(axis=1))) < 3:
        return ""
    backwards = seen[np.r_[0, len(seen) - 1 : 0 : -1]]
    try:
        ignored = np.allclose(model.filter(backwards), rows, atol=_SAME)
    except (ArithmeticError, LookupError, ValueError):
        return ""
    return "filter looks ahead: it gives the path that fit found, whatever the prices" if ignored else ""
