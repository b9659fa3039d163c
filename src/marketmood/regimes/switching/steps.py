"""EM for the switching model, eight solutions at a time.

The degrees of freedom are odd, so a Student-t density is a division and a few multiplications. The series is
taken in blocks that stay in the processor's cache: the filter runs on through them, so the likelihood is
exact, while smoothing looks ahead only to the end of each block.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import FUSED
from marketmood.core.numerics.lanes import LANES, constant, lane_array, load, sqrt, store, where_above
from marketmood.core.student import log_peak
from marketmood.regimes.markov import backward, forward
from marketmood.regimes.switching.forms import Form, crowding, drift_prior
from marketmood.regimes.switching.series import Series
from marketmood.regimes.switching.updates import update_drift, update_scale, update_transition

DOFS = (3, 5, 7, 9, 13, 19, 31, 61)
BLOCK = 1024
POWER_BITS = 5
# Rows of the table of numbers that each lane has one of. The bits of the density's power follow them.
_DOF, _HEIGHT, _POOLING, _SKIP_ODDS, _PRIOR, _LIKELIHOOD, _EVIDENCE, _SETTLED, _BITS = range(9)


class Solution(NamedTuple):
    """One point of the search, in the series' units."""

    form: Form
    drift: Floats  # (K,) at level 0
    reversion: float
    scale: Floats  # (K,)
    transition: Floats  # (K, K)
    dof: int
    # Of the point before the last update:
    log_likelihood: float = -np.inf
    evidence: float = -np.inf
    visits: Floats = np.empty(0)  # (K,) expected steps in each state
    converged: bool = False
    iterations: int = 0


def improve(
    series: Series, solutions: Sequence[Solution], iterations: int, tolerance: float, shrinkage: float
) -> list[Solution]:
    """Run EM on each solution, and return them best first.

    A group of eight stops once each has settled or has no hope of catching its leader.
    """
    states = len(solutions[0].drift)
    block = min(BLOCK, len(series.move))
    belief, ahead = lane_array(block, states), lane_array(block + 1, states)
    counts, sums, total = lane_array(states, states), lane_array(8, states), lane_array(1, 1)
    scratch = belief, ahead, counts, sums, total, np.empty((states + 1, states + 2))
    limits = iterations, tolerance * len(series.move), float(shrinkage)
    improved = []
    for first in range(0, len(solutions), LANES):
        group = solutions[first : first + LANES]
        mean, scale, transition, prior, numbers = _pack(group)
        made = _run(*series, mean, scale, transition, prior, numbers, *scratch, *limits)
        means, scales, visits = mean[0].T.copy(), scale[0].T.copy(), sums[0].T.copy()
        scores = numbers[_LIKELIHOOD:_BITS, 0].T.tolist()
        improved += [
            Solution(
                old.form,
                means[lane, :-1],
                float(means[lane, -1]),
                scales[lane],
                transition[..., lane].copy(),
                old.dof,
                scores[lane][0],
                scores[lane][1] + crowding(old.form, means[lane, :-1]),
                visits[lane],
                bool(scores[lane][2]),
                old.iterations + made,
            )
            for lane, old in enumerate(group)
        ]
    return sorted(improved, key=lambda solution: -solution.evidence)


def _pack(group: Sequence[Solution]) -> list[Floats]:
    """The arrays that `_run` takes. Spare lanes repeat the last solution."""
    full, states = [*group, *[group[-1]] * (LANES - len(group))], len(group[0].drift)
    by_lane = (
        [[[*each.drift.tolist(), each.reversion]] for each in full],
        [each.scale[None] for each in full],
        [each.transition for each in full],
        [drift_prior(each.form, states)[0] for each in full],
        [_numbers(each.form, states, each.dof) for each in full],
    )
    return [np.array(part, np.float64).transpose(1, 2, 0).copy() for part in by_lane]


@cache
def _numbers(form: Form, states: int, dof: int) -> Floats:
    bits = [(dof + 1) // 2 >> bit & 1 for bit in range(POWER_BITS)]
    prior = form.pooling, form.skip_odds, drift_prior(form, states)[1]
    return np.array([dof, np.exp(log_peak(dof)), *prior, -np.inf, -np.inf, 0, *bits])[:, None]


@kernel(_nrt=False)
def _run(
    move: Floats,
    level: Floats,
    inverse_noise: Floats,
    labels: Ints,
    mean: Floats,
    scale: Floats,
    transition: Floats,
    prior: Floats,
    numbers: Floats,
    belief: Floats,
    ahead: Floats,
    counts: Floats,
    sums: Floats,
    total: Floats,
    system: Floats,
    iterations: int,
    tolerance: float,
    shrinkage: float,
) -> int:
    states, zero = len(transition), constant(belief, 0.0)
    for iteration in range(iterations):
        store(total, 0, 0, zero)
        for k in range(states):
            store(ahead, 0, k, zero + 1.0 / states)
            for j in range(states):
                store(counts, k, j, zero)
            for row in range(len(sums)):
                store(sums, row, k, zero)
        for first in range(0, len(move), len(belief)):
            steps = min(len(belief), len(move) - first)
            _emit(move, level, inverse_noise, first, steps, mean, scale, numbers, belief)
            for t in range(steps if len(labels) else 0):
                for k in range(states):
                    if k != labels[first + t]:
                        store(belief, t, k, zero)
            forward(transition, belief, ahead, steps, transition, total)
            backward(transition, belief, ahead, steps, transition, counts)
            _gather(move, level, inverse_noise, first, steps, mean, scale, numbers, belief, sums)
            for k in range(states):
                store(ahead, 0, k, load(ahead, steps, k))

        leader, contender = -np.inf, -np.inf
        for lane in range(LANES):
            evidence = total[0, 0, lane] + numbers[_PRIOR, 0, lane]
            evidence += update_drift(sums, prior, scale, numbers[_DOF, 0, lane], lane, mean, system)
            evidence += update_scale(sums, numbers[_POOLING, 0, lane], lane, scale)
            evidence += update_transition(
                counts, shrinkage, numbers[_SKIP_ODDS, 0, lane], lane, transition, system
            )
            change = abs(total[0, 0, lane] - numbers[_LIKELIHOOD, 0, lane])
            numbers[_LIKELIHOOD, 0, lane], numbers[_EVIDENCE, 0, lane] = total[0, 0, lane], evidence
            numbers[_SETTLED, 0, lane] = change < tolerance
            leader = max(leader, evidence)
            if change >= tolerance:
                contender = max(contender, evidence + 20 * change)
        if contender < leader:
            return iteration + 1
    return iterations


@kernel(_nrt=False, fastmath=FUSED)
def _emit(
    move: Floats,
    level: Floats,
    inverse_noise: Floats,
    first: int,
    steps: int,
    mean: Floats,
    scale: Floats,
    numbers: Floats,
    belief: Floats,
) -> None:
    states, one = belief.shape[1], constant(belief, 1.0)
    reversion = load(mean, 0, states)
    for k in range(states):
        drift, height = load(mean, 0, k), load(numbers, _HEIGHT, 0) / load(scale, 0, k)
        narrowness = 1.0 / (load(scale, 0, k) * sqrt(load(numbers, _DOF, 0)))
        for t in range(steps):
            row = np.uint64(first + t)
            z = (move[row] + reversion * level[row] - drift) * narrowness * inverse_noise[row]
            factor, density = 1.0 / (1.0 + z * z), height
            for bit in range(POWER_BITS):
                density = where_above(load(numbers, _BITS + bit, 0), 0.5, density * factor, density)
                factor *= factor
            store(belief, t, k, density if inverse_noise[row] > 0 else one)


@kernel(_nrt=False, fastmath=FUSED)
def _gather(
    move: Floats,
    level: Floats,
    inverse_noise: Floats,
    first: int,
    steps: int,
    mean: Floats,
    scale: Floats,
    numbers: Floats,
    belief: Floats,
    sums: Floats,
) -> None:
    states = belief.shape[1]
    reversion = load(mean, 0, states)
    for k in range(states):
        drift = load(mean, 0, k)
        narrowness = 1.0 / (load(scale, 0, k) * load(scale, 0, k) * load(numbers, _DOF, 0))
        visits = weights = w = wx = wxx = we = wex = wee = constant(belief, 0.0)
        for t in range(steps):
            row = np.uint64(first + t)
            x, sharp = level[row], inverse_noise[row] ** 2
            residual = move[row] + reversion * x - drift
            posterior = load(belief, t, k) * (1.0 if sharp > 0 else 0.0)
            weight = posterior / (1.0 + residual * residual * narrowness * sharp)
            visits += posterior
            weights += weight
            weight *= sharp
            w += weight
            wx += weight * x
            wxx += weight * x * x
            we += weight * residual
            wex += weight * residual * x
            wee += weight * residual * residual
        parts = (visits, weights, w, wx, wxx, we, wex, wee)
        for part in range(8):
            store(sums, part, k, load(sums, part, k) + parts[part])
