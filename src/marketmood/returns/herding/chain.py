"""The number of buyers as a Markov chain on 0..N."""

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


def draw(chances: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """For each of `rows`, a column drawn from that row of `chances`."""
    cumulative = np.cumsum(chances, axis=1)
    # Row i is laid on (i, i + 1], so that one search serves them all.
    stacked = cumulative / cumulative[:, -1:] + np.arange(len(chances))[:, None]
    found = np.searchsorted(stacked.ravel(), rows + rng.random(len(rows)), side="right")
    return np.minimum(found - rows * chances.shape[1], chances.shape[1] - 1)
