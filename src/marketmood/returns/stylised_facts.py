"""The stylised facts of a series of returns: heavy tails, skew, little memory in sign and much in size."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats, as_numbers

TAIL_SHARE = 0.05


def stylised_facts(returns: Any) -> dict[str, float]:
    """NaN stands for a figure that the series cannot give, such as the skew of a constant."""
    returns = as_numbers(returns, "returns")
    returns = returns[~np.isnan(returns)]  # `diff` leaves one at the start
    with np.errstate(divide="ignore", invalid="ignore"):
        z = (returns - returns.mean()) / returns.std()
        size = np.abs(z)
        return {
            "sd": float(returns.std()),
            "skew": float(np.mean(z * z * z)),
            "excess_kurtosis": float(np.mean((z * z) ** 2) - 3),
            "tail_index": _hill(size),
            "acf_1": _autocorrelation(z, 1),
            "abs_acf_1": _autocorrelation(size, 1),
            "abs_acf_20": _autocorrelation(size, 20),
        }


def fact_table(runs: Iterable[Floats]) -> pd.DataFrame:
    """A row for each fact: its median over the runs and, if there are several, their middle 90%."""
    facts = pd.DataFrame(map(stylised_facts, runs))
    table = facts.quantile([0.5, 0.05, 0.95]).T.set_axis(["value", "low", "high"], axis=1)
    if len(facts) == 1:
        table[["low", "high"]] = np.nan
    return table.assign(runs=len(facts)).rename_axis("fact").reset_index()


def _hill(size: Floats) -> float:
    """Hill's estimate of a in P(|r| > x) ~ x^-a, from the largest moves. Smaller is heavier."""
    count = max(int(TAIL_SHARE * len(size)), 1)
    largest = np.partition(size, -count - 1)[-count - 1 :]
    index = 1 / np.mean(np.log(largest[1:] / largest[0]))
    return float(index) if 0 < index < np.inf else np.nan


def _autocorrelation(values: Floats, lag: int) -> float:
    centred = values - values.mean()
    return float(np.sum(centred[lag:] * centred[:-lag]) / np.sum(centred * centred))
