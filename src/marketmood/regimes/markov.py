"""The forward, backward and Viterbi recursions of every hidden Markov model in the package.

With transition matrix A and emission densities e[t, k]:

    predicted[t] = filtered[t-1] @ A              filtered[t] ∝ predicted[t] * e[t]
    smoothed[t]  = filtered[t] * (A @ (smoothed[t+1] / predicted[t+1]))

No observation counts as more than 1e200 times likelier in one state than in another. So data that the model
holds impossible give probabilities and never NaN; an observation impossible in every state tells nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from marketmood.arrays import Floats, Ints
from marketmood.compiled import kernel
from marketmood.numerics.lanes import LANES, constant, lane_array, load, log, split_exponent, store

FLOOR = 1e-200
_LOG_FLOOR = float(np.log(FLOOR))
_LOG_TWO = float(np.log(2))


class Expectations(NamedTuple):
    log_likelihood: Floats  # (S,)
    posterior: Floats  # (T, K, S): P(state at t | all observations)
    counts: Floats  # (K, K, S): the expected number of moves from each state to each


def filtered(start: Floats, transition: Floats, log_emission: Floats) -> Floats:
    """(T, K): P(state at t | observations up to t). `start` is the law of the first state."""
    return _run_forward(start, transition, log_emission)[1]


def predicted(start: Floats, transition: Floats, log_emission: Floats) -> Floats:
    """(T, K): P(state at t | observations before t)."""
    return _run_forward(start, transition, log_emission)[2]


def smoothed(start: Floats, transition: Floats, log_emission: Floats) -> Floats:
    """(T, K): P(state at t | all observations)."""
    _, belief, ahead = _run_forward(start, transition, log_emission)
    states = belief.shape[1]
    backward(_contiguous(transition), belief, ahead, len(belief), np.zeros((states, states)))
    return belief


def log_likelihood(start: Floats, transition: Floats, log_emission: Floats) -> float:
    return _run_forward(start, transition, log_emission)[0]


def viterbi(start: Floats, transition: Floats, log_emission: Floats) -> Ints:
    """(T,): the most likely path. Ties go to the lower state."""
    relative, _ = _relative(start, transition, log_emission)
    path = np.zeros(len(relative), dtype=np.int64)
    with np.errstate(divide="ignore"):
        score, log_transition = np.log(_contiguous(start)), np.log(_contiguous(transition))
    if len(path):
        _viterbi(
            score, np.empty_like(score), log_transition, relative, np.empty(relative.shape, np.int16), path
        )
    return path


def expectations(start: Floats, transition: Floats, emission: Floats) -> Expectations:
    """The E-step of S models side by side, from (K, S), (K, K, S) and (T, K, S) arrays.

    `emission` holds densities, not logarithms. S is free, but the cost goes by whole groups of LANES.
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
        forward(matrix, belief, ahead, steps, total)
        backward(matrix, belief, ahead, steps, counts)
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
def forward(transition: Floats, belief: Floats, ahead: Floats, steps: int, total: Floats) -> None:
    """Filter `steps` rows in place, for one model or, with a last axis of LANES on every array, for eight.

    `belief` (steps, K) comes as emission densities and leaves as filtered probabilities. `ahead`
    (steps + 1, K) comes with the start in row 0 and leaves as predicted probabilities. The log likelihood is
    added to `total` (1, 1).
    """
    states = transition.shape[0]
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
def backward(transition: Floats, belief: Floats, ahead: Floats, steps: int, counts: Floats) -> None:
    """After `forward`: smooth `belief` in place, add the expected moves to `counts`, and spoil `ahead`."""
    states = transition.shape[0]
    for t in range(steps - 1, 0, -1):
        for j in range(states):
            store(ahead, t, j, load(belief, t, j) * (1.0 / (load(ahead, t, j) + 1e-300)))
        for i in range(states):
            before, leaving = load(belief, t - 1, i), constant(belief, 0.0)
            for j in range(states):
                move = before * load(transition, i, j) * load(ahead, t, j)
                store(counts, i, j, load(counts, i, j) + move)
                leaving += move
            store(belief, t - 1, i, leaving)


@kernel(_nrt=False)
def _viterbi(
    score: Floats, next_score: Floats, log_transition: Floats, log_emission: Floats, source: Any, path: Ints
) -> None:
    steps, states = log_emission.shape
    for t in range(steps):
        peak = -np.inf
        for k in range(states):
            next_score[k] = score[k] + log_emission[t, k]
            if next_score[k] > peak:
                peak, path[steps - 1] = next_score[k], k
        for j in range(states):
            best, best_source = -np.inf, 0
            for i in range(states):
                candidate = next_score[i] + log_transition[i, j]
                if candidate > best:
                    best, best_source = candidate, i
            score[j], source[t, j] = best - peak, best_source
    for t in range(steps - 2, -1, -1):
        path[t] = source[t, path[t + 1]]


@kernel(_nrt=False)
def _subtract_peaks(log_emission: Floats, relative: Floats) -> float:
    total = 0.0
    for t in range(len(log_emission)):
        peak = -np.inf
        for k in range(log_emission.shape[1]):
            if log_emission[t, k] > peak:
                peak = log_emission[t, k]
        for k in range(log_emission.shape[1]):
            gap = 0.0 if log_emission[t, k] == peak else log_emission[t, k] - peak
            relative[t, k] = gap if gap > _LOG_FLOOR else _LOG_FLOOR
        total += peak
    return total


def _relative(start: Floats, transition: Floats, log_emission: Floats) -> tuple[Floats, float]:
    """Each row less its largest entry, and the sum of those entries."""
    log_emission = _contiguous(log_emission)
    _check_shapes(start, transition, log_emission.shape[1:])
    relative = np.empty_like(log_emission)
    return relative, _subtract_peaks(log_emission, relative)


def _run_forward(start: Floats, transition: Floats, log_emission: Floats) -> tuple[float, Floats, Floats]:
    belief, peaks = _relative(start, transition, log_emission)
    np.exp(belief, out=belief)
    ahead, total = np.empty((len(belief) + 1, belief.shape[1])), np.zeros((1, 1))
    ahead[0] = start
    forward(_contiguous(transition), belief, ahead, len(belief), total)
    return float(total[0, 0] + peaks), belief, ahead[:-1]


def _check_shapes(start: Floats, transition: Floats, row: tuple[int, ...]) -> None:
    if np.shape(start) != row or np.shape(transition) != (row[0], *row):
        raise ValueError(
            f"a start of shape {np.shape(start)} and a transition of shape {np.shape(transition)} "
            f"do not fit emission rows of shape {row}"
        )


def _contiguous(values: Floats) -> Floats:
    return np.require(values, np.float64, ["C", "W"])
