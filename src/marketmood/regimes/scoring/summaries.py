"""Means over replicates, at one grid point. Splits and modes are never mixed."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path

import pandas as pd

from marketmood.core.intervals import POSITIVE, SHARE, Bounds, mean_interval
from marketmood.core.tables import joined
from marketmood.regimes.scoring.reliability import KEYS, pooled_error

# Each score, with the range that it lies in.
MEAN_SCORES = {
    "accuracy": SHARE,
    "balanced_accuracy": SHARE,
    "log_loss": POSITIVE,
    "delay": POSITIVE,
    "missed_switches": SHARE,
    "confidence": SHARE,
    "correlation": (-1.0, 1.0),
}
MATRIX_ERRORS = dict.fromkeys(["matrix_error", "counted_error", "guess_error"], SHARE)
_ENDINGS = ["sees", "replicates", "failed", "hit_limit", "with_empty_state", "with_verdict"]


def leaderboard(scores: pd.DataFrame, fits: pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """Each method's means with intervals, best first, and how its fits ended.

    `counts` has the replicates' rows from `reliability.score_confidence`.
    """
    endings = {
        method: [
            own["sees"].iloc[0],
            len(own),
            (own["status"] == "failed").sum(),
            (own["status"] == "hit_limit").sum(),
            (own["empty_states"] > 0).sum(),
            (own["verdict"].fillna("") != "").sum(),
        ]
        for method, own in fits.groupby("method")
    }
    errors = {keys: pooled_error(own) for keys, own in counts.groupby(KEYS)}
    rows = [
        [
            *keys,
            *endings[keys[0]],
            *_intervals(own, MEAN_SCORES),
            *errors.get(keys, [float("nan")] * 3),
            own["accuracy"].min(),
        ]
        for keys, own in scores.groupby(KEYS)
    ]
    return pd.DataFrame(rows, columns=_leaderboard_columns()).sort_values(
        ["split", "mode", "accuracy", "method"], ascending=[True, True, False, True]
    )


def joined_leaderboard(summaries: Mapping[str, Path]) -> pd.DataFrame:
    """From the archives of several experiments, by their names."""
    return joined(summaries.values(), "leaderboard.parquet", [{"experiment": name} for name in summaries])


def settings_of(board: pd.DataFrame) -> pd.Series:
    """For each row of a joined leaderboard, its experiment and grid point as text."""
    grid = [key for key in board if key not in ("experiment", *_leaderboard_columns())]
    names = [
        ", ".join([str(experiment), *(f"{key} = {_shown(value)}" for key, value in point.dropna().items())])
        for experiment, (_, point) in zip(
            board["experiment"], board[grid].astype(object).iterrows(), strict=True
        )
    ]
    return pd.Series(names, board.index, dtype=str)


def differences(scores: pd.DataFrame) -> pd.DataFrame:
    """Accuracy of `method` less that of `other`, paired on the replicates where both succeeded."""
    rows = []
    for (split, mode), block in scores.groupby(["split", "mode"]):
        wide = block.pivot(index="replicate", columns="method", values="accuracy")
        for method, other in combinations(wide.mean().sort_values(ascending=False, kind="stable").index, 2):
            gaps = (wide[method] - wide[other]).dropna().to_numpy()
            rows.append([method, other, split, mode, len(gaps), *mean_interval(gaps, (-1, 1))])
    columns = ["method", "other", "split", "mode", "pairs", "difference", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


def matrix_errors(fits: pd.DataFrame) -> pd.DataFrame:
    """Each method's matrix error, beside those of counting the true states and of a blind guess."""
    rows = [
        [method, len(own), *_intervals(own, MATRIX_ERRORS)]
        for method, own in fits.dropna(subset="matrix_error").groupby("method")
    ]
    return pd.DataFrame(rows, columns=["method", "replicates", *_interval_columns(MATRIX_ERRORS)])


def _intervals(table: pd.DataFrame, scores: Mapping[str, Bounds]) -> list[float]:
    return [end for name, bounds in scores.items() for end in mean_interval(table[name].to_numpy(), bounds)]


def _leaderboard_columns() -> list[str]:
    return [*KEYS, *_ENDINGS, *_interval_columns([*MEAN_SCORES, "calibration_error"]), "worst_accuracy"]


def _interval_columns(scores: Iterable[str]) -> list[str]:
    return [f"{score}{suffix}" for score in scores for suffix in ("", "_low", "_high")]


def _shown(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
