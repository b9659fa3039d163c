"""Drawing the path of a driving process."""

from dataclasses import dataclass

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.core.seeds import stream
from marketmood.market.flock import mean_headings
from marketmood.market.herd import moods, settled_herd
from marketmood.market.mood_options import Banded, Flocking, Herding
from marketmood.market.options import Market
from marketmood.market.process_options import Chain, Gaussian, GivenChain, Piecewise, Process, RandomChain


@dataclass(frozen=True)
class Drawn:
    values: Floats  # (T,)
    states: Ints | None = None  # (T,) for a chain or bands, in the order of the process's values
    matrix: Floats | None = None


def draw(process: Process, steps: int, seed: int, *identity: int | str) -> Drawn:
    if isinstance(process, float):
        return Drawn(np.full(steps, process))
    rng = stream(seed, *identity)
    if isinstance(process, Gaussian):
        return Drawn(rng.normal(process.mean, process.sd, steps))
    if isinstance(process, Piecewise):
        piece = np.searchsorted(process.first_steps(steps), np.arange(steps), side="right")
        return Drawn(np.array(process.values)[piece])
    if isinstance(process, Chain):
        matrix = _matrix(process, rng)
        if process.shape == 1:
            states = _walk(matrix.cumsum(axis=1), int(rng.integers(len(matrix))), rng.random(steps))
        else:
            states = _walk_with_shaped_stays(matrix, process.shape, steps, rng)
        return Drawn(np.array(process.values)[states], states, matrix)
    if isinstance(process, Herding):
        return banded(process, moods(settled_herd(process, rng), steps, rng))
    if isinstance(process, Flocking):
        return banded(process, mean_headings(process, steps, rng)[:, 0])
    return banded(process, np.array(process.path)[np.arange(steps) * len(process.path) // steps])


def banded(process: Banded, path: Floats) -> Drawn:
    return Drawn(process.strength * path, np.searchsorted(process.cuts, path))


def draw_value(market: Market, rng: np.random.Generator) -> Floats:
    """The fundamental value. Its log wanders about a trend that grows with the cash."""
    value = market.value
    wander = _autoregression(value.sd * rng.standard_normal(market.steps), 1 - value.reversion)
    return market.start_price * np.exp(wander.clip(-100, 100) + market.growth * np.arange(market.steps))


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


def _walk_with_shaped_stays(matrix: Floats, shape: float, steps: int, rng: np.random.Generator) -> Ints:
    """Each stay is one step and a negative binomial number more, with the mean that the matrix gives it."""
    stay = matrix.diagonal()
    lasting = stay > 1 - 1e-12
    exits = np.where(np.eye(len(matrix), dtype=bool), lasting, matrix)
    visits = _walk(exits.cumsum(axis=1), int(rng.integers(len(matrix))), rng.random(steps))
    extra = (stay / np.maximum(1 - stay, 1e-12))[visits]
    lengths = np.where(lasting[visits], steps, 1 + rng.negative_binomial(shape, shape / (shape + extra)))
    # The run begins within a stay, or all runs would switch at about the same step.
    lengths[0] -= rng.integers(lengths[0])
    return visits[np.searchsorted(lengths.clip(max=steps).cumsum(), np.arange(steps), side="right")]


@kernel()
def _autoregression(shocks: Floats, kept: float) -> Floats:
    for step in range(1, len(shocks)):
        shocks[step] += kept * shocks[step - 1]
    return shocks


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
