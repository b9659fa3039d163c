"""One method's rows for one replicate, in the tables `scores`, `fits`, `transitions` and `counts`."""

from typing import Any

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.market.run import Record
from marketmood.regimes.scoring import reliability, states
from marketmood.regimes.scoring.estimates import Estimate

Row = dict[str, Any]
Rows = dict[str, list[Row]]
METRICS = (
    "accuracy",
    "balanced_accuracy",
    "log_loss",
    "delay",
    "missed_switches",
    "accuracy_as_fitted",
    *reliability.SCORES,
    "correlation",
)
_NO_SCORES = dict.fromkeys(METRICS, np.nan)
_NO_FIT = {
    "status": "failed",
    "iterations": 0,
    "empty_states": 0,
    **dict.fromkeys(("matrix_error", "counted_error", "guess_error"), np.nan),
    "failure": "",
    "verdict": "",
}


def splits_of(train_steps: int, steps: int) -> dict[str, slice]:
    if train_steps == steps:
        return {"all": slice(None)}
    return {"train": slice(train_steps), "test": slice(train_steps, None)}


def failed_replicate(failure: str, splits: dict[str, slice], modes: tuple[str, ...]) -> Rows:
    """A fit that fails keeps its rows, with no scores."""
    scores = [{"split": split, "mode": mode} | _NO_SCORES for split in splits for mode in modes]
    return {"scores": scores, "fits": [_NO_FIT | {"failure": failure}]}


def score_replicate(estimate: Estimate, run: Record, splits: dict[str, slice], guess: Floats | None) -> Rows:
    """`guess` is the matrix that one would guess without data."""
    rows: Rows = {"scores": [], "counts": []}
    for split, part in splits.items():
        for mode in estimate.paths:
            scores, counts = _scores(estimate, mode, run, part)
            rows["scores"].append({"split": split, "mode": mode} | _NO_SCORES | scores)
            rows["counts"] += ({"split": split, "mode": mode} | row for row in counts)
    report = estimate.model.diagnostics
    fit = _NO_FIT | {
        "status": "converged" if report.converged else "hit_limit",
        "iterations": report.iterations,
        "empty_states": len(report.empty_states),
        "verdict": report.verdict,
    }
    true, fitted = run.transition, estimate.model.transition
    if true is not None and fitted is not None:
        counted = states.counted_matrix(run.states[next(iter(splits.values()))], len(true))
        for name, matrix in (("matrix_error", fitted), ("counted_error", counted), ("guess_error", guess)):
            fit[name] = states.matrix_error(true, matrix)
        rows["transitions"] = [
            {
                "from_state": i,
                "to_state": j,
                "true": true[i, j],
                "fitted": fitted[i, j],
                "counted": counted[i, j],
            }
            for i, j in np.ndindex(true.shape)
        ]
    return rows | {"fits": [fit]}


def _scores(estimate: Estimate, mode: str, run: Record, part: slice) -> tuple[Row, list[Row]]:
    truth, path = run.states[part], estimate.paths[mode][part]
    row = {
        "accuracy": states.accuracy(truth, path),
        "balanced_accuracy": states.balanced_accuracy(truth, path),
    }
    row["delay"], row["missed_switches"] = states.switch_delay(truth, path)
    if (labels := estimate.model.parameters.get("as_fitted")) is not None:
        row["accuracy_as_fitted"] = states.accuracy(truth, labels[path])
    probabilities = estimate.probabilities[mode][part] if mode in estimate.probabilities else None
    if run.continuous_truth is not None:
        expected = run.levels[path] if probabilities is None else probabilities @ run.levels
        row["correlation"] = states.correlation(run.continuous_truth[part], expected)
    if probabilities is None:
        return row, []
    confidence, counts = reliability.score_confidence(truth, path, probabilities)
    return row | confidence | {"log_loss": states.log_loss(truth, probabilities)}, counts
