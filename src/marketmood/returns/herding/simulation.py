"""A simulator of the herding process and its returns, equations (1) to (3) of Holloway's paper.

R[t] = beta (B[t] - B[t-1]) + eps[t]        var(eps[t]) = a0 + a1 eps[t-1]^2
"""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_STEPS
from marketmood.core.seeds import stream
from marketmood.market.herding_rule import switching_probabilities
from marketmood.returns.particles.options import Herd, HerdingProcess

START_PRICE = 100.0


@dataclass(frozen=True, repr=False)
class HerdingRun:
    """What `simulate_herding` returns."""

    returns: Floats  # (T,) log returns in percent
    buyers: Ints  # (T + 1,) the number of buyers, before the first return and after each one

    @property
    def prices(self) -> Floats:
        """(T + 1,) the prices that have these returns."""
        return START_PRICE * np.exp(np.append(0, np.cumsum(self.returns)) / 100)


def simulate_herding(steps: int = 5_000, seed: int = 0, replicate: int = 0, **parameters: Any) -> HerdingRun:
    """Simulate the herding paper's model of returns, and give a `HerdingRun`.

    `parameters` are agents, degree, alpha, influence (lambda in the paper), beta, a0 and a1.
    """
    process = HerdingProcess.parse(parameters)
    if not isinstance(steps, Integral) or not 1 <= steps <= MAX_STEPS:
        raise InputError(f"steps should be a whole number from 1 to {MAX_STEPS:,}, not {steps!r}")
    if not all(isinstance(number, Integral) and number >= 0 for number in (seed, replicate)):
        raise InputError(
            f"seed and replicate should be whole numbers, 0 or more, not {seed!r}, {replicate!r}"
        )
    return simulate_process(process, int(steps), seed, replicate)


def simulate_process(process: HerdingProcess, steps: int, seed: int, replicate: int) -> HerdingRun:
    rng = stream(seed, replicate, "herding")
    first = int(settled_buyers(process, 1, rng)[0])
    buyers = _buyers(first, steps, process.agents, process.alpha, process.influence * process.degree, rng)
    noise = _arch_noise(stream(seed, replicate, "noise").standard_normal(steps), process.a0, process.a1)
    return HerdingRun(process.beta * np.diff(buyers) + noise, buyers)


def settled_buyers(herd: Herd, size: int, rng: np.random.Generator) -> Ints:
    """Draws from the beta-binomial law in which B settles when agents switch one at a time."""
    herding = herd.influence * herd.degree
    shape = np.clip(herd.alpha * herd.agents / herding, 1e-9, 1e9) if herding else 1e9
    return rng.binomial(herd.agents, rng.beta(shape, shape, size))


@kernel()
def _buyers(
    first: int, steps: int, agents: int, alpha: float, herding: float, rng: np.random.Generator
) -> Ints:
    buyers = np.empty(steps + 1, np.int64)
    buyers[0] = now = first
    for t in range(steps):
        p, q = switching_probabilities(now, agents, alpha, alpha, herding)
        buyers[t + 1] = now = now - rng.binomial(now, p) + rng.binomial(agents - now, q)
    return buyers


@kernel()
def _arch_noise(shocks: Floats, a0: float, a1: float) -> Floats:
    error = 0.0
    for t in range(len(shocks)):
        shocks[t] = error = shocks[t] * math.sqrt(a0 + a1 * error * error)
    return shocks
