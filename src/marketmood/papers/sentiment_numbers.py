"""Each number that the sentiment paper reports, beside the same quantity measured on our replicates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats, Ints
from marketmood.core.intervals import POSITIVE, SHARE, Bounds, mean_interval
from marketmood.market.equilibrium import equilibrium_price

STATES = 3
VITERBI_MEAN = 0.33
RNN_MEANS = {"train": 0.55, "test": 0.53}
_EQUATION_11 = ((0.93, 0.07, 0), (0.06, 0.82, 0.12), (0, 0.09, 0.91))
_STATE_NAMES = ("buy", "neutral", "sell")


@dataclass(frozen=True)
class Evidence:
    """What one experiment measured."""

    runs: pd.DataFrame  # from `describe_run`
    levels: Floats
    cash_per_share: float
    equilibrium: Floats  # the first run's, at each step
    scores: pd.DataFrame
    transitions: pd.DataFrame


class Number(NamedTuple):
    source: str
    quantity: str
    paper: float
    ours: pd.Series | float  # a value for each replicate, or an exact one
    bounds: Bounds = POSITIVE


def describe_run(prices: Floats, states: Ints) -> dict[str, float]:
    """The mean stay in a state and, for the first three stays, the mean and sd of the price."""
    switches = np.flatnonzero(np.diff(states)) + 1
    row = {"stay": len(states) / (len(switches) + 1), "switch_rate": len(switches) / len(states)}
    for number, stretch in enumerate(np.split(prices, switches[:3])[:3], 1):
        row |= {f"mean_{number}": stretch.mean(), f"sd_{number}": stretch.std()}
    return row


def paper_table(evidence: dict[str, Evidence]) -> pd.DataFrame:
    """`low` and `high` bound our mean; `run_low` and `run_high` hold 95% of single runs."""
    rows = []
    for name, numbers in _NUMBERS.items():
        for number in numbers(evidence[name]) if name in evidence else ():
            exact = not isinstance(number.ours, pd.Series)
            values = np.atleast_1d(np.asarray(number.ours, dtype=float))
            values = values[~np.isnan(values)]
            row = {
                "experiment": name,
                "source": number.source,
                "quantity": number.quantity,
                "paper": number.paper,
            }
            if exact:
                row |= dict.fromkeys(("ours", "low", "high"), values[0])
            elif len(values):
                row |= zip(("ours", "low", "high"), mean_interval(values, number.bounds), strict=True)
                row |= zip(("run_low", "run_high"), np.quantile(values, [0.025, 0.975]), strict=True)
            rows.append(row | {"replicates": 0 if exact else len(values)})
    columns = [
        "experiment",
        "source",
        "quantity",
        "paper",
        "ours",
        "low",
        "high",
        "run_low",
        "run_high",
        "replicates",
    ]
    return pd.DataFrame(rows, columns=columns)


def _two_groups(found: Evidence) -> Iterator[Number]:
    for kind, label, values in (
        ("mean", "mean price", (98.5, 116.7, 69.3)),
        ("sd", "sd of the price", (1.5, 3.3, 4.3)),
    ):
        for regime, paper in enumerate(values, 1):
            if f"{kind}_{regime}" in found.runs:
                yield Number("figure 1", f"{label} in regime {regime}", paper, found.runs[f"{kind}_{regime}"])
    for regime, (paper, ours) in enumerate(
        zip((1, 13 / 11, 5 / 7), pd.unique(found.equilibrium), strict=False), 1
    ):
        yield Number(
            "equation (7)",
            f"equilibrium in regime {regime} over the first",
            paper,
            ours / found.equilibrium[0],
        )
    yield Number(
        "section 2", "switches per step (order of magnitude)", 1e-4, found.runs["switch_rate"], SHARE
    )


def _hmm_single(found: Evidence) -> Iterator[Number]:
    fitted = found.transitions[found.transitions["method"] == "paper_hmm"]
    if len(found.levels) == STATES:
        for (i, j), entries in fitted.groupby(["from_state", "to_state"]):
            quantity = f"fitted P({_STATE_NAMES[i]} to {_STATE_NAMES[j]})"
            yield Number("equation (11)", quantity, _EQUATION_11[i][j], entries["fitted"], SHARE)
    yield from _viterbi(found, "section 3.2", 0.4)


def _hmm_sweep(found: Evidence) -> Iterator[Number]:
    if len(found.levels) == STATES:
        prices = equilibrium_price(found.levels, cash_per_share=found.cash_per_share)
        for state, paper, ours in zip(_STATE_NAMES, (271, 100, 36), prices, strict=True):
            yield Number("section 3.1", f"equilibrium price of the {state} state", paper, ours)
    yield Number("section 3.1", "steps in a state (paper: 20 to 50)", 35, found.runs["stay"])
    yield from _viterbi(found, "figure 4", VITERBI_MEAN)


def _rnn_single(found: Evidence) -> Iterator[Number]:
    yield Number("section 4", "steps in a state (paper: about 100)", 100, found.runs["stay"])
    yield from _rnn(found, "section 4", {"train": 0.51, "test": 0.54})


def _viterbi(found: Evidence, source: str, paper: float) -> Iterator[Number]:
    scores = viterbi_scores(found.scores)
    yield Number(source, "Viterbi accuracy, labels as fitted", paper, scores["accuracy_as_fitted"], SHARE)
    yield Number(source, "Viterbi accuracy, states ordered by price", paper, scores["accuracy"], SHARE)


def _rnn(found: Evidence, source: str, paper: dict[str, float]) -> Iterator[Number]:
    for split, value in paper.items():
        yield Number(
            source, f"RNN accuracy on the {split} part", value, rnn_scores(found.scores, split), SHARE
        )


def viterbi_scores(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.query("method == 'paper_hmm' and mode == 'hindsight' and split != 'test'")


def rnn_scores(scores: pd.DataFrame, split: str) -> pd.Series:
    return scores.loc[(scores["method"] == "paper_rnn") & (scores["split"] == split), "accuracy"]


_NUMBERS: dict[str, Callable[[Evidence], Iterator[Number]]] = {
    "two_groups": _two_groups,
    "hmm_single": _hmm_single,
    "hmm_sweep": _hmm_sweep,
    "rnn_single": _rnn_single,
    "rnn_sweep": lambda found: _rnn(found, "figure 6", RNN_MEANS),
}
