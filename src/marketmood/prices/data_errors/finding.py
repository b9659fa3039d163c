"""One suspicious move or run of rows, and when it became known."""

import sys
from dataclasses import dataclass
from typing import Literal

NEVER = sys.maxsize
# Nothing is judged against fewer moves than this. The opening rows wait until so many have been seen.
REFERENCE_MOVES = 30
FEWEST_MOVES = 10
UNCHANGED = 1e-6  # a smaller log return is only the rounding of an adjusted price


@dataclass(frozen=True)
class Finding:
    """It covers the moves into rows `first` to `last`.

    A jump shifts all later prices. In a misprint or a frozen run, the prices before `last` are false.
    """

    kind: Literal["jump", "misprint", "frozen"]
    first: int
    last: int
    verdict: Literal["error", "real", "unclear", "withdrawn"]  # from all the prices
    reason: str
    since: int  # the first row at which the prices so far gave cause to leave it out
    until: int = NEVER  # the row at which they no longer did
    shift: float = 0.0  # of a jump: the part of the log return that is false
    could_be_real: bool = False  # of a jump: whether a real move of its size was plausible when it came
