"""What an observer gets of a run: every n-th step, with errors in the price."""

from collections.abc import Mapping

import numpy as np

from marketmood.core.arrays import Floats

_PRICES = ("close", "open", "high", "low")
_SUMS = ("volume", "signed_volume", "flow")


def windows(values: np.ndarray, every: int) -> np.ndarray:
    """(T // every, every, ...): the steps behind each observation. A last, unfinished window is dropped."""
    kept = len(values) // every
    return values[: kept * every].reshape(kept, every, *values.shape[1:])


def last(values: np.ndarray, every: int) -> np.ndarray:
    return np.ascontiguousarray(values[every - 1 :: every])


def merged_bars(bars: Mapping[str, np.ndarray], every: int) -> dict[str, np.ndarray]:
    """One bar for each `every` steps."""
    if every == 1:
        return {name: np.ascontiguousarray(values) for name, values in bars.items()}
    steps = {name: windows(values, every) for name, values in bars.items()}
    merged = {name: values[:, -1].copy() for name, values in steps.items()}
    merged |= {name: steps[name].sum(axis=1) for name in _SUMS if name in bars}
    if "open" in bars:
        # A step without trades only repeats an older price, which is no part of the range.
        traded = (steps["volume"] > 0) | (merged["volume"] == 0)[:, None]
        merged["open"] = steps["open"][np.arange(len(traded)), traded.argmax(axis=1)]
        merged["high"] = steps["high"].max(axis=1, where=traded, initial=0)
        merged["low"] = steps["low"].min(axis=1, where=traded, initial=np.inf)
    return merged


def with_errors(bars: Mapping[str, np.ndarray], sd: float, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Each price of a bar gets an error of its own, and the high and low still enclose the others."""
    count = len(bars["close"])
    seen = {name: bars[name] * np.exp(sd * rng.standard_normal(count)) for name in _PRICES if name in bars}
    if "high" in seen:
        seen |= {"high": np.max([*seen.values()], axis=0), "low": np.min([*seen.values()], axis=0)}
    return {**bars, **seen}


def root_mean_square(volatility: Floats, orders: Floats, every: int) -> Floats:
    """Of (T, groups) volatilities, over the groups' orders in the steps of each observation."""
    if every == 1 == volatility.shape[1]:
        return volatility[:, 0]
    weights = windows(orders + 1e-12, every)
    return np.sqrt((windows(volatility, every) ** 2 * weights).sum(axis=(1, 2)) / weights.sum(axis=(1, 2)))
