"""Misprinted prices, missed splits and switches of unit.

Large moves are examined in order, each against the scale of the moves before it.

- A price that leaves its level and comes straight back is a misprint.
- A jump by a round factor, or by a factor that few real moves reach, is set aside at once. The next rows
  settle it: real news is followed by turbulence, and a change of unit by prices as calm as before.
"""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.robust import robust_scale
from marketmood.prices.data_errors.finding import FEWEST_MOVES, NEVER, REFERENCE_MOVES, UNCHANGED, Finding

AFTERMATH = 10  # moves that settle a jump, and the most rows that a misprint lasts
_FEWEST_AFTER = 3
_SCALE_MOVES = 100
_RECENT_MOVES = 5
_MEAN_ABSOLUTE = math.sqrt(2 / math.pi)  # of a standard Gaussian

# In standard deviations of the earlier moves.
_MISPRINT = 8.0
_JUMP = 12.0
_ROUND = 3.5  # the furthest that a move may be from a round factor
_CALM, _TURBULENT = 1.6, 2.0

# In log price.
_OVERNIGHT = 0.007  # splits happen overnight, when prices move by this much however fine the bars
_OFTEN_REAL = math.log(1.75)  # a smaller jump gets the benefit of the doubt
_RARELY_REAL = math.log(2.5)
NEVER_REAL = math.log(90)
_FACTORS = np.log([1.5, 2, 2.5, *range(3, 11), 12, 15, 20, 25, 30, 40, 50, *10.0 ** np.arange(2, 10)])
_LEAST_JUMP = _FACTORS[0] / (1 + 1 / _JUMP)


def find_jumps(moves: Floats, real: Collection[int], errors: Collection[int]) -> list[Finding]:
    """`moves[t]` is the log return into row t. `real` and `errors` are rows that the user has ruled on."""
    # A move that is rarely real says nothing of how calm prices are, or one error would excuse the next.
    sizes = np.abs(moves)
    huge = sizes > _RARELY_REAL
    moved = np.flatnonzero((sizes > UNCHANGED) & ~huge)
    if len(moved) < FEWEST_MOVES:
        return []
    suspects = {*np.flatnonzero(huge).tolist(), *_large(sizes, moved).tolist()}
    suspects |= {row + 1 for row in errors if row + 1 < len(moves)}
    rows = _worth_judging(sorted({row for row in suspects if row not in real} | {*errors}), sizes, errors)
    if not rows:
        return []
    ready = int(moved[REFERENCE_MOVES - 1]) if len(moved) >= REFERENCE_MOVES else NEVER
    trusted = np.where(huge, 0, moves)
    findings: list[Finding] = []
    departures: dict[int, float] = {}  # rows that may yet prove to open a misprint, with their scale
    for row in rows:
        since = max(row, ready)
        departures = {first: scale for first, scale in departures.items() if row - first <= AFTERMATH}
        for first, scale in departures.items():
            if _comes_back(moves[first : row + 1], scale, first in errors):
                _withdraw(findings, first, since)
                findings.append(Finding("misprint", first, row, "error", _misprint(moves[first]), since))
                trusted[first : row + 1], departures = 0, {}
                break
        else:
            departures[row] = scale = _scale(trusted, moved, row)
            if row in errors:
                reason = f"{_change(moves[row])}, which you named as an error"
                findings.append(Finding("jump", row, row, "error", reason, row, shift=moves[row]))
            elif jump := _jump(moves, moved, row, scale, since):
                findings.append(jump)
            else:
                continue
            trusted[row] = 0
    return findings


def _large(sizes: Floats, moved: Ints) -> Ints:
    """A quick sieve: the moves that dwarf the geometric mean of those before, which outliers hardly lift."""
    logs, count = sizes[moved], min(REFERENCE_MOVES, len(moved))
    totals = np.log(logs, out=logs).cumsum()
    # This is count * (log - margin), less the sum of the `count` logs before; in place, to spare copies.
    logs -= math.log(1.25 * _MISPRINT)
    logs *= count
    logs[: count + 1] -= totals[count - 1]
    logs[count + 1 :] += totals[: -count - 1]
    logs[count + 1 :] -= totals[count:-1]
    return moved[logs > 0]


def _worth_judging(rows: list[int], sizes: Floats, errors: Collection[int]) -> list[int]:
    """Without the lone moves that are too small for any round factor. A misprint takes two large moves."""
    return [
        row
        for before, row, after in zip([-NEVER, *rows], rows, [*rows[1:], NEVER], strict=False)
        if min(row - before, after - row) <= AFTERMATH
        or sizes[row] > _LEAST_JUMP
        or row == 1
        or row in errors
    ]


def _scale(trusted: Floats, moved: Ints, row: int) -> float:
    """The usual size of a move before `row`, or the size of the last few if a storm has begun."""
    place = int(np.searchsorted(moved, row))
    before = trusted[moved[max(place - _SCALE_MOVES, 0) : max(place, REFERENCE_MOVES)]]
    # The median takes over where errors that are not yet found crowd the top tenth.
    usual = min(robust_scale(before), 5 * robust_scale(before, 0.5))
    recent = np.abs(trusted[max(row - _RECENT_MOVES, 0) : row]).sum() / _RECENT_MOVES
    return max(usual, recent / _MEAN_ABSOLUTE)


def _comes_back(moves: Floats, scale: float, named: bool) -> bool:
    """Whether every price but the last is far from the level before, and the last is back at it."""
    *away, gap = np.abs(np.cumsum(moves)).tolist()
    if named:
        return gap < min(away) / 2
    needed = _MISPRINT if len(away) == 1 else _JUMP
    return min(away) > needed * math.hypot(scale, gap / math.sqrt(len(moves)))


def _withdraw(findings: list[Finding], first: int, row: int) -> None:
    """The jumps from `first` on were part of a misprint, which is known at `row`."""
    for place in range(max(len(findings) - AFTERMATH, 0), len(findings)):
        if (jump := findings[place]).first >= first:
            findings[place] = replace(jump, verdict="withdrawn", until=min(jump.until, row))


def _jump(moves: Floats, moved: Ints, row: int, scale: float, since: int) -> Finding | None:
    move = float(moves[row])
    size = abs(move)
    factor = float(_FACTORS[np.abs(_FACTORS - size).argmin()])
    miss = abs(size - factor)
    is_round = miss < _ROUND * max(scale, _OVERNIGHT) and size > _JUMP * math.hypot(scale, miss)
    if not (is_round or (size > _JUMP * scale and (size > _RARELY_REAL or row == 1))):
        return None
    change, shift = _change(move), math.copysign(factor, move) if is_round else move
    jump = Finding("jump", row, row, "error", "", since, shift=shift, could_be_real=size < _RARELY_REAL)
    if is_round and size > NEVER_REAL:
        return replace(jump, reason=f"{change}, as in a switch of unit or a misplaced decimal point")
    if row == 1:
        return replace(jump, reason=f"{change} from a first price that is far from all the next")

    # The larger the jump, the more turbulence it takes. Each move is capped, so that one cannot decide.
    turbulent = _MEAN_ABSOLUTE * max((_CALM if size < _OFTEN_REAL else _TURBULENT) * scale, size / 30)
    later = moved[np.searchsorted(moved, row, "right") :][:AFTERMATH]
    after = np.minimum(np.abs(moves[later]), 3 * turbulent)
    settled = np.flatnonzero(np.cumsum(after) > AFTERMATH * turbulent)
    until = int(later[settled[0]]) if len(settled) else NEVER
    if len(after) < _FEWEST_AFTER:
        return replace(jump, verdict="unclear", reason=f"{change}, and too few moves follow to judge it")
    if after.mean() > turbulent:
        return replace(jump, verdict="real", reason=f"{change}, and turbulent prices follow", until=until)
    if not is_round:
        return replace(jump, verdict="unclear", reason=f"{change}, no round factor, yet no turmoil follows")
    reason = f"{change}, as in {_split(shift)} or a switch of unit"
    if after.mean() > _MEAN_ABSOLUTE * max(_CALM * scale, size / 60):
        return replace(jump, verdict="unclear", reason=f"{reason}, but the prices after it are restless")
    return replace(jump, reason=f"{reason}, with calm prices after it")


def _change(move: float) -> str:
    return f"the price {'rises' if move > 0 else 'falls'} by a factor of {_factor(abs(move))}"


def _misprint(move: float) -> str:
    return f"{_change(move)} and comes straight back"


def _factor(size: float) -> str:
    return (
        f"{math.exp(size):,.0f}" if size > math.log(100) else f"{math.exp(size):.{3 if size > 0.1 else 5}g}"
    )


def _split(shift: float) -> str:
    many, few = round(math.exp(abs(shift)), 1).as_integer_ratio()
    return f"a {many}-for-{few} split" if shift < 0 else f"a {few}-for-{many} reverse split"
