"""The number of buyers as a Markov chain on 0..N."""

from functools import lru_cache

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.market.herding_rule import switching_probabilities

_IMPOSSIBLE = 1e-150


@kernel()
def transition_matrix(agents: int, alpha_sell: float, alpha_buy: float, herding: float) -> Floats:
    """(N + 1, N + 1): P(buyers next | buyers now), built up by adding one agent's choice at a time."""
    matrix = np.zeros((agents + 1, agents + 1))
    for buyers in range(agents + 1):
        p, q = switching_probabilities(buyers, agents, alpha_sell, alpha_buy, herding)
        matrix[buyers, 0] = 1.0
        for agent in range(agents):
            buys, sells = (1 - p, p) if agent < buyers else (q, 1 - q)
            below = 0.0
            for count in range(agent + 2):
                chance = matrix[buyers, count] * sells + below * buys
                below = matrix[buyers, count]
                matrix[buyers, count] = chance if chance > _IMPOSSIBLE else 0.0
    return matrix


@lru_cache(maxsize=8)
def shared_matrix(agents: int, alpha_sell: float, alpha_buy: float, herding: float) -> Floats:
    """`transition_matrix`, for searches, most of whose nudges leave the chain as it is. Do not change it."""
    return transition_matrix(agents, alpha_sell, alpha_buy, herding)


def draw(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    cumulative = np.cumsum(chances)
    return np.searchsorted(cumulative[:-1], rng.random(count) * cumulative[-1], side="right")


def walk(matrix: Floats, first: np.ndarray, paths: int, steps: int, rng: np.random.Generator) -> Ints:
    """(paths, steps + 1) states of a Markov chain. `first` has the first states, or their chances."""
    states = first if first.dtype.kind == "i" else draw(first, paths, rng)
    return _walk(np.cumsum(matrix, axis=1), states, rng.random((paths, steps)))


@kernel()
def _walk(cumulative: Floats, first: Ints, uniforms: Floats) -> Ints:
    states = np.empty((len(first), uniforms.shape[1] + 1), np.int64)
    for path in range(len(first)):
        states[path, 0] = state = first[path]
        for t in range(uniforms.shape[1]):
            level, passed = uniforms[path, t] * cumulative[state, -1], 0
            for column in range(len(cumulative) - 1):
                passed += cumulative[state, column] <= level
            states[path, t + 1] = state = passed
    return states
