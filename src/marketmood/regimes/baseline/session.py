"""The U shape of a trading session's volatility, for rows with no times that hold only a few sessions.

A cycle of any shape is learned once it has repeated. Until then, regimes must beat this usual one.
"""

from functools import cache

import numpy as np

from marketmood.core.arrays import Floats

_LONGEST_SESSION = 1440  # rows
_SESSIONS = np.arange(0.25, 6, 1 / 20)  # how many the rows may hold
_PHASES = 32
_BLOCKS = 128  # that the rows are averaged in
_OPENINGS = (0.0, 1.0)  # the burst at the open, relative to the depth of the U


def session_factors(returns: Floats) -> Floats | None:
    """Each return's size in the U-shaped cycle that fits best, or None if there are too many rows.

    Their geometric mean is 1, so dividing the returns by them changes no density's unit.
    """
    rows, moved = len(returns), returns != 0
    if rows > _SESSIONS[-1] * _LONGEST_SESSION or not moved.any():
        return None
    sizes = np.sqrt(np.abs(returns))
    excess = moved * (sizes / sizes[moved].mean() - 1)
    totals = np.interp(np.linspace(0, rows, _BLOCKS + 1), np.arange(rows + 1), np.append(0, excess.cumsum()))
    matches = _templates() @ np.diff(totals).astype(np.float32)
    matches[:, rows > _SESSIONS * _LONGEST_SESSION] = -np.inf
    opening, count, phase = np.unravel_index(matches.argmax(), matches.shape)
    shape = _shape(_OPENINGS[opening], _SESSIONS[count], phase / _PHASES, rows)
    logs = 2 * np.log(np.maximum(1 + (shape @ excess) * shape, 0.2))
    return np.exp(logs - logs[moved].mean())


@cache
def _templates() -> np.ndarray:
    phases = np.arange(_PHASES)[:, None] / _PHASES
    shapes = [_shape(opening, _SESSIONS[:, None, None], phases, _BLOCKS) for opening in _OPENINGS]
    return np.array(shapes, np.float32)


def _shape(opening: float, sessions: float | Floats, phase: float | Floats, rows: int) -> Floats:
    """With mean 0 and length 1 along the last axis."""
    since_open = (phase + sessions * (np.arange(rows) + 0.5) / rows) % 1
    shape = (2 * since_open - 1) ** 2 + opening * np.exp(-20 * since_open)
    shape -= shape.mean(axis=-1, keepdims=True)
    return shape / np.linalg.norm(shape, axis=-1, keepdims=True)
