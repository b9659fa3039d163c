"""The training batches: simulated markets cut to the same length, some with holes or bad ticks."""

from collections.abc import Sequence

import numpy as np
from torch.utils.data import Dataset

from marketmood.core.arrays import Floats
from marketmood.core.seeds import stream
from marketmood.regimes.neural.pretrained.features import PATCH, features_of, new_summary
from marketmood.regimes.neural.pretrained.markets import Labelled
from marketmood.regimes.neural.pretrained.options import Training

Batch = tuple[np.ndarray, np.ndarray, np.ndarray]
WITH_HOLES, WITH_BAD_TICKS = 0.08, 0.04  # shares of the series


class Batches(Dataset[Batch]):
    """One batch for each update. It depends on the seed and its number alone."""

    def __init__(self, markets: Sequence[Labelled], options: Training, seed: int) -> None:
        self.markets, self.options, self.seed = markets, options, seed
        self.patches = np.array([_patches(len(market.labels)) for market in markets])
        rng = stream(seed, "order of batches")
        self.groups: list[np.ndarray] = []
        while len(self.groups) < options.updates:
            epoch = _groups(self.patches, options.batch, rng)
            self.groups += [epoch[i] for i in rng.permutation(len(epoch))]

    def __len__(self) -> int:
        return self.options.updates

    def __getitem__(self, number: int) -> Batch:
        """Features (patches, series, PATCH, FEATURES), their labels, and each series' number of states."""
        rng = stream(self.seed, number, "batch")
        markets = [self.markets[i] for i in self.groups[number]]
        patches = self.patches[self.groups[number][0]]
        features, labels = [], []
        for market in markets:
            mirrored = rng.random() < 0.5
            log_prices = _damaged(market.log_prices[: patches * PATCH].astype(np.float64), rng)
            rows = features_of(log_prices, market.states, new_summary(), mirrored)
            path = market.labels[: patches * PATCH].reshape(patches, PATCH).astype(np.int64)
            features.append(rows.reshape(patches, PATCH, -1))
            labels.append(market.states - 1 - path if mirrored else path)
        return np.stack(features, 1), np.stack(labels, 1), np.array([market.states for market in markets])


def _patches(steps: int) -> int:
    """Rounded down to two binary digits, since PyTorch compiles its CPU kernels anew for each shape."""
    patches = steps // PATCH
    spare = max(patches.bit_length() - 2, 0)
    return patches >> spare << spare


def _groups(patches: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Every market once, in groups of one length and about `size` prices."""
    groups = []
    for length in np.unique(patches):
        alike, count = (
            rng.permutation(np.flatnonzero(patches == length)),
            max(round(size / (length * PATCH)), 1),
        )
        groups += np.split(alike, range(count, len(alike), count))
    return groups


def _damaged(log_prices: Floats, rng: np.random.Generator) -> Floats:
    steps = len(log_prices)
    if rng.random() < WITH_BAD_TICKS:
        places = rng.integers(steps, size=rng.integers(1, 3 + steps // 300))
        log_prices[places] += rng.normal(0, 10 ** rng.uniform(-1, 0.7), len(places))
    if rng.random() < WITH_HOLES:
        run = round(40 ** rng.uniform(-0.5, 1.2)) or 1
        missing = rng.random(steps // run + 1) < rng.uniform(0.1, 0.9) ** 2
        log_prices[missing.repeat(run)[:steps]] = np.nan
    return log_prices
