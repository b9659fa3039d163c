"""How much less is known about each regime's figures because the regimes are hidden.

By Louis's identity (1982), the information in the prices is what it would be with the regimes known, less
the variance of the score over the paths that the prices allow. That variance is measured by tilting the
model a little along each score, and seeing how far the expected scores move.
"""

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes import markov

_ROWS = 20_000  # the latest rows are enough for a ratio
_TILT = 1e-4
_MOST_MISSING = 0.95  # share of the information
# Estimates for overlapping regimes are also biased toward each other, which adds to their error.
_BIAS_ALLOWANCE = 1.5
_CLIP = 3.0  # standard deviations; the model gives little weight to what lies beyond


def variance_inflation(transition: Floats, returns: Floats, filtered: Floats) -> Floats:
    """(K, 3): the factor on the variance of each regime's drift, volatility and duration."""
    states = len(transition)
    if states == 1:
        return np.ones((1, 3))
    returns, filtered = returns[-_ROWS:], filtered[-_ROWS:]
    start, known = markov.stationary(transition), ~np.isnan(returns)[:, None]
    # Emission densities, up to a factor for each row, that give back this filter.
    emission = filtered / np.maximum(np.vstack([start, filtered[:-1] @ transition]), 1e-100)
    weights = markov.smoothed(start, transition, emission.copy()) * known + 1e-100

    def standardised(values: Floats) -> Floats:
        centred = values - np.average(values, axis=0, weights=weights)
        return known * centred / np.sqrt(np.average(centred**2, axis=0, weights=weights) + 1e-100)

    deviations = standardised(np.nan_to_num(returns)[:, None].repeat(states, axis=1)).clip(-_CLIP, _CLIP)
    scores = np.array([standardised(deviations), standardised(deviations**2)])
    stay = transition.diagonal()

    def expected_scores(tilts: Floats) -> Floats:
        moves = transition * np.exp(tilts[2][:, None] * (stay[:, None] - np.eye(states)))
        tilted = emission * (1 + scores[0] * tilts[0] + scores[1] * tilts[1])
        before, after = markov.filtered(start, moves, tilted.copy()), markov.smoothed(start, moves, tilted)
        stays = moves.diagonal() * (before[:-1] * after[1:] / (before[:-1] @ moves + 1e-300)).sum(axis=0)
        return np.append(np.einsum("stk,tk->sk", scores, after), stay * after[:-1].sum(axis=0) - stays)

    untilted = expected_scores(np.zeros((3, states)))
    tilted = [expected_scores(each) for each in _TILT * np.eye(3 * states).reshape(-1, 3, states)]
    visits = weights.sum(axis=0)
    complete = np.sqrt(1 + np.concatenate([visits, visits, visits * stay * (1 - stay)]))
    missing = (np.array(tilted) - untilted) / _TILT / np.outer(complete, complete)
    shares, directions = np.linalg.eigh(missing + missing.T)
    shares = (shares / 2).clip(0, _MOST_MISSING)
    return 1 + _BIAS_ALLOWANCE * (directions**2 @ (shares / (1 - shares))).reshape(3, states).T
