"""The tables of report.html for experiments on simulated markets."""

import pandas as pd

from marketmood.report.page import Block, Table, Text

_MOST_ROWS = 60
_MODES = {
    "causal": "Causal: the state at each step is judged from prices up to that step",
    "hindsight": "In hindsight: the state at each step is judged from all prices",
}
_SPLITS = {
    "all": "with parameters fitted on the whole run",
    "test": "on the test part, which no fit has seen",
}


def leaderboard_blocks(board: pd.DataFrame, fits: pd.DataFrame, grid: list[str]) -> list[Block]:
    blocks: list[Block] = [
        Text(
            f"{method} failed on {len(own):,} of its fits, left out of its means. The first: {own.iloc[0]}",
            True,
        )
        for method, own in fits[fits["status"] == "failed"].groupby("method")["failure"]
    ]
    for (split, mode), own in board[board["split"] != "train"].groupby(["split", "mode"]):
        columns = {
            "Method": own["method"],
            "Sees": own["sees"],
            "Accuracy": _interval(own, "accuracy"),
            "Worst run": own["worst_accuracy"],
            "Balanced": own["balanced_accuracy"],
            "Log loss": own["log_loss"],
            "Delay (steps)": own["delay"].map("{:.1f}".format, na_action="ignore"),
            "Failed": own["failed"],
            "Hit limit": own["hit_limit"],
            "Empty state": own["with_empty_state"],
        }
        blocks += _table(own, grid, columns, f"{_MODES[mode]}, {_SPLITS[split]}.", "leaderboard")
    return blocks


def difference_blocks(differences: pd.DataFrame) -> list[Block]:
    own = differences[(differences["split"] != "train") & (differences["pairs"] > 1)]
    clear = (own["low"] > 0) | (own["high"] < 0)
    columns = {
        "Mode": own["mode"],
        "Method": own["method"],
        "Against": own["other"],
        "Gain in accuracy": _interval(
            own.rename(columns={"low": "difference_low", "high": "difference_high"}), "difference"
        ),
        "Interval excludes 0": clear.map({True: "yes", False: "no"}),
    }
    return _table(own, [], columns, "Differences, paired on the same replicates.", "differences")


def matrix_blocks(errors: pd.DataFrame, grid: list[str]) -> list[Block]:
    columns = {
        "Method": errors["method"],
        "Fitted": _interval(errors, "matrix_error", 4),
        "Counting the true states": _interval(errors, "counted_error", 4),
        "Guess without data": _interval(errors, "guess_error", 4),
    }
    return _table(errors, grid, columns, "Mean absolute error of the transition matrix.", "matrix_errors")


def paper_blocks(numbers: pd.DataFrame) -> list[Block]:
    def span(low: str, high: str) -> list[str]:
        ends = zip(numbers[low], numbers[high], numbers["replicates"], strict=True)
        return [f"{a:.4g} to {b:.4g}" if count > 1 else "" for a, b, count in ends]

    columns = {
        "Source": numbers["source"],
        "Quantity": numbers["quantity"],
        "Paper": numbers["paper"].map("{:.4g}".format),
        "Ours": numbers["ours"].map("{:.4g}".format, na_action="ignore"),
        "95% interval of our mean": span("low", "high"),
        "95% of single runs": span("run_low", "run_high"),
    }
    caption = (
        "The paper's numbers beside ours. Ours follow this run's config, which may differ from the paper's."
    )
    return _table(numbers, [], columns, caption, "paper")


def _table(
    source: pd.DataFrame, grid: list[str], columns: dict[str, object], caption: str, name: str
) -> list[Block]:
    if source.empty:
        return []
    rows = pd.DataFrame({key: source[key].astype(str) for key in grid} | columns)
    if len(rows) > _MOST_ROWS:
        return [Text(f"{caption} Its {len(rows):,} rows are in tables/{name}.csv.")]
    return [Table(rows, caption)]


def _interval(table: pd.DataFrame, name: str, digits: int = 3) -> pd.Series:
    def cell(mean: float, low: float, high: float) -> str:
        if pd.isna(mean):
            return ""
        ends = "" if pd.isna(low) else f" ({low:z.{digits}f} to {high:z.{digits}f})"
        return f"{mean:z.{digits}f}{ends}".replace(" ", "\N{NO-BREAK SPACE}")

    return pd.Series(list(map(cell, table[name], table[f"{name}_low"], table[f"{name}_high"])), table.index)
