"""Means over replicates, at one grid point. Splits and modes are never mixed."""

from itertools import combinations

import numpy as np
import pandas as pd

from marketmood.core.intervals import mean_intervals

LEADERBOARD_METRICS = ["accuracy", "balanced_accuracy", "log_loss", "delay", "missed_switches"]
MATRIX_ERRORS = ["matrix_error", "counted_error", "guess_error"]


def leaderboard(scores: pd.DataFrame, fits: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each method's means with intervals, best first, and how its fits ended."""
    endings = {
        method: {
            "sees": own["sees"].iloc[0],
            "replicates": len(own),
            "failed": int((own["status"] == "failed").sum()),
            "hit_limit": int((own["status"] == "hit_limit").sum()),
            "with_empty_state": int((own["empty_states"] > 0).sum()),
        }
        for method, own in fits.groupby("method")
    }
    rows = [
        {"method": method, "split": split, "mode": mode}
        | endings[method]
        | _with_intervals(own, LEADERBOARD_METRICS, seed)
        | {"worst_accuracy": own["accuracy"].min()}
        for (method, split, mode), own in scores.groupby(["method", "split", "mode"])
    ]
    return pd.DataFrame(rows).sort_values(
        ["split", "mode", "accuracy", "method"], ascending=[True, True, False, True]
    )


def differences(scores: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Accuracy of `method` less that of `other`, paired on the replicates where both succeeded."""
    rows = []
    for (split, mode), block in scores.groupby(["split", "mode"]):
        wide = block.pivot(index="replicate", columns="method", values="accuracy")
        pairs = list(combinations(wide.mean().sort_values(ascending=False, kind="stable").index, 2))
        if not pairs:
            continue
        gaps = np.column_stack([wide[method] - wide[other] for method, other in pairs])
        for (method, other), gap, (mean, low, high) in zip(
            pairs, gaps.T, mean_intervals(gaps, seed).T, strict=True
        ):
            rows.append(
                {"method": method, "other": other, "split": split, "mode": mode}
                | {"pairs": int(np.isfinite(gap).sum()), "difference": mean, "low": low, "high": high}
            )
    columns = ["method", "other", "split", "mode", "pairs", "difference", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


def matrix_errors(fits: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each method's matrix error, beside those of counting the true states and of a blind guess."""
    rows = [
        {"method": method, "replicates": len(own)} | _with_intervals(own, MATRIX_ERRORS, seed)
        for method, own in fits.dropna(subset="matrix_error").groupby("method")
    ]
    return pd.DataFrame(rows, columns=["method", "replicates", *_interval_columns(MATRIX_ERRORS)])


def _with_intervals(table: pd.DataFrame, metrics: list[str], seed: int) -> dict[str, float]:
    values = mean_intervals(table[metrics].to_numpy(float), seed).T.ravel()
    return dict(zip(_interval_columns(metrics), values, strict=True))


def _interval_columns(metrics: list[str]) -> list[str]:
    return [f"{metric}{suffix}" for metric in metrics for suffix in ("", "_low", "_high")]
