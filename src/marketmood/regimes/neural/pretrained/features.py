"""What the pretrained network reads at each step. It depends on earlier prices only, and on no price unit.

Every feature is bounded, and no single price moves a running summary far, so a bad tick is soon forgotten.
"""

from typing import Any

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel
from marketmood.regimes.neural.inference import Singles

FEATURES = 32
PATCH = 8  # steps that most layers read as one
_STATES_COLUMN = 28  # the last four say whether two, three, four or five states are asked for
_LONGEST = 8_000.0  # older prices fade from the running summaries, so that a longer series looks no different

# Weights of the newest value, in running means of the size of returns, of the price, and of scaled returns.
_SCALE_RATES = (1 / 8, 1 / 40, 1 / 1000)
_PRICE_RATES = (1 / 3, 1 / 8, 1 / 24, 1 / 80)
_DRIFT_RATES = (1 / 12, 1 / 60)

SUMMARY = np.dtype(
    [
        *((name, "f8") for name in ("seen", "moves", "gap", "origin", "last", "before_last", "last_return")),
        *((name, "f8") for name in ("mean", "square", "highest", "lowest")),
        ("size", "f8", len(_SCALE_RATES)),  # of returns
        ("noise", "f8", len(_SCALE_RATES)),  # the size of changes in the return, which a trend does not raise
        ("price", "f8", len(_PRICE_RATES)),
        ("drift", "f8", len(_DRIFT_RATES)),
    ]
)


def new_summary() -> np.ndarray:
    """The running summaries before the first price. Pass the same one to read a series in blocks."""
    return np.zeros(1, SUMMARY)


def features_of(log_prices: Floats, states: int, summary: np.ndarray, mirrored: bool = False) -> Singles:
    """(T, FEATURES), for log prices that are NaN where missing.

    Training also shows each series upside down. The market is not quite symmetric, so a feature says so.
    """
    features = np.zeros((len(log_prices), FEATURES), np.float32)
    _fill(-log_prices if mirrored else np.ascontiguousarray(log_prices), summary, features)
    features[:, _STATES_COLUMN - 1] = mirrored
    features[:, _STATES_COLUMN + states - 2] = 1
    return features


@kernel()
def _fill(log_prices: Floats, summary: np.ndarray, features: Singles) -> None:
    so_far = summary[0]
    for t in range(len(log_prices)):
        price, row = log_prices[t], features[t]
        so_far.gap += 1
        if np.isnan(price):
            row[26] = 1
        else:
            if so_far.seen == 0:
                so_far.last = so_far.before_last = price
            _read_return((price - so_far.last) / np.sqrt(so_far.gap), so_far, row)
            _read_level(price, so_far, row)
            so_far.gap = 0
        if so_far.moves:
            _describe(so_far, row)


@kernel()
def _read_return(move: float, so_far: Any, row: Singles) -> None:
    if abs(move) < 1e-9:  # Nothing traded, which says nothing about the scale.
        row[25] = 1
        return
    change = move - so_far.last_return
    so_far.last_return = move
    so_far.moves += 1
    # The first few moves set the scale, and later ones count for at most eight times that.
    most = 8 * so_far.size[1] + 8 * so_far.size[0] if so_far.moves > 4 else 0.3
    for i, rate in enumerate(_SCALE_RATES):
        weight = max(rate, 1 / so_far.moves)
        so_far.size[i] += weight * (min(abs(move), most) - so_far.size[i])
        so_far.noise[i] += weight * (min(abs(change), most) + 1e-9 - so_far.noise[i])
        row[i] = _soft(move / so_far.noise[i], 12) / 2
    row[3] = _soft(move / so_far.size[2], 6) / 1.5
    row[4] = _soft(change / so_far.noise[1], 4) / 1.2
    row[5] = _soft(np.log(abs(move) / so_far.noise[1] + 0.1), 4)
    for i, rate in enumerate(_DRIFT_RATES):
        so_far.drift[i] += rate * (_soft(move / so_far.noise[0], 6) - so_far.drift[i])


@kernel()
def _read_level(price: float, so_far: Any, row: Singles) -> None:
    median = max(min(price, so_far.last), min(max(price, so_far.last), so_far.before_last))
    so_far.before_last, so_far.last = so_far.last, price
    so_far.seen += 1
    if so_far.seen <= 3:
        so_far.origin = median
        so_far.price[:] = median
    level = median - so_far.origin
    weight = 1 / min(so_far.seen, _LONGEST)
    so_far.mean += weight * (level - so_far.mean)
    so_far.square += weight * (level * level - so_far.square)
    so_far.highest, so_far.lowest = max(so_far.highest, level), min(so_far.lowest, level)
    for i, rate in enumerate(_PRICE_RATES):
        if so_far.moves:
            row[6 + i] = _soft((price - so_far.price[i]) * rate**0.75 / so_far.noise[1], 8)
        so_far.price[i] += rate * (median - so_far.price[i])


@kernel()
def _describe(so_far: Any, row: Singles) -> None:
    noise, level = so_far.noise, so_far.last - so_far.origin
    row[10] = 3 * _soft(np.log(noise[0] / noise[1]), 2)
    row[11] = 2 * _soft(np.log(noise[1] / noise[2]), 3)
    row[12] = _soft(np.log(noise[2] / 0.01), 5)
    row[13] = 2 * _soft(np.log(so_far.size[1] / noise[1]), 3)
    row[14] = 2 * _soft(np.log(so_far.size[2] / noise[2]), 3)
    for i, rate in enumerate(_DRIFT_RATES):
        row[15 + i] = _soft(so_far.drift[i] / rate**0.25, 6)
    spread = np.sqrt(max(so_far.square - so_far.mean**2, 0)) + noise[2]
    half_range = (so_far.highest - so_far.lowest) / 2 + noise[2]
    middle = (so_far.highest + so_far.lowest) / 2
    row[17] = 1.5 * _soft(level, 5)
    row[18] = _soft(level / 0.15, 2)
    row[19] = _soft(level / (np.sqrt(so_far.square) + noise[2]), 6)
    row[20] = _soft((level - so_far.mean) / spread, 6)
    row[21] = 1.5 * _soft((level - middle) / half_range, 4)
    row[22] = 2 * middle / half_range
    row[23] = _soft(np.log(half_range / 0.3), 5)
    row[24] = np.log(min(so_far.seen, _LONGEST) / 500) / 2


@kernel()
def _soft(value: float, bound: float) -> float:
    """About `value` while it is small, and never past `bound`."""
    return value / np.sqrt(1 + (value / bound) ** 2)
