"""The forward, backward and Viterbi recursions of every hidden Markov model in the package.

With transition matrix A and emission densities e[t, k]:

    predicted[t] = filtered[t-1] @ A              filtered[t] ∝ predicted[t] * e[t]
    smoothed[t]  = filtered[t] * (A @ (smoothed[t+1] / predicted[t+1]))

Every density is raised by 1e-200. So data that the model holds impossible give probabilities and never NaN,
and an observation impossible in every state tells nothing. To spare memory, `emission` is overwritten.
"""

from collections.abc import Sized
from typing import Any, NamedTuple

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lanes import LANES, constant, lane_array, load, log, split_exponent, store

FLOOR = 1e-200
_MOST_UNROLLED = 8
_LOG_TWO = float(np.log(2))


class Expectations(NamedTuple):
    log_likelihood: Floats  # (S,)
    posterior: Floats  # (T, K, S): P(state at t | all observations)
    counts: Floats  # (K, K, S): the expected number of moves from each state to each


def filtered(start: Floats, transition: Floats, emission: Floats) -> Floats:
    """(T, K): P(state at t | observations up to t). `start` is the law of the first state."""
    return _run_forward(start, transition, emission)[1]


def predicted(start: Floats, transition: Floats, emission: Floats) -> Floats:
    """(T, K): P(state at t | observations before t)."""
    return _run_forward(start, transition, emission)[2]


def smoothed(start: Floats, transition: Floats, emission: Floats) -> Floats:
    """(T, K): P(state at t | all observations)."""
    _, belief, ahead = _run_forward(start, transition, emission)
    backward(_contiguous(transition), belief, ahead, len(belief), _unrolled(start), None)
    return belief


def log_likelihood(start: Floats, transition: Floats, emission: Floats) -> float:
    return _run_forward(start, transition, emission)[0]


def viterbi(start: Floats, transition: Floats, emission: Floats) -> Ints:
    """(T,): the most likely path. Ties go to the lower state."""
    _check_shapes(start, transition, emission.shape[1:])
    path = np.zeros(len(emission), dtype=np.int64)
    if len(path):
        scores, source = np.array([start, start], np.float64), np.empty(emission.shape, np.int8)
        _viterbi(scores, _contiguous(transition), _contiguous(emission), _unrolled(start), source, path)
    return path


def expectations(start: Floats, transition: Floats, emission: Floats) -> Expectations:
    """The E-step of S models side by side, from (K, S), (K, K, S) and (T, K, S) arrays.

    `emission` is left as it is. S is free, but the cost goes by whole groups of LANES.
    """
    steps, states, models = emission.shape
    _check_shapes(start, transition, (states, models))
    result = Expectations(np.empty(models), np.empty(emission.shape), np.empty(transition.shape))
    belief, ahead, matrix = (
        lane_array(steps, states),
        lane_array(steps + 1, states),
        lane_array(states, states),
    )
    for first in range(0, models, LANES):
        used = min(LANES, models - first)
        group = slice(first, first + used)
        belief[..., :used], ahead[0, :, :used] = emission[..., group], start[:, group]
        matrix[..., :used] = transition[..., group]
        total, counts = lane_array(1, 1), lane_array(states, states)
        forward(matrix, belief, ahead, steps, matrix, total)
        backward(matrix, belief, ahead, steps, matrix, counts)
        for whole, part in zip(result, (total[0, 0], belief, counts), strict=True):
            whole[..., group] = part[..., :used]
    return result


def stationary(transition: Floats) -> Floats:
    """The long-run share of each state. A chain with several closed classes is started evenly."""
    states = len(transition)
    leak = 1e-10
    shares = np.linalg.solve(np.eye(states) - (1 - leak) * transition.T, np.ones(states)).clip(0)
    return shares / shares.sum()


@kernel(_nrt=False)
def forward(
    transition: Floats, belief: Floats, ahead: Floats, steps: int, per_state: Sized, total: Floats
) -> None:
    """Filter `steps` rows in place, for one model or, with a last axis of LANES on every array, for eight.

    `belief` (steps, K) comes as emission densities and leaves as filtered probabilities. `ahead`
    (steps + 1, K) comes with the start in row 0 and leaves as predicted probabilities. The log likelihood is
    added to `total` (1, 1). `per_state` is anything of length K; a tuple fixes K at compilation.
    """
    states = len(per_state)
    product, exponents = constant(belief, 1.0), constant(belief, 0.0)
    for t in range(steps):
        evidence = constant(belief, 0.0)
        for k in range(states):
            joint = load(ahead, t, k) * (load(belief, t, k) + FLOOR)
            store(belief, t, k, joint)
            evidence += joint
        inverse = 1.0 / evidence
        # Predicting from the unscaled row lets the slow division run beside the sums.
        for j in range(states):
            arriving = load(belief, t, 0) * load(transition, 0, j)
            for i in range(1, states):
                arriving += load(belief, t, i) * load(transition, i, j)
            store(ahead, t + 1, j, arriving * inverse)
        for k in range(states):
            store(belief, t, k, load(belief, t, k) * inverse)
        product, exponent = split_exponent(product * evidence)
        exponents += exponent
    store(total, 0, 0, load(total, 0, 0) + log(product) + exponents * _LOG_TWO)


@kernel(_nrt=False)
def backward(
    transition: Floats, belief: Floats, ahead: Floats, steps: int, per_state: Sized, counts: Floats | None
) -> None:
    """After `forward`: smooth `belief` in place, add the expected moves to `counts`, and spoil `ahead`."""
    states = len(per_state)
    for t in range(steps - 1, 0, -1):
        for j in range(states):
            store(ahead, t, j, load(belief, t, j) * (1.0 / (load(ahead, t, j) + 1e-300)))
        for i in range(states):
            before, leaving = load(belief, t - 1, i), constant(belief, 0.0)
            for j in range(states):
                move = before * load(transition, i, j) * load(ahead, t, j)
                if counts is not None:
                    store(counts, i, j, load(counts, i, j) + move)
                leaving += move
            store(belief, t - 1, i, leaving)


@kernel(_nrt=False)
def _viterbi(
    scores: Floats, transition: Floats, emission: Floats, per_state: Sized, source: Any, path: Ints
) -> None:
    states, steps = len(per_state), len(emission)
    for t in range(steps):
        peak = 0.0
        for k in range(states):
            scores[1, k] = scores[0, k] * (emission[t, k] + FLOOR)
            peak = max(peak, scores[1, k])
        inverse = 1.0 / peak
        for j in range(states):
            best, best_source = -1.0, 0
            for i in range(states):
                candidate = scores[1, i] * transition[i, j]
                best_source = i if candidate > best else best_source
                best = candidate if candidate > best else best
            scores[0, j], source[t, j] = best * inverse, best_source
    for k in range(states):
        if scores[1, k] > scores[1, path[-1]]:
            path[-1] = k
    for t in range(steps - 2, -1, -1):
        path[t] = source[t, path[t + 1]]


def _unrolled(start: Floats) -> Sized:
    """Loops over a few states are much quicker unrolled, at the price of compiling once for each number."""
    return (0,) * len(start) if len(start) <= _MOST_UNROLLED else start


def _run_forward(start: Floats, transition: Floats, emission: Floats) -> tuple[float, Floats, Floats]:
    _check_shapes(start, transition, emission.shape[1:])
    belief, ahead, total = _contiguous(emission), np.empty((len(emission) + 1, len(start))), np.zeros((1, 1))
    ahead[0] = start
    forward(_contiguous(transition), belief, ahead, len(belief), _unrolled(start), total)
    return float(total[0, 0]), belief, ahead[:-1]


def _check_shapes(start: Floats, transition: Floats, row: tuple[int, ...]) -> None:
    if start.shape != row or transition.shape != (row[0], *row):
        raise ValueError(
            f"a start of shape {np.shape(start)} and a transition of shape {np.shape(transition)} "
            f"do not fit emission rows of shape {row}"
        )


def _contiguous(values: Floats) -> Floats:
    return np.ascontiguousarray(values, np.float64)
