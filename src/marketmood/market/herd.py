"""A herd whose mood is a market's sentiment: the herding rule, agent by agent.

On a network, an agent's chance of switching counts its own neighbours who disagree, in place of the mean.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.market.herding_rule import switching_probabilities
from marketmood.market.holders.options import HolderNetworkOptions
from marketmood.market.mood_options import Herding

_MOST_WARM_UP = 5_000


class Herd(NamedTuple):
    buyers: Ints  # (N,) 1 or 0
    buying_neighbours: Ints  # (N,) scratch
    degrees: Ints  # (N,)
    edges: Ints  # (E, 2); none where everyone sees the whole herd
    alpha: float
    influence: float
    degree: float
    feedback: float
    memory: int
    strength: float


def no_herd() -> Herd:
    none = np.zeros(0, np.int64)
    return Herd(none, none, none, none.reshape(0, 2), 0.0, 0.0, 0.0, 0.0, 0, 0.0)


def settled_herd(options: Herding, rng: np.random.Generator) -> Herd:
    """A herd that has run long enough to forget its start."""
    agents, edges = _network(options.network) if options.network else (options.agents, no_herd().edges)
    rule = options.alpha, options.influence, options.degree, options.feedback, options.memory
    degrees = np.bincount(edges.ravel(), minlength=agents)
    herd = Herd(
        rng.integers(2, size=agents), np.zeros(agents, np.int64), degrees, edges, *rule, options.strength
    )
    moods(herd, int(3 / max(options.alpha, 3 / _MOST_WARM_UP)), rng)
    return herd


def _network(options: HolderNetworkOptions) -> tuple[int, Ints]:
    files = [options.holders, options.counts or options.holders, *options.document_files()]
    return _read_network(
        options, tuple((file, file.stat().st_mtime_ns, file.stat().st_size) for file in files)
    )


@lru_cache(maxsize=8)
def _read_network(options: HolderNetworkOptions, version: object) -> tuple[int, Ints]:
    from marketmood.market.holders.network import load_network

    network = load_network(options.holders, options.counts or options.document_files(), options.threshold)
    number = {name: i for i, name in enumerate(network.nodes["holder"])}
    kept = network.edges[network.edges["kept"]]
    return network.agents, np.column_stack(
        [kept[end].map(number).to_numpy(np.int64) for end in ("holder", "other")]
    )


def moods(herd: Herd, steps: int, rng: np.random.Generator) -> Floats:
    """The herd's mood at each step, when no price pushes it."""
    path = np.empty(steps)
    _fill_moods(herd, path, rng)
    return path


@kernel(_nrt=False)
def _fill_moods(herd: Herd, path: Floats, rng: np.random.Generator) -> None:
    for step in range(len(path)):
        path[step] = herd_mood(herd)
        step_herd(herd, 0.0, rng)


@kernel(_nrt=False)
def herd_mood(herd: Herd) -> float:
    """The share of buyers less the share of sellers."""
    return 2 * _count(herd.buyers) / len(herd.buyers) - 1


@kernel(_nrt=False)
def step_herd(herd: Herd, recent_return: float, rng: np.random.Generator) -> None:
    buyers, near = herd.buyers, herd.buying_neighbours
    # A rise tempts sellers and a fall scares buyers.
    push = herd.feedback * recent_return
    alpha_sell, alpha_buy = herd.alpha + max(-push, 0.0), herd.alpha + max(push, 0.0)
    p, q = switching_probabilities(
        _count(buyers), len(buyers), alpha_sell, alpha_buy, herd.influence * herd.degree
    )
    for edge in range(len(herd.edges)):
        one, other = herd.edges[edge, 0], herd.edges[edge, 1]
        near[one] += buyers[other]
        near[other] += buyers[one]
    for agent in range(len(buyers)):
        if len(herd.edges):
            degree = herd.degrees[agent]
            p, q = switching_probabilities(
                near[agent], max(degree, 1), alpha_sell, alpha_buy, herd.influence * degree
            )
            near[agent] = 0
        buyers[agent] ^= rng.random() < (p if buyers[agent] else q)


@kernel(inline="always")
def _count(buyers: Ints) -> int:
    count = 0
    for agent in range(len(buyers)):
        count += buyers[agent]
    return count
