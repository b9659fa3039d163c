"""The filter and smoother of the full model, for eight sets of parameters at a time.

The hidden state is a pair: the reported chain, and a second, independent chain that is summed out. In pair s,
the true log price x and the observed one y follow

    x[t] - x[t-1] = drift[s] - reversion[s] * x[t-1] + momentum * trend[t-1] + scale[s] * noise
    y[t] = x[t] + error

The drifts and the reversion may change slowly along the series.

If y is exact, this is a hidden Markov model and the recursions are exact. Otherwise each pair carries a mean
and a variance of x - y, which are merged by their moments at each switch (the interacting multiple model
filter). The smoother joins that filter to one that runs backward. A missing price is one with a huge error.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import FUSED, LOG_2, clip, exp, log, maximum
from marketmood.core.numerics.lanes import constant, load, split_exponent, sqrt, store
from marketmood.core.student import log_peak
from marketmood.regimes.markov import FLOOR

# Columns of `rows`. PULL, NOISE, LEAST_TOP_SCALE and TREND apply to the move into the row, and LABEL is -1 if
# unknown. AGE rises from -1 to 1 over the fitted rows, as half a wave. The covariates of the move follow,
# and then each signal with its last value and recent mean.
LEVEL, ERROR_VARIANCE, KIND, PULL, NOISE, LEAST_TOP_SCALE, TREND, AGE, LABEL, COLUMNS = range(10)
COUNTED, UNCOUNTED, FIRST = range(3)  # kinds of row; only a counted price adds to the likelihood
# Rows of `table`, which has a column per pair. IF_MOVED and IF_UNCHANGED weigh the pair by
# whether the price changed at all. The two slopes are per unit of AGE. WANDER starts the sizes of the waves
# that move all levels alike. Eight rows for each signal follow.
START, DRIFT, REVERSION, SCALE, PRICE_ERROR, MOMENTUM, IF_MOVED, IF_UNCHANGED = range(8)
DRIFT_SLOPE, REVERSION_SLOPE, WANDER = range(8, 11)
WAVES = 8
SIGNALS = WANDER + WAVES
MEAN, ON_LEVEL, ON_INNOVATION, ON_PREVIOUS, ON_RECENT, PRECISION, UNPRICED_PRECISION, HEAVY_SHARE = range(8)
PER_SIGNAL = 8
UNKNOWN = 1e8  # the error variance of a missing price
# A signal's noise is Student-t with 31 degrees of freedom or, in some steps, with 3 and twice as wide.
_LIGHT_PEAK, _HEAVY_PEAK = np.exp(log_peak(31)), np.exp(log_peak(3)) / 2
SCORE_BLOCK = 8  # rows whose log likelihoods are summed
_SURPRISE = 9.0  # a squared innovation beyond which the estimate of the price is doubted


@kernel(_nrt=False, fastmath=FUSED)
def forward(
    rows: Floats,
    first: int,
    end: int,
    dof: int,
    table: Floats,
    transition: Floats,
    second: Floats,
    effects: Floats,
    carried: Floats,
    work: Floats,
    matrix: Floats,
    scores: Floats,
    kept: Floats,
    out: Floats,
) -> None:
    """Filter rows `first` to `end`. All arrays but `rows` have a last axis of lanes.

    `carried` (1 or 3, pairs) holds each pair's probability and, if prices have errors, that times the first
    two moments of x - y. `scores` gets the log likelihood of each block, less constants. Unless they are
    empty, `kept` gets what `backward` needs, and `out` (rows, K + 2) gets the filtered probabilities, the
    density of the price and its standardised forecast error.
    """
    states, others, pairs, latent = len(transition), len(second), table.shape[1], len(carried) > 1
    zero, one = constant(table, 0.0), constant(table, 1.0)
    product, exponents = one, zero
    signals = (len(table) - SIGNALS) // PER_SIGNAL
    for t in range(first, end):
        before = rows[max(t - 1, 0), LEVEL]
        move, counted = rows[t, LEVEL] - before, rows[t, KIND] == COUNTED
        if rows[t, KIND] == FIRST:
            for s in range(pairs):
                for moment in range(len(carried)):
                    store(carried, moment, s, load(table, START, s) * (1.0, 0.0, 1e4 * UNKNOWN)[moment])
        else:
            _step_chains(rows, t, transition, second, effects, matrix, False, carried, work)
        error = load(table, PRICE_ERROR, 0) * load(table, PRICE_ERROR, 0) + rows[t, ERROR_VARIANCE]
        evidence = forecast = surprise = zero
        change = _change_row(rows, t)
        unexplained = move - _common_drift(rows, t, table)
        for k in range(states):
            for s in range(k * others, (k + 1) * others):
                prior, (drift, reversion) = load(carried, 0, s), _pull(rows, t, table, s)
                innovation = unexplained - drift + reversion * before
                variance = spread = _noise_variance(rows, t, table, s, k == states - 1)
                if latent:
                    offset, doubt = _moments(carried, s)
                    innovation -= (1.0 - reversion) * offset
                    spread += (1.0 - reversion) * (1.0 - reversion) * doubt
                    variance = spread + error
                density, narrowness = _student(innovation, variance, dof)
                z = clip(innovation * narrowness, -4.0, 4.0)
                if len(out):
                    forecast += prior * density
                    surprise += prior * innovation * narrowness
                if signals and rows[t, KIND] != FIRST:
                    prior *= _signal_density(rows, t, table, s, before, z)
                if change:
                    prior *= load(table, change, s)
                if rows[t, LABEL] >= 0 and rows[t, LABEL] != k:
                    prior *= 1e-100
                joint = prior * (density + FLOOR) if counted else prior
                evidence += joint
                store(carried, 0, s, joint)
                if latent:
                    _observe(carried, s, joint, -1.0 * innovation, spread, error, one, narrowness)
                if len(kept):
                    store(kept, t - first, 4 * s, prior)
                    store(kept, t - first, 4 * s + 1, innovation)
                    store(kept, t - first, 4 * s + 2, spread)
                    store(kept, t - first, 4 * s + 3, z)
        _scale(carried, 1.0 / evidence)
        if len(out):
            _sum_out(carried, others, one, out, t - first, states)
            store(out, t - first, states, forecast)
            store(out, t - first, states + 1, surprise)
        product, exponent = split_exponent(product * evidence)
        exponents += exponent
        if (t + 1 - first) % SCORE_BLOCK == 0 or t + 1 == end:
            store(scores, (t - first) // SCORE_BLOCK, 0, log(product) + exponents * LOG_2)
            product, exponents = one, zero


@kernel(_nrt=False, fastmath=FUSED)
def backward(
    rows: Floats,
    first: int,
    end: int,
    dof: int,
    table: Floats,
    transition: Floats,
    second: Floats,
    effects: Floats,
    carried: Floats,
    work: Floats,
    matrix: Floats,
    kept: Floats,
    out: Floats,
) -> None:
    """After `forward` on the same rows of one series, put the smoothed probabilities in `out`.

    `carried` holds the likelihood of the rows from t on: for each pair a weight, and moments of x[t] - y[t].
    """
    states, others, pairs, latent = len(transition), len(second), table.shape[1], len(carried) > 1
    zero, one = constant(table, 0.0), constant(table, 1.0)
    price_error = load(table, PRICE_ERROR, 0) * load(table, PRICE_ERROR, 0)
    for t in range(end - 1, first - 1, -1):
        if t == len(rows) - 1:
            for s in range(pairs):
                store(carried, 0, s, one)
                if latent:
                    store(carried, 1, s, zero)
                    store(carried, 2, s, price_error + rows[t, ERROR_VARIANCE])
        before, error = rows[max(t - 1, 0), LEVEL], price_error + rows[max(t - 1, 0), ERROR_VARIANCE]
        total = likelihood = zero
        common = _common_drift(rows, t, table) if latent else zero
        change = _change_row(rows, t)
        for k in range(states):
            for s in range(k * others, (k + 1) * others):
                weight = load(carried, 0, s)
                offset, doubt = _moments(carried, s) if latent else (zero, zero)
                innovation, spread = load(kept, t - first, 4 * s + 1), load(kept, t - first, 4 * s + 2)
                density, narrowness = _student(innovation + offset, spread + doubt, dof)
                joint = load(kept, t - first, 4 * s) * weight
                joint = joint * (density + FLOOR) if rows[t, KIND] == COUNTED else joint
                store(work, 0, s, joint)
                total += joint

                drift, reversion = _pull(rows, t, table, s)
                if latent:
                    innovation = rows[t, LEVEL] + offset - before + reversion * before
                    innovation -= drift + common
                    spread = doubt + _noise_variance(rows, t, table, s, k == states - 1)
                    variance = spread + (1.0 - reversion) * (1.0 - reversion) * error
                    density, narrowness = _student(innovation, variance, dof)
                if change:
                    weight *= load(table, change, s)
                if len(table) > SIGNALS:
                    z = load(kept, t - first, 4 * s + 3)
                    weight *= _signal_density(rows, t, table, s, before, z)
                weight = weight * (density + FLOOR) if rows[t, KIND] == COUNTED else weight
                likelihood += weight
                store(carried, 0, s, weight)
                if latent:
                    _observe(carried, s, weight, innovation, spread, error, 1.0 - reversion, narrowness)
        _sum_out(work, others, 1.0 / total, out, t - first, states)
        _scale(carried, 1.0 / likelihood)
        _step_chains(rows, t, transition, second, effects, matrix, True, carried, work)


_inline = register_jitable(fastmath=FUSED, forceinline=True, error_model="numpy", _nrt=False)


@_inline
def _step_chains(
    rows: Floats,
    t: int,
    transition: Floats,
    second: Floats,
    effects: Floats,
    matrix: Floats,
    reverse: bool,
    carried: Floats,
    work: Floats,
) -> None:
    """Carry each moment through one move of both chains, one chain after the other."""
    states, others = len(transition), len(second)
    for i in range(states if len(effects) else 0):
        total = constant(matrix, 0.0)
        for j in range(states):
            odds, shift = load(transition, i, j), constant(matrix, 0.0)
            if j != i:
                for c in range(len(effects)):
                    shift += load(effects, c, i * states + j) * rows[t, COLUMNS + c]
                odds *= exp(clip(shift, -30.0, 30.0))
            store(matrix, i, j, odds)
            total += odds
        total = 1.0 / total
        for j in range(states):
            store(matrix, i, j, load(matrix, i, j) * total)
    moves = matrix if len(effects) else transition
    for moment in range(len(carried)):
        for m in range(others):
            for k in range(states):
                total = constant(work, 0.0)
                for n in range(others):
                    chance = load(second, m, n) if reverse else load(second, n, m)
                    total += chance * load(carried, moment, k * others + n)
                store(work, 0, k * others + m, total)
        for m in range(others):
            for k in range(states):
                total = constant(work, 0.0)
                for j in range(states):
                    chance = load(moves, k, j) if reverse else load(moves, j, k)
                    total += chance * load(work, 0, j * others + m)
                store(carried, moment, k * others + m, total)


@_inline
def _change_row(rows: Floats, t: int) -> int:
    """The row of the table for whether the price changed, or 0 if that is unknown."""
    if rows[t, KIND] == FIRST or rows[t, ERROR_VARIANCE] or rows[t - 1, ERROR_VARIANCE]:
        return 0
    return IF_MOVED if rows[t, KIND] == COUNTED else IF_UNCHANGED


@_inline
def _common_drift(rows: Floats, t: int, table: Floats) -> Any:
    """What momentum and the wandering of the levels add to the move into a row, in any state."""
    total, age = constant(table, 0.0), rows[t, AGE]
    wave, longer = age, 1.0
    for row in range(WANDER, WANDER + WAVES):
        total += load(table, row, 0) * wave
        wave, longer = 2 * age * wave - longer, wave  # the next cosine, by Chebyshev's recurrence
    return total * rows[t, PULL] + load(table, MOMENTUM, 0) * rows[t, TREND]


@_inline
def _pull(rows: Floats, t: int, table: Floats, s: int) -> tuple[Any, Any]:
    """The drift and the reversion of the move into a row."""
    drift = load(table, DRIFT, s) + load(table, DRIFT_SLOPE, s) * rows[t, AGE]
    reversion = load(table, REVERSION, s) + load(table, REVERSION_SLOPE, s) * rows[t, AGE]
    return drift * rows[t, PULL], reversion * rows[t, PULL]


@_inline
def _noise_variance(rows: Floats, t: int, table: Floats, s: int, top: bool) -> Any:
    scale = load(table, SCALE, s) * rows[t, NOISE]
    if top:
        scale = maximum(scale, constant(table, rows[t, LEAST_TOP_SCALE]))
    return scale * scale


@_inline
def _student(innovation: Any, variance: Any, dof: int) -> tuple[Any, Any]:
    """The Student-t density less its constant, and 1 / scale. With an odd `dof` it needs no logarithm."""
    scale, bulk = sqrt(variance), variance * float(dof)
    whole = bulk + innovation * innovation
    inverse = 1.0 / (scale * whole)
    narrowness, factor, power = whole * inverse, bulk * scale * inverse, (dof + 1) // 2
    density = narrowness
    while power:
        if power & 1:
            density *= factor
        factor *= factor
        power >>= 1
    return density, narrowness


@_inline
def _moments(carried: Floats, s: int) -> tuple[Any, Any]:
    inverse = 1.0 / (load(carried, 0, s) + 1e-300)
    mean = load(carried, 1, s) * inverse
    return mean, maximum(load(carried, 2, s) * inverse - mean * mean, constant(carried, 0.0))


@_inline
def _observe(
    carried: Floats,
    s: int,
    weight: Any,
    innovation: Any,
    spread: Any,
    error: Any,
    slope: Any,
    narrowness: Any,
) -> None:
    """The Kalman update. A large surprise widens the variance, so that the next price can undo a bad tick."""
    share = error * narrowness * narrowness
    square = innovation * narrowness * innovation * narrowness
    mean = innovation * share * slope
    variance = spread * share * maximum(square * (1 / _SURPRISE), constant(carried, 1.0))
    store(carried, 1, s, weight * mean)
    store(carried, 2, s, weight * (variance + mean * mean))


@_inline
def _signal_density(rows: Floats, t: int, table: Floats, s: int, level: float, z: Any) -> Any:
    density, column = constant(table, 1.0), rows.shape[1] - 3 * ((len(table) - SIGNALS) // PER_SIGNAL)
    for row in range(SIGNALS, len(table), PER_SIGNAL):
        value, previous, recent = rows[t, column], rows[t, column + 1], rows[t, column + 2]
        column += 3
        if not np.isnan(value):
            miss = value - load(table, row + MEAN, s) - load(table, row + ON_LEVEL, s) * level
            miss -= load(table, row + ON_INNOVATION, s) * z + load(table, row + ON_PREVIOUS, s) * previous
            miss -= load(table, row + ON_RECENT, s) * recent
            precision = load(table, row + (UNPRICED_PRECISION if rows[t, ERROR_VARIANCE] else PRECISION), s)
            square, heavy = miss * precision * miss * precision, load(table, row + HEAVY_SHARE, s)
            light, wide = 31.0 / (31.0 + square), 3.0 / (3.0 + 0.25 * square)
            for _ in range(4):
                light *= light
            density *= precision * ((1.0 - heavy) * _LIGHT_PEAK * light + heavy * _HEAVY_PEAK * wide * wide)
    return density + 1e-60


@_inline
def _scale(carried: Floats, factor: Any) -> None:
    for moment in range(len(carried)):
        for s in range(carried.shape[1]):
            store(carried, moment, s, load(carried, moment, s) * factor)


@_inline
def _sum_out(joint: Floats, others: int, factor: Any, out: Floats, row: int, states: int) -> None:
    for k in range(states):
        total = constant(out, 0.0)
        for s in range(k * others, (k + 1) * others):
            total += load(joint, 0, s)
        store(out, row, k, total * factor)
