"""The path of a series, summed up in exponential averages. Sizes are in units of the usual move.

One function takes in a step, for a real series and for eight simulated paths at once.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import FUSED, clip, exp, log
from marketmood.core.numerics.lanes import constant, load, store, where_above

# The averages that become features: what each follows, and its half-life in steps.
AVERAGES = (
    *(("size", life) for life in (1.5, 6, 25, 120)),
    *(("return", life) for life in (1, 5, 25)),
    *(("range", life) for life in (0.7, 3, 12, 60)),
    ("gap", 8),
    *(("volume", life) for life in (0.1, 4)),
    *(("market_size", life) for life in (0.7, 5)),
    *(("market_return", life) for life in (1, 5)),
    ("surprise", 10),
)
COUNT = len(AVERAGES)
_SIZE, _RETURN, _RANGE, _GAP, _VOLUME, _MARKET_SIZE, _MARKET_RETURN, _SURPRISE = 0, 4, 7, 11, 12, 14, 16, 18
# The rest of the state: two levels of the log volume, and the last return over the usual size.
_SLOW_VOLUME, _FAST_VOLUME, LAST = COUNT, COUNT + 1, COUNT + 2
_RATES = 1 - 0.5 ** (1 / np.array([*(life for _, life in AVERAGES), 20, 5]))
_ROOTS = np.sqrt([life for _, life in AVERAGES])
_LARGEST_MOVE = 7.0  # times the usual size; a larger one is a one-off, and counts as this
_WILDEST_RANGE = 10.0  # times the usual range and the move together; a wider one is a misprint
_PRESENT = -1e300  # every number but NaN is above it


def first_state(size: float) -> Floats:
    levels = {"size": size, "range": size, "gap": 0.4 * size, "market_size": 1.0, "surprise": 0.01}
    return np.array([[*(levels.get(kind, 0.0) for kind, _ in AVERAGES), np.nan, np.nan, 0.0]])


@register_jitable(fastmath=FUSED, forceinline=True)
def _follow(state: Floats, first: int, end: int, value: Any) -> None:
    for k in range(first, end):
        store(state, 0, k, load(state, 0, k) + _RATES[k] * (value - load(state, 0, k)))


@register_jitable(fastmath=FUSED, forceinline=True, error_model="numpy")
def _take_in(
    state: Floats,
    move: Any,
    span: Any,
    gap: Any,
    volume: Any,
    market_size: Any,
    market_return: Any,
    range_share: float,
) -> Any:
    """Gives the step's surprise, from 0 to 1. What is missing is filled in from the move."""
    usual = load(state, 0, _SIZE + 2)
    recent = load(state, 0, _SIZE + 1)
    usual_span = load(state, 0, _RANGE + 2)
    relative, basis = move / usual, 0.5 * (usual + recent)
    size = where_above(move, 0.0, move, 0.0 - move)
    surprise = clip((size / basis - 2.5) * (1 / 3), 0.0, 1.0)
    relative = clip(relative, -_LARGEST_MOVE, _LARGEST_MOVE)
    size = where_above(relative, 0.0, relative, 0.0 - relative) * usual

    sound = _WILDEST_RANGE * (usual_span + size) - span
    span = where_above(
        sound, 0.0, clip(span / usual_span, 0.05, _LARGEST_MOVE) * usual_span, 0.6 * recent + 0.4 * size
    )
    gap = where_above(gap, 0.0, gap, 0.0 - gap)
    jump = where_above(sound, 0.0, where_above(gap, _PRESENT, gap, size), size) / basis
    gap = where_above(
        sound,
        0.0,
        where_above(gap, _PRESENT, clip(gap / usual, 0.0, _LARGEST_MOVE) * usual, 0.4 * size),
        0.4 * size,
    )

    excess = where_above(
        volume - load(state, 0, _SLOW_VOLUME), _PRESENT, volume - load(state, 0, _SLOW_VOLUME), 0.0
    )
    burst = clip((volume - load(state, 0, _FAST_VOLUME) - 0.3) * (1 / 0.7), 0.0, 1.0)
    surprise = where_above(volume, _PRESENT, burst * clip(0.5 * jump, 0.0, 1.0), surprise)
    for k in (_SLOW_VOLUME, _FAST_VOLUME):
        level = where_above(load(state, 0, k), _PRESENT, load(state, 0, k), volume)
        store(
            state,
            0,
            k,
            where_above(volume, _PRESENT, level + _RATES[k] * clip(volume - level, -3.0, 3.0), level),
        )

    own = (range_share * span + (1 - range_share) * size) / (
        range_share * load(state, 0, _RANGE + 3) + (1 - range_share) * usual
    )
    _follow(state, _SIZE, _RETURN, size + 0.01)
    _follow(state, _RETURN, _RANGE, relative * usual)
    _follow(state, _RANGE, _GAP, span)
    _follow(state, _GAP, _VOLUME, gap)
    _follow(state, _VOLUME, _MARKET_SIZE, clip(excess, -1.5, 1.5))
    _follow(
        state, _MARKET_SIZE, _MARKET_RETURN, where_above(market_size, _PRESENT, market_size, 0.6 + 0.4 * own)
    )
    _follow(
        state, _MARKET_RETURN, _SURPRISE, where_above(market_return, _PRESENT, market_return, 0.45 * relative)
    )
    _follow(state, _SURPRISE, COUNT, surprise)
    store(state, 0, LAST, clip(relative, -3.0, 3.0))
    return surprise


@register_jitable(fastmath=FUSED, forceinline=True, error_model="numpy")
def _describe(state: Floats, out: Floats, row: int) -> None:
    """The features: logs of sizes, and signed averages over the usual size."""
    usual = load(state, 0, _SIZE + 2)
    for k in range(COUNT):
        value = load(state, 0, k)
        if k < _RETURN or _RANGE <= k < _VOLUME:
            value = log(value + 0.1 * usual)
        elif k < _RANGE:
            value = value * _ROOTS[k] / usual
        elif _MARKET_SIZE <= k < _MARKET_RETURN:
            value = log(value + 0.1)
        elif _MARKET_RETURN <= k < _SURPRISE:
            value = value * _ROOTS[k]
        elif k == _SURPRISE:
            value = log(50.0 * value + 0.33) * (1 / 3)
        store(out, row, k, value)
    store(out, row, COUNT, load(state, 0, LAST))


@kernel(fastmath=FUSED)
def features_before(state: Floats, steps: Floats, range_share: float) -> tuple[Floats, Floats]:
    """The features before each step, with the last return as a last column; and each step's surprise.

    A row of `steps` has the arguments of `_take_in`. A step without a move changes nothing.
    """
    out, surprises = np.empty((len(steps), COUNT + 1)), np.zeros(len(steps))
    for t in range(len(steps)):
        _describe(state, out, t)
        move, span, gap, volume, market_size, market_return = steps[t]
        if move != 0:
            surprises[t] = _take_in(state, move, span, gap, volume, market_size, market_return, range_share)
    return out, surprises


@kernel(fastmath=FUSED)
def simulate_paths(
    first: Floats,  # the state, (1, K)
    weights: Floats,  # of the features, and then of the last return in the location
    offsets: Floats,  # (horizon,): the rest of the log scale
    noise: Floats,  # (groups, horizon, lanes), in scales, NaN for no move; replaced by the returns
    ranges: Floats,  # the same shape: the noise in the range
    rule: Floats,  # the range's weights on the scale and on the move, its share, and the highest log scale
    state: Floats,  # scratch, (1, K, lanes), as are the next two
    kept: Floats,
    features: Floats,
) -> None:
    missing = constant(state, np.nan)
    for group in range(len(noise)):
        for k in range(first.shape[1]):
            store(state, 0, k, constant(state, first[0, k]))
        for t in range(len(offsets)):
            _describe(state, features, 0)
            total = constant(state, offsets[t])
            for k in range(COUNT):
                total += weights[k] * load(features, 0, k)
            scale, draw = exp(clip(total, -30.0, rule[3])), load(noise, group, t)
            move = where_above(
                draw, _PRESENT, scale * (draw + weights[COUNT] * load(features, 0, COUNT)), 0.0
            )
            span = (rule[0] * scale + rule[1] * where_above(move, 0.0, move, 0.0 - move)) * load(
                ranges, group, t
            )
            for k in range(first.shape[1]):
                store(kept, 0, k, load(state, 0, k))
            _take_in(state, move, span, missing, missing, missing, missing, rule[2])
            for k in range(first.shape[1]):
                store(state, 0, k, where_above(draw, _PRESENT, load(state, 0, k), load(kept, 0, k)))
            store(noise, group, t, move)


@kernel()
def stillness(shares: Floats, still: np.ndarray) -> Floats:
    """Before each step: a constant 1, and the share of steps without a move, lately and over the long run."""
    out = np.ones((len(still), 4))
    for t in range(len(still)):
        for k, rate in enumerate((1.0, 0.1, 0.005)):
            out[t, k + 1] = shares[k]
            shares[k] += rate * (still[t] - shares[k])
    return out
