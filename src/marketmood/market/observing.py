"""What an observer gets of a run: every n-th step, with errors in the price."""

import numpy as np

from marketmood.core.arrays import Floats


def windows(values: np.ndarray, every: int) -> np.ndarray:
    """(T // every, every, ...): the steps behind each observation. A last, unfinished window is dropped."""
    kept = len(values) // every
    return values[: kept * every].reshape(kept, every, *values.shape[1:])


def last(values: np.ndarray, every: int) -> np.ndarray:
    return np.ascontiguousarray(windows(values, every)[:, -1])


def with_errors(prices: Floats, sd: float, rng: np.random.Generator) -> Floats:
    return prices * np.exp(sd * rng.standard_normal(prices.shape))
