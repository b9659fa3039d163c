"""Drawing the path of a driving process."""

from dataclasses import dataclass

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.market.process_options import Chain, Gaussian, GivenChain, Piecewise, Process, RandomChain


@dataclass(frozen=True)
class Drawn:
    values: Floats  # (T,)
    states: Ints | None = None  # (T,) for a chain, in the order of its levels
    matrix: Floats | None = None


def draw(process: Process, steps: int, rng: np.random.Generator) -> Drawn:
    if isinstance(process, Gaussian):
        return Drawn(rng.normal(process.mean, process.sd, steps))
    if isinstance(process, Piecewise):
        piece = np.searchsorted(process.first_steps(steps), np.arange(steps), side="right")
        return Drawn(np.array(process.values)[piece])
    if isinstance(process, Chain):
        matrix = _matrix(process, rng)
        states = _walk(matrix.cumsum(axis=1), int(rng.integers(len(matrix))), rng.random(steps))
        return Drawn(np.array(process.values)[states], states, matrix)
    return Drawn(np.full(steps, process))


def expected_matrix(chain: RandomChain) -> Floats:
    """The mean of the random matrices: the best guess that uses no data."""
    size, stay = len(chain.levels), sum(chain.stay) / 2
    return np.where(np.eye(size, dtype=bool), stay, (1 - stay) / max(size - 1, 1))


def _matrix(chain: RandomChain | GivenChain, rng: np.random.Generator) -> Floats:
    if isinstance(chain, GivenChain):
        given = np.array(chain.matrix)
        return given / given.sum(axis=1, keepdims=True)
    size = len(chain.levels)
    if size == 1:
        return np.ones((1, 1))
    stay = rng.uniform(*chain.stay, size)
    matrix = np.diag(stay)
    matrix[~np.eye(size, dtype=bool)] = (rng.dirichlet(np.ones(size - 1), size) * (1 - stay)[:, None]).ravel()
    return matrix


@kernel()
def _walk(cumulative: Floats, state: int, uniforms: Floats) -> Ints:
    states = np.empty(len(uniforms), np.int64)
    for step, uniform in enumerate(uniforms):
        states[step] = state
        row = cumulative[state]
        state = 0
        while uniform * row[-1] >= row[state]:
            state += 1
    return states
