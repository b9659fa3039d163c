"""Telling when a market has stopped being one."""

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.errors import InputError

# A price this many times past anything that the settings account for has run away.
RUNAWAY = 100
_SHORTEST_FREEZE = 20


class MarketFailure(InputError):
    """A market that froze or exploded. A sweep counts it as a failed replicate."""


def freeze(volume: Ints, participation: Floats) -> str | None:
    """Why the market is frozen, if nobody traded in the later half of the steps at which it was open."""
    if volume[-1] or len(volume) < _SHORTEST_FREEZE:
        return None
    trades = np.flatnonzero(volume)
    since = trades[-1] + 1 if len(trades) else 0
    is_open = participation.max(axis=1) > 0
    # A thin market's usual wait between trades is no freeze.
    idle, usual = is_open[since:].sum(), since / max(len(trades), 1)
    if since and idle < max(is_open.sum() / 2, _SHORTEST_FREEZE * usual):
        return None
    when = f"after step {since - 1:,} of {len(volume):,}" if since else f"in any of its {len(volume):,} steps"
    return (
        f"the market froze: nobody traded {when}. Bids and offers must both come, be affordable and cross; "
        "try more sentiment traders, more participation, a weaker sentiment or, on the book, a finer tick"
    )


def runaway(prices: Floats, anchors: Floats, tick: float) -> str | None:
    """Why the market exploded or collapsed, if it did. `anchors` are prices that the settings account for."""
    if (floored := prices < 1.5 * tick).any():
        return f"the market collapsed to one tick at step {floored.argmax():,}; try a finer tick"
    outside = (prices > anchors.max() * RUNAWAY) | (prices < anchors.min() / RUNAWAY)
    if not outside.any():
        return None
    step = int(outside.argmax())
    return (
        f"the market {'exploded' if prices[step] > anchors.max() else 'collapsed'}: the price reached "
        f"{prices[step]:.3g} at step {step:,}, where cash and sentiment explain {anchors.min():.3g} to "
        f"{anchors.max():.3g}. Try fewer or less bold trend followers, or a lower volatility"
    )
