"""The walk-forward history: each row's model is chosen and fitted on earlier prices alone.

Refits come after fixed numbers of rows that grow by a tenth each time. The schedule never depends on the
length of the series, so appending prices changes no earlier row, and the total work is linear.
"""

from collections.abc import Callable, Iterator
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats, percent_returns
from marketmood.regimes.history.choice import choose
from marketmood.regimes.history.names import ALL_NAMES, FORMS, RANKED_NAMES, column_of, names_of
from marketmood.regimes.method import Parameters
from marketmood.regimes.switching.inference import filter_and_score

FIRST_FIT = 60
Progress = Callable[[float], None]


class Stretch(NamedTuple):
    """Rows from `first` up to `end`, which one model answers for."""

    first: int
    end: int
    form: str
    parameters: Parameters
    converged: bool


def schedule(rows: int) -> Iterator[tuple[int, int]]:
    """(first, end): fit on the rows before `first`, and use that fit until `end`."""
    first = FIRST_FIT
    while first < rows:
        end = first + max(20, first // 10)
        yield first, min(end, rows)
        first = end


def refits(
    prices: Floats, form: str, states: int | None, progress: Progress, threads: int
) -> Iterator[Stretch]:
    def refit(rows: tuple[int, int]) -> Stretch | None:
        past = prices[: rows[0]]
        # A series may open with a long run of one price, from which there is nothing to learn yet.
        if np.count_nonzero(np.diff(past)) < FIRST_FIT // 4:
            return None
        choice = choose(past, form, states, sampled=True)
        return Stretch(*rows, choice.method.form, choice.fit.parameters, choice.fit.converged)

    plan = list(schedule(len(prices)))
    with ThreadPool(threads) as pool:
        for number, stretch in enumerate(pool.imap(refit, plan), 1):
            if stretch:
                yield stretch
            progress((number / len(plan)) ** 3)


def history_table(prices: Floats, stretches: list[Stretch]) -> pd.DataFrame:
    """One row per price, and the same columns for every series. Rows that no stretch covers are blank."""
    rows, columns = len(prices), ["probability", "leave", "log_density", *map(column_of, RANKED_NAMES)]
    numbers = np.full((len(columns), rows), np.nan)
    state, states, regime, form = np.full((4, rows), -1, dtype=np.int8)
    for first, end, kind, parameters, _ in stretches:
        filtered, log_density = filter_and_score(parameters, prices[:end])
        filtered, here = filtered[first:], slice(first, end)
        names = names_of(kind, filtered.shape[1])
        state[here], states[here], form[here] = filtered.argmax(axis=1), len(names), FORMS.index(kind)
        regime[here] = np.array([ALL_NAMES.index(name) for name in names])[state[here]]
        leave = 1 - parameters["transition"].diagonal()[state[here]]
        numbers[:3, here] = filtered.max(axis=1), leave, log_density[first:]
        for name, values in zip(names, filtered.T, strict=True):
            if name in RANKED_NAMES:
                numbers[columns.index(column_of(name)), here] = values
    labels = {
        "price": prices,
        "return": np.append(np.nan, percent_returns(prices)),
        "regime": pd.Categorical.from_codes(regime, ALL_NAMES),
        "state": pd.arrays.IntegerArray(state, state < 0),
        "states": pd.arrays.IntegerArray(states, states < 0),
        "form": pd.Categorical.from_codes(form, FORMS),
    }
    return pd.DataFrame(labels | dict(zip(columns, numbers, strict=True)), copy=False)
