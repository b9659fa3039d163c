"""What the LSTM reads, and the redrawn stretches that it also trains on.

A market closes a small share of the gap to its state's equilibrium at each step, so the state shows in

    pressure[t] = return[t] + pull * log price[t-1]

and not in the price level. `pull` and each state's mean pressure are fitted on the labels by least squares.
Pressure means the same at levels that training never visited. The network reads it, and how well it suits
each state.
"""

from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats, Ints, percent_returns
from marketmood.core.robust import Spread

TAIL = 5.0  # degrees of freedom of the Student-t curve that measures how well a pressure suits a state
PRIOR_STEPS = 30  # how many steps' worth of the pooled noise each state's own noise is shrunk toward


class Pressure(NamedTuple):
    pull: Floats  # ()
    anchor: Floats  # (): the log price that levels are measured from
    means: Floats  # (K,)
    scales: Floats  # (K,)

    def of(self, prices: Floats) -> Floats:
        """(T,). The first price has no return, and gets a pressure in the middle of the states'."""
        values = percent_returns(prices) + self.pull * (100 * np.log(prices[:-1]) - self.anchor)
        return np.concatenate([[self.means.mean()], values])

    def features(self, pressure: Floats) -> np.ndarray:
        """(..., K + 1) inputs, all bounded, so that a bad tick weighs no more than a large real move."""
        features = np.empty((*pressure.shape, len(self.means) + 1), np.float32)
        centre, spread = self.means.mean(), np.hypot(self.means.std(), self.scales.mean())
        features[..., 0] = np.clip((pressure - centre) / spread, -3, 3)
        suits = []
        for mean, scale in zip(self.means, self.scales, strict=True):
            closeness = TAIL / (TAIL + ((pressure - mean) / scale) ** 2)
            suits.append(closeness * closeness * closeness / scale)
        total = sum(suits)
        for state, suit in enumerate(suits):
            features[..., state + 1] = 2 * (suit / total - 1 / len(suits))
        return features


def fit_pressure(prices: Floats, labels: Ints, states: int) -> Pressure:
    returns, levels = percent_returns(prices), 100 * np.log(prices[:-1])
    usual = Spread.of(returns)
    kept = usual.covers(returns)
    returns, levels, labels = returns[kept], levels[kept], labels[1:][kept]
    anchor = levels.mean()
    levels = levels - anchor
    counts = np.bincount(labels, minlength=states)

    def by_state(values: Floats) -> Floats:
        return np.bincount(labels, values, states) / counts.clip(1)

    within = levels - by_state(levels)[labels]
    pull = -(within * returns).sum() / ((within * within).sum() + usual.scale**2)
    pressure = returns + pull * levels
    means = by_state(pressure)
    squares = (pressure - means[labels]) ** 2
    pooled = squares.mean() + (1e-3 * usual.scale) ** 2
    scales = np.sqrt((counts * by_state(squares) + PRIOR_STEPS * pooled) / (counts + PRIOR_STEPS))
    return Pressure(np.array(pull), np.array(anchor), _fill_unseen(means, counts > 0, pooled**0.5), scales)


def _fill_unseen(means: Floats, seen: np.ndarray, noise: float) -> Floats:
    """States run from bullish to bearish, so a missing one goes on the line through the others.

    With only one state seen there is no line, and its neighbours go where they could just be told from it.
    """
    order = np.arange(len(means))
    slope = np.polyfit(order[seen], means[seen], 1)[0] if seen.sum() > 1 else -2 * noise
    return np.where(seen, means, means[seen].mean() + slope * (order - order[seen].mean()))


def training_streams(
    model: Pressure,
    prices: Floats,
    labels: Ints,
    shape: tuple[int, int],
    redrawn: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, Ints]:
    """Features and labels of (length, streams) steps, read from random places, round and round the series.

    The first `redrawn` streams keep their real noise but follow a new path of states. That supplies the
    switches, and even the states, that a short series lacks.
    """
    length, streams = shape
    places = (np.arange(length)[:, None] + rng.integers(len(prices), size=streams)) % len(prices)
    pressure, path = model.of(prices)[places], labels[places]
    states = len(model.means)
    if redrawn and states > 1:
        old = path[:, :redrawn]
        noise = (pressure[:, :redrawn] - model.means[old]) / model.scales[old]
        noise *= np.exp(rng.uniform(-0.1, 0.3, redrawn))
        rate = max(np.mean(labels[1:] != labels[:-1]), 0.02)
        moves = (rng.random(old.shape) < rate) * rng.integers(1, states, old.shape)
        new = (np.arange(redrawn) + moves.cumsum(axis=0)) % states
        pressure[:, :redrawn], path[:, :redrawn] = model.means[new] + model.scales[new] * noise, new
    return model.features(pressure), path
