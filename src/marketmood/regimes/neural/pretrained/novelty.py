"""Telling whether a series is unlike the markets that the network was trained on.

A Gaussian mixture is fitted to a few statistics of those markets. A series is novel if its own statistics
have a lower density than nearly all of the markets that were held out from that fit. The statistics of long
series vary less and so have higher densities, and the threshold rises with the length to match.
"""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.robust import robust_scale

FALSE_ALARMS = 0.01  # the share of the prior's own markets that get a verdict
MOST_MARKETS, MARKETS_PER_COMPONENT = 24_000, 500
MOST_STRETCHES = 9

# How a verdict describes each statistic, when it is too low and when it is too high.
_WORDS = [
    ("it is too short", "it is too long"),
    ("its returns are too small", "its returns are too large"),
    ("its price moves too little", "its price moves too far"),
    ("its returns reverse too often", "its returns follow each other too closely"),
    ("its price reverts too quickly", "its moves last too long"),
    ("its price reverts too quickly", "its moves last too long"),
    ("its returns are too even in size", "its largest returns are too large"),
    ("its volatility clusters too little", "its volatility clusters too much"),
    ("its price changes too often", "its price is unchanged too often"),
    ("its price has too little trend", "its price follows a trend"),
    ("its returns reverse too often", "its returns follow each other too closely"),
    ("its volatility changes too regularly", "its volatility clusters for too long"),
    ("its volatility rises after falls", "its volatility rises after gains"),
    ("its volatility is high while it falls", "its volatility is high while it rises"),
]


class Novelty(NamedTuple):
    # For C components and S statistics:
    means: Floats  # (C, S)
    whitening: Floats  # (C, S, S): Cholesky factors of the precisions
    log_weights: Floats  # (C,), with each component's normalising constant
    threshold: Floats  # (2,): the least log density of a familiar series, as a line in its log length
    longest: np.ndarray  # (): the most prices of any market

    def verdict(self, log_prices: Floats) -> str:
        """A series that is longer than any market is judged on the median of a few stretches."""
        seen = log_prices[~np.isnan(log_prices)]
        length = min(len(seen), int(self.longest))
        starts = np.linspace(0, len(seen) - length, min(-(-len(seen) // length), MOST_STRETCHES)).astype(int)
        described = np.array([statistics(seen[start : start + length]) for start in starts])
        densities = self.log_densities(described)
        totals = np.logaddexp.reduce(densities, axis=1)
        median = np.argsort(totals)[len(totals) // 2]
        if totals[median] >= np.polyval(self.threshold, np.log(length)):
            return ""
        cause = self._cause(described[median], int(densities[median].argmax()))
        return f"Trust no state: this series is unlike those that the network was trained on ({cause})."

    def log_densities(self, described: Floats) -> Floats:
        """(N, C), for (N, S) statistics."""
        whitened = (described - self.means[:, None]) @ self.whitening
        return self.log_weights - (whitened**2).sum(axis=2).T / 2

    def _cause(self, described: Floats, nearest: int) -> str:
        """The statistic that is furthest from the nearest component's mean."""
        spreads = np.linalg.norm(np.linalg.inv(self.whitening[nearest]), axis=0)
        distances = (described - self.means[nearest]) / spreads
        distances[0] *= described[0] < self.means[:, 0].min()  # A long series is cut to a familiar length.
        worst = np.abs(distances).argmax()
        return _WORDS[worst][int(distances[worst] > 0)]


def fit_novelty(series: Sequence[np.ndarray]) -> Novelty:
    from sklearn.mixture import GaussianMixture  # Imported here, since only training needs it.

    described = np.array([statistics(one.astype(np.float64)) for one in series[:MOST_MARKETS]])
    held_out, fitted = np.split(described, [len(described) // 4])
    mixture = GaussianMixture(
        1 + len(fitted) // MARKETS_PER_COMPONENT, tol=0.01, reg_covar=1e-4, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # The threshold holds whether or not EM has converged.
        mixture.fit(fitted)
    whitening = mixture.precisions_cholesky_
    log_weights = np.log(mixture.weights_) + np.linalg.slogdet(whitening)[1]
    novelty = Novelty(mixture.means_, whitening, log_weights, np.zeros(2), np.array(max(map(len, series))))
    densities = np.logaddexp.reduce(novelty.log_densities(held_out), axis=1)
    lengths = held_out[:, 0]
    slope = np.mean((lengths - lengths.mean()) * densities) / (lengths.var() + 1e-6)
    return novelty._replace(
        threshold=np.array([slope, np.quantile(densities - slope * lengths, FALSE_ALARMS)])
    )


def statistics(log_prices: Floats) -> Floats:
    """In the order of `_WORDS`. A few bad ticks move none of them far."""
    returns = np.diff(log_prices)
    scale = robust_scale(returns)
    returns = np.clip(returns / scale, -4, 4)
    sizes, path = np.abs(returns), returns.cumsum()
    low, high = np.quantile(log_prices, [0.02, 0.98])
    horizon = min(20, len(returns) // 4)
    later_sizes = _sums(sizes, horizon)[1:]
    trend = _correlation(log_prices.clip(low, high), np.arange(len(log_prices), dtype=float))

    def variance_ratio(steps: int) -> float:
        return float(np.log(np.mean((path[steps:] - path[:-steps]) ** 2) / steps + 1e-3))

    return np.array(
        [
            np.log(len(log_prices)),
            np.log(scale),
            np.log(high - low + scale),
            np.arctanh(0.99 * _correlation(returns[:-1], returns[1:])),
            variance_ratio(horizon),
            variance_ratio(min(500, len(returns) // 3)),
            np.log(scale / robust_scale(returns * scale, 0.5)),
            _correlation(sizes[:-horizon], later_sizes),
            np.sqrt(np.mean(sizes < 1e-6)),
            np.arctanh(0.9999 * trend**2),
            _correlation(returns[:-2], returns[2:]),
            *_volatility_statistics(returns),
        ]
    )


def _volatility_statistics(returns: Floats) -> list[float]:
    """Long memory and leverage, which mark real prices. A trend does not raise the changes in the return."""
    changes, returns = np.diff(returns), returns[1:]
    sizes = np.minimum(np.abs(changes) / robust_scale(changes), 4)
    short, long = min(10, len(returns) // 4), min(100, len(returns) // 4)
    recent, slow, moves = _sums(sizes, short), _sums(sizes, long), _sums(returns, short)
    after = short + 1
    weight = len(returns) ** 0.25  # A correlation's spread falls with the length, which a mixture fits badly.
    return [
        _correlation(slow[:-long], slow[long:]),
        weight * _correlation(moves[:-after], recent[after:] - recent[:-after]),
        weight * _correlation(returns[:-after], recent[2:]),
    ]


def _sums(values: Floats, steps: int) -> Floats:
    return np.convolve(values, np.ones(steps), "valid")


def _correlation(one: Floats, other: Floats) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other / np.sqrt((one @ one) * (other @ other) + 1e-24))
