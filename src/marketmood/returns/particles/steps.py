"""The four steps of the paper's particle filter, each a vectorised pass over all particles.

A cloud is an array with one column per particle. Each column of `seeds` is the state of a generator of its
own, which stays in place when particles are resampled.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import exp, log
from marketmood.core.numerics.lane_random import FAST, count_bits, next_word, normal_pair
from marketmood.market.herding_rule import switching_probabilities

Words = NDArray[np.uint64]

# Rows of a cloud. Plain ARCH needs only those before BUYERS.
A0, A1, ERROR, BUYERS, ALPHA, INFLUENCE, BETA = range(7)
AGENTS_PER_WORD = 63
PROBABILITY_BITS = 24
_BITS_PER_PASS = 4
_LOSS_OFFSET = 128.0  # keeps losses positive at the smallest variance allowed


class Rules(NamedTuple):
    agents: int  # 0 for plain ARCH
    degree: float
    walk: float  # the standard deviation of the parameters' steps
    beta_walk: float
    reflect: bool
    positive_beta: bool
    min_variance: float
    resample_below: float


@kernel(inline="always")
def _draw(seeds: Words, i: int) -> uint64:
    word, a, b, c = next_word(seeds[0, i], seeds[1, i], seeds[2, i], seeds[3, i])
    seeds[0, i], seeds[1, i], seeds[2, i], seeds[3, i] = a, b, c, seeds[3, i] + uint64(1)
    return word


@kernel()
def _walk(first: Floats, second: Floats, first_step: float, second_step: float, seeds: Words) -> None:
    for i in range(len(first)):
        x, y = normal_pair(_draw(seeds, i))
        first[i] += first_step * x
        second[i] += second_step * y


@kernel(inline="always")
def _fold(x: float, top: float) -> float:
    """Reflect x at 0 and at `top` until it lies between them."""
    period = 2 * top + 1e-300
    return min(abs(x - period * np.floor(x / period + 0.5)), top)


@kernel()
def _change_minds(cloud: Floats, rules: Rules, seeds: Words, work: Words, change: Floats) -> None:
    """Y - X for each particle, with each agent as one bit of a word.

    Starting from a probability's last binary digit, a 1 ORs the word with random bits and a 0 ANDs it. Each
    bit is then set with exactly that probability, and counting them gives a binomial at a fixed cost.
    """
    size = len(change)
    sell, buy, buyers, switched = work[0], work[1], work[2], work[3]
    for i in range(size):
        alpha, herding = cloud[ALPHA, i], cloud[INFLUENCE, i] * rules.degree
        p, q = switching_probabilities(cloud[BUYERS, i], rules.agents, alpha, alpha, herding)
        sell[i] = np.int64(p * 2.0**PROBABILITY_BITS + 0.5)
        buy[i] = np.int64(q * 2.0**PROBABILITY_BITS + 0.5)
        change[i] = 0.0
    for first in range(0, rules.agents, AGENTS_PER_WORD):
        members = min(AGENTS_PER_WORD, rules.agents - first)
        for i in range(size):
            count = min(max(int(cloud[BUYERS, i]) - first, 0), members)
            buyers[i] = (uint64(1) << uint64(count)) - uint64(1)
            switched[i] = 0
        for digit in range(0, PROBABILITY_BITS, _BITS_PER_PASS):
            _mix(sell, buy, buyers, switched, digit, seeds)
        everyone = (uint64(1) << uint64(members)) - uint64(1)
        for i in range(size):
            moved = switched[i] | _digits(sell[i], buy[i], buyers[i], PROBABILITY_BITS)
            change[i] += count_bits(moved & everyone & ~buyers[i]) - count_bits(moved & buyers[i])


@kernel(inline="always")
def _digits(sell: uint64, buy: uint64, buyers: uint64, digit: int) -> uint64:
    """One binary digit of every agent's probability of switching."""
    bit = uint64(1) << uint64(digit)
    return (buyers if sell & bit else uint64(0)) | (~buyers if buy & bit else uint64(0))


@kernel()
def _mix(sell: Words, buy: Words, buyers: Words, switched: Words, digit: int, seeds: Words) -> None:
    for i in range(len(switched)):
        a, b, c, counter, state = seeds[0, i], seeds[1, i], seeds[2, i], seeds[3, i], switched[i]
        for k in range(_BITS_PER_PASS):
            word, a, b, c = next_word(a, b, c, counter + uint64(k))
            state = (state & word) | (_digits(sell[i], buy[i], buyers[i], digit + k) & (state | word))
        seeds[0, i], seeds[1, i], seeds[2, i], seeds[3, i] = a, b, c, counter + uint64(_BITS_PER_PASS)
        switched[i] = state


@kernel()
def propagate(
    cloud: Floats, rules: Rules, seeds: Words, work: Words, means: Floats, variances: Floats
) -> None:
    """Steps 1 to 3: move the parameters and the buyers, and give each particle's forecast."""
    size = len(means)
    if rules.walk:
        _walk(cloud[A0], cloud[A1], rules.walk, rules.walk, seeds)
    if rules.agents:
        if rules.walk:
            _walk(cloud[ALPHA], cloud[INFLUENCE], rules.walk, rules.walk, seeds)
        if rules.beta_walk:
            _walk(cloud[BETA], means, rules.beta_walk, 0.0, seeds)
        if rules.reflect:
            for i in range(size):
                cloud[ALPHA, i] = alpha = _fold(cloud[ALPHA, i], 1.0)
                cloud[INFLUENCE, i] = _fold(cloud[INFLUENCE, i], (1 - alpha) / rules.degree)
        _change_minds(cloud, rules, seeds, work, means)
        for i in range(size):
            cloud[BETA, i] = beta = abs(cloud[BETA, i]) if rules.positive_beta else cloud[BETA, i]
            cloud[BUYERS, i] += means[i]
            means[i] *= beta
    for i in range(size):
        a0, a1 = abs(cloud[A0, i]), abs(cloud[A1, i])
        cloud[A0, i], cloud[A1, i] = a0, a1
        variances[i] = max(a0 + a1 * cloud[ERROR, i] ** 2, rules.min_variance)


@kernel(fastmath=FAST)
def _reweigh(seen: float, means: Floats, variances: Floats, errors: Floats, weights: Floats) -> float:
    """Step 4. Gives the effective number of particles."""
    # Densities are taken relative to the best, so that no return is extreme enough to zero them all.
    least = np.int64(2**63 - 1)
    for i in range(len(weights)):
        errors[i] = error = seen - means[i]
        root = 1 / math.sqrt(variances[i])
        weights[i] = loss = _LOSS_OFFSET + 0.5 * (error * root) ** 2 - log(weights[i] * root)
        # Positive floats sort as their bits do, and only a minimum of integers vectorises.
        least = min(least, np.float64(loss).view(np.int64))
    best, total = np.int64(least).view(np.float64), 0.0
    for i in range(len(weights)):
        weights[i] = weight = exp(best - weights[i])
        total += weight
    squares, scale = 0.0, 1 / total
    for i in range(len(weights)):
        weights[i] *= scale
        squares += (weights[i] + 1e-100) ** 2  # the offset keeps squares clear of slow subnormal numbers
    return 1 / squares


@kernel()
def resample(cloud: Floats, weights: Floats, offset: float, parents: Ints, into: Floats) -> None:
    """Systematic resampling. Each particle marks the first place of its offspring, which needs no branch."""
    size = len(weights)
    parents[:] = 0
    reached = offset
    for i in range(size):
        parents[uint64(min(int(reached), size))] = i
        reached += size * weights[i]
    latest = 0
    for i in range(size):
        parents[i] = latest = max(latest, parents[i])
    for row in range(len(cloud)):
        for i in range(size):
            into[row, i] = cloud[row, uint64(parents[i])]
    weights[:] = 1 / size


@kernel(fastmath=FAST)
def _dot(weights: Floats, values: Floats) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] * values[i]
    return total


@kernel()
def run_filter(
    returns: Floats,
    cloud: Floats,
    weights: Floats,
    rules: Rules,
    seeds: Words,
    forecasts: Floats,
    shares: Floats,
) -> Floats:
    """Take in the returns and give the new cloud.

    `forecasts` is (3, T or 0, L). It gets the weights from before each return is seen, the means and the
    standard deviations.
    """
    size = len(weights)
    means, variances, spare = np.zeros(size), np.empty(size), np.empty(cloud.shape)
    work, parents = np.empty((4, size), np.uint64), np.empty(size + 1, np.int64)
    for t in range(len(returns)):
        propagate(cloud, rules, seeds, work, means, variances)
        if forecasts.shape[1]:
            for i in range(size):
                forecasts[0, t, i] = weights[i]
                forecasts[1, t, i] = means[i]
                forecasts[2, t, i] = math.sqrt(variances[i])
        effective = _reweigh(returns[t], means, variances, cloud[ERROR], weights)
        if rules.agents:
            shares[t] = min(_dot(weights, cloud[BUYERS]) / rules.agents, 1.0)
        if effective < rules.resample_below * size:
            resample(cloud, weights, np.int64(_draw(seeds, 0) >> uint64(11)) * 2.0**-53, parents, spare)
            cloud, spare = spare, cloud
    return cloud
