"""One method's rows for one replicate, in the tables `scores`, `fits` and `transitions`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.errors import InputError
from marketmood.regimes.method import Method
from marketmood.regimes.model import Model
from marketmood.regimes.scoring import states

Row = dict[str, Any]
METRICS = ("accuracy", "balanced_accuracy", "log_loss", "delay", "missed_switches", "accuracy_as_fitted")


def modes_of(method: Method) -> list[str]:
    looks_ahead = method.overrides("smooth") or method.overrides("decode")
    return ["causal", "hindsight"] if looks_ahead else ["causal"]


@dataclass(frozen=True)
class Estimate:
    model: Model
    paths: dict[str, Ints]  # by mode
    probabilities: dict[str, Floats]

    @classmethod
    def of(cls, model: Model, prices: Floats) -> "Estimate":
        probabilities = {"causal": model.filter(prices)}
        paths = {"causal": probabilities["causal"].argmax(axis=1)}
        if "hindsight" in modes_of(model.method):
            paths["hindsight"] = model.decode(prices)
        if model.method.overrides("smooth"):
            probabilities["hindsight"] = model.smooth(prices)
        return cls(model, paths, probabilities)

    def check_causal(self, prices: Floats) -> None:
        known = len(prices) * 4 // 5
        if not np.allclose(
            self.model.filter(prices[:known]), self.probabilities["causal"][:known], atol=1e-5
        ):
            raise InputError("filter looks ahead: its earlier rows change when prices are appended")


@dataclass(frozen=True)
class Truth:
    states: Ints
    transition: Floats | None
    guess: Floats | None  # the matrix that one would guess without data
    train_steps: int

    @property
    def splits(self) -> dict[str, slice]:
        if self.train_steps == len(self.states):
            return {"all": slice(None)}
        return {"train": slice(self.train_steps), "test": slice(self.train_steps, None)}


def score_replicate(estimate: Estimate | str, truth: Truth, modes: list[str]) -> dict[str, list[Row]]:
    """`estimate` is text where the method failed. Its rows are then kept, with no scores."""
    scores = [{"split": s, "mode": m} | dict.fromkeys(METRICS, np.nan) for s in truth.splits for m in modes]
    fit: Row = {"status": "failed", "iterations": 0, "empty_states": 0}
    fit |= dict.fromkeys(("matrix_error", "counted_error", "guess_error"), np.nan)
    if isinstance(estimate, str):
        return {"scores": scores, "fits": [fit | {"failure": estimate}], "transitions": []}

    for row in scores:
        row |= _scores(estimate, str(row["mode"]), truth.states, truth.splits[str(row["split"])])
    report = estimate.model.diagnostics
    fit |= {
        "status": "converged" if report.converged else "hit_limit",
        "iterations": report.iterations,
        "empty_states": len(report.empty_states),
        "failure": "",
    }
    true, fitted = truth.transition, estimate.model.transition
    if true is None or fitted is None:
        return {"scores": scores, "fits": [fit], "transitions": []}
    counted = states.counted_matrix(truth.states[: truth.train_steps], len(true))
    for name, matrix in (("matrix_error", fitted), ("counted_error", counted), ("guess_error", truth.guess)):
        fit[name] = states.matrix_error(true, matrix)
    entries = [
        {"from_state": i, "to_state": j, "true": true[i, j], "fitted": fitted[i, j], "counted": counted[i, j]}
        for i, j in np.ndindex(true.shape)
    ]
    return {"scores": scores, "fits": [fit], "transitions": entries}


def _scores(estimate: Estimate, mode: str, all_states: Ints, part: slice) -> Row:
    truth, path = all_states[part], estimate.paths[mode][part]
    row = {
        "accuracy": states.accuracy(truth, path),
        "balanced_accuracy": states.balanced_accuracy(truth, path),
    }
    row["delay"], row["missed_switches"] = states.switch_delay(truth, path)
    if mode in estimate.probabilities:
        row["log_loss"] = states.log_loss(truth, estimate.probabilities[mode][part])
    if (labels := estimate.model.parameters.get("as_fitted")) is not None:
        row["accuracy_as_fitted"] = states.accuracy(truth, labels[path])
    return row
