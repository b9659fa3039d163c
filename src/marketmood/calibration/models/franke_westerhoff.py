"""Franke and Westerhoff's (2012) model DCA-HPM: fundamentalists and chartists who switch by discrete choice.

    p[t+1] = p[t] + 0.01 (nf[t] df + nc[t] dc)        nf[t] = 1 / (1 + exp(-a[t-1])),  nc = 1 - nf
    df = phi (p*[t] - p[t]) + N(0, sf^2)              dc = chi (p[t] - p[t-1]) + N(0, sc^2)
    a[t] = a0 + an (nf[t] - nc[t]) + ap (p[t] - p*[t])^2

p is the log price and nf the share of fundamentalists, which starts at a half. The log fundamental p* is
constant in their paper. Here it may move, by `drift` + `follow` (p[t] - p*[t]) a step. The prices so far
decide nf and p*, so each return is normal given the past, and the likelihood is exact.
"""

import math
from typing import Any, ClassVar

import numpy as np
from numba.extending import register_jitable

from marketmood.calibration.options import Parameters
from marketmood.calibration.simulator import Simulator, Values, check_ranges, completed
from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import FUSED, LOG_2, clip, exp, log
from marketmood.core.numerics.lanes import LANES, lane_array, load, split_exponent, store

PUBLISHED = {"phi": 0.12, "chi": 1.5, "a0": -0.327, "an": 1.79, "ap": 18.43, "sf": 0.758, "sc": 2.087}
_ORDER = (*PUBLISHED, "drift", "follow")
_PHI, _CHI, _A0, _AN, _AP, _SF, _SC, _DRIFT, _FOLLOW, _VALUE, _SHARE, _SQUARES, _PRODUCT = range(13)
_RANGES = {"sf": (1e-9, 1e3), "sc": (1e-9, 1e3), "fundamental": (1e-30, 1e30), "follow": (0, 1)}


class FrankeWesterhoff(Simulator):
    priors: ClassVar = {
        "phi": [0, 1],
        "chi": [0, 4],
        "a0": [-2, 2],
        "an": [0, 2.5],
        "ap": [0, 50],
        "sf": {"log_uniform": [0.03, 10]},
        "sc": {"log_uniform": [0.1, 30]},
    }
    fixed: ClassVar = {"fundamental": 1.0, "drift": 0.0, "follow": 0.0}
    defaults: ClassVar = PUBLISHED
    thread_safe: ClassVar = True

    def parameters(self, given: Parameters, series: Floats | None) -> Parameters:
        if series is None:
            return super().parameters(given, series)
        around = {"fundamental": {"log_uniform": [series.min() / 1.5, series.max() * 1.5]}}
        return completed(given, {**self.priors, **around}, self.fixed)

    def check(self, values: Values) -> None:
        check_ranges(values, _RANGES)

    def simulate(self, values: Values, steps: int, rng: np.random.Generator) -> Any:
        prices = np.full(steps, math.log(values["fundamental"]))
        hidden = _walk(_numbers(values), prices[0], prices, rng.standard_normal(steps - 1))
        return np.exp(prices), {"fundamentalists": hidden}

    def hidden_path(self, values: Values, series: Floats, rng: np.random.Generator) -> dict[str, Floats]:
        value = math.log(values["fundamental"])
        return {"fundamentalists": _walk(_numbers(values), value, np.log(series), np.empty(0))}

    def log_likelihoods(self, values: Values, series: Floats) -> Floats:
        count = len(values["phi"])
        rows = [*(values[name] for name in _ORDER), np.log(values["fundamental"]), 0.5, 0.0, 1.0]
        table = lane_array(len(rows), -(-count // LANES))
        flat = table.reshape(len(rows), -1)
        flat[:] = 1
        for number, row in enumerate(rows):
            flat[number, :count] = row
        _score(table, np.log(series))
        return -0.5 * (flat[_SQUARES, :count] + (len(series) - 1) * math.log(2 * math.pi))


def _numbers(values: Values) -> Floats:
    return np.array([values[name] for name in _ORDER], float)


@register_jitable(fastmath=FUSED, forceinline=True, error_model="numpy")
def _step(at: Any, share: Any, gap: Any, last_move: float) -> tuple[Any, Any, Any, Any]:
    """The next return's mean and variance in percent, the next share, and the move of the log fundamental."""
    others = 1.0 - share
    mean = others * at[_CHI] * last_move - share * at[_PHI] * gap
    variance = (share * at[_SF]) * (share * at[_SF]) + (others * at[_SC]) * (others * at[_SC])
    appeal = at[_A0] + at[_AN] * (share - others) + at[_AP] * gap * gap
    return mean, variance, 1.0 / (1.0 + exp(clip(0.0 - appeal, -50.0, 50.0))), at[_DRIFT] + at[_FOLLOW] * gap


@kernel(fastmath=FUSED)
def _walk(at: Floats, value: float, prices: Floats, noise: Floats) -> Floats:
    """The share of fundamentalists along log prices. With `noise`, it also writes those after the first."""
    shares, share = np.empty(len(prices)), 0.5
    for t in range(len(prices)):
        shares[t] = share
        mean, variance, share, move = _step(at, share, prices[t] - value, prices[t] - prices[max(t - 1, 0)])
        value += move
        if t < len(noise):
            prices[t + 1] = prices[t] + 0.01 * (mean + math.sqrt(variance) * noise[t])
    return shares


@kernel(fastmath=FUSED)
def _score(table: Floats, prices: Floats) -> None:
    """Sum each lane's squared errors and log variances. Multiplying the variances saves the logs."""
    blocks = table.shape[1]
    for first in range(0, blocks, 16):  # as many as stay in the fastest cache
        for t in range(len(prices) - 1):
            last_move, actual = prices[t] - prices[max(t - 1, 0)], 100 * (prices[t + 1] - prices[t])
            for i in range(first, min(first + 16, blocks)):
                at = (
                    load(table, _PHI, i),
                    load(table, _CHI, i),
                    load(table, _A0, i),
                    load(table, _AN, i),
                    load(table, _AP, i),
                    load(table, _SF, i),
                    load(table, _SC, i),
                    load(table, _DRIFT, i),
                    load(table, _FOLLOW, i),
                )
                value = load(table, _VALUE, i)
                mean, variance, share, move = _step(at, load(table, _SHARE, i), prices[t] - value, last_move)
                product, exponent = split_exponent(load(table, _PRODUCT, i) * variance)
                square = (actual - mean) * (actual - mean) / variance
                store(table, _SQUARES, i, load(table, _SQUARES, i) + square + exponent * LOG_2)
                store(table, _PRODUCT, i, product)
                store(table, _SHARE, i, share)
                store(table, _VALUE, i, value + move)
    for i in range(blocks):
        store(table, _SQUARES, i, load(table, _SQUARES, i) + log(load(table, _PRODUCT, i)))
