"""Moving a model's belief through a series with data errors and crashes in it.

The belief behind a forecast rests on the returns that were trusted at that time. When a later price changes
the verdict on an earlier move, the belief is rebuilt from that move on. Earlier forecasts stay as they were.
"""

from collections.abc import Callable
from copy import deepcopy

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.returns.bars import COLUMNS
from marketmood.returns.forecaster import Filter

# A model learns from a move at no more than the larger of these two sizes.
USUAL_CAP = 12.0  # times the train part's robust standard deviation
RECENT_CAP = 8.0  # times the mean size of the moves just before it, each held to the first cap
_RECENT_MOVES = 5


def capped(returns: Floats, scale: float) -> Floats:
    """The returns that models learn from. A crash out of the blue counts as a very large move, and no more.

    At full size, its square would outweigh years of other returns. Forecasts are scored on the full size.
    """
    result = returns.copy()
    large = np.flatnonzero(np.abs(returns) > USUAL_CAP * scale)
    sizes = np.pad(np.minimum(np.abs(returns), USUAL_CAP * scale), (_RECENT_MOVES, 0))
    before = sizes[large[:, None] + np.arange(_RECENT_MOVES)]
    caps = np.maximum(USUAL_CAP * scale, RECENT_CAP * before.mean(axis=1))
    result[large] = returns[large].clip(-caps, caps)
    return result


class Walker:
    """A belief, and the bars that it has taken in."""

    def __init__(self, start: Callable[[], Filter]) -> None:
        self._start, self.belief, self.seen = start, start(), np.empty((0, COLUMNS))
        self.buyers: list[Floats] = []  # from the last `catch_up`, for the returns that it took in
        self._settled: tuple[Filter, int] | None = None  # an earlier belief, and how many returns it had

    def catch_up(self, bars: Floats) -> Filter:
        """The belief after exactly these bars."""
        shared = min(len(bars), len(self.seen))
        # Compared as bits, so that a missing cell equals itself.
        differs = (bars[:shared].view(np.int64) != self.seen[:shared].view(np.int64)).ravel()
        shared = int(differs.argmax()) // COLUMNS if differs.any() else shared
        if shared < len(self.seen):
            settled, count = (
                self._settled if self._settled and self._settled[1] <= shared else (self._start(), 0)
            )
            take_in(settled, bars[count:shared])
            self._settled, self.belief = (settled, shared), deepcopy(settled)
        self.buyers, self.seen = take_in(self.belief, bars[shared:]), bars
        return self.belief


def take_in(belief: Filter, bars: Floats) -> list[Floats]:
    steps = [belief.advance(block, False) for block in belief.blocks(belief.inputs(bars)) if len(block)]
    return [one.buyers for one in steps if one.buyers is not None]
