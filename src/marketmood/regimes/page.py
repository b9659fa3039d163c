"""The tables of experiments on simulated markets, for report.html and for LaTeX."""

from collections.abc import Mapping

import pandas as pd

from marketmood.regimes.scoring.summaries import settings_of
from marketmood.report.latex import latex_table
from marketmood.report.page import Block, Table, Text

_MOST_ROWS = 300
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
            f"{method} has no scores, or no causal ones, for {len(own):,} of its fits, which are left out of "
            f"its means. The first failure: {own.iloc[0]}",
            True,
        )
        for method, own in fits[fits["failure"].fillna("") != ""].groupby("method")["failure"]
    ]
    for method, own in fits[fits["verdict"].fillna("") != ""].groupby("method")["verdict"]:
        blocks.append(
            Text(f"{method} warned about {len(own):,} of its fits. The first warning: {own.iloc[0]}", True)
        )
    blocks.append(
        Text(
            "Means are over replicates, with 95% intervals in brackets. Confidence is the mean probability "
            "given to the state named. Calibration error is its gap from accuracy, bin by bin, over all "
            "replicates' steps together."
        )
    )
    for (split, mode), own in board[board["split"] != "train"].groupby(["split", "mode"]):
        columns = {
            "Method": own["method"],
            "Sees": own["sees"],
            "Accuracy": _interval(own, "accuracy"),
            "Worst run": own["worst_accuracy"],
            "Balanced": own["balanced_accuracy"],
            "Log loss": own["log_loss"],
            "Confidence": own["confidence"],
            "Calibration error": own["calibration_error"],
            "Delay (steps)": own["delay"].map("{:.1f}".format, na_action="ignore"),
            "Failed": own["failed"],
            "Hit limit": own["hit_limit"],
            "Empty state": own["with_empty_state"],
            "Warnings": own["with_verdict"],
        }
        # A count that is 0 for every method would only crowd the table.
        columns = {k: v for k, v in columns.items() if k == "Failed" or v.dtype.kind != "i" or v.any()}
        blocks += _table(own, grid, columns, f"{_MODES[mode]}, {_SPLITS[split]}.", "leaderboard")
    return blocks


def markets_blocks(board: pd.DataFrame) -> list[Block]:
    """From a joined leaderboard: a row for each experiment and grid point, and a column for each method."""
    shown = board.assign(market=settings_of(board))[board["split"] != "train"]
    blocks: list[Block] = []
    for mode, own in reversed(list(shown.groupby("mode"))):
        sure = own["confidence"].map("\N{NO-BREAK SPACE}({:.3f})".format, na_action="ignore").fillna("")
        cells = own.assign(
            cell=own["accuracy"].map(lambda mean: "" if pd.isna(mean) else f"{mean:.3f}") + sure.astype(str)
        )
        wide = cells.pivot(index="market", columns="method", values="cell").loc[own["market"].unique()]
        caption = f"{_MODES[str(mode)]}. Mean accuracy, with mean confidence in brackets."
        blocks += _table(
            wide, [], {"Market": wide.index.to_series(), **dict(wide.items())}, caption, "leaderboard"
        )
    return blocks


def leaderboard_latex(board: pd.DataFrame) -> str:
    """From a joined leaderboard, or any of its rows. Scores on the train part are left out."""
    shown = board.assign(setting=settings_of(board))[board["split"] != "train"].reset_index(drop=True)
    oracle = shown["sees"].str.contains("oracle") & (shown["method"] != "oracle")
    rows = pd.DataFrame(
        {
            "Method": shown["method"].astype(str) + oracle.map({True: " (oracle)", False: ""}).astype(str),
            "Accuracy (95% interval)": _interval(shown, "accuracy"),
            "Log loss": shown["log_loss"],
            "Confidence": shown["confidence"],
            "Cal. error": shown["calibration_error"],
            "Runs": shown["replicates"] - shown["failed"],
        }
    )
    parts = [
        Table(own, f"{setting}: {mode}" + (", test part" if split == "test" else ""))
        for (setting, split, mode), own in rows.groupby(
            [shown["setting"], shown["split"], shown["mode"]], sort=False
        )
    ]
    return latex_table(parts or [Table(rows)])


def paper_latex(numbers: pd.DataFrame) -> str:
    rows = pd.DataFrame(_paper_columns(numbers.round(6))).drop(columns=["Source", "95% of single runs"])
    rows = rows.rename(columns={"95% interval of our mean": "95% interval"})
    parts = [
        Table(own, f"{source[0].upper()}{source[1:]} ({experiment})")
        for (experiment, source), own in rows.groupby([numbers["experiment"], numbers["source"]], sort=False)
    ]
    return latex_table(parts or [Table(rows)])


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
    caption = (
        "The paper's numbers beside ours. Ours follow this run's config, which may differ from the paper's."
    )
    return _table(numbers, [], _paper_columns(numbers), caption, "paper")


def _paper_columns(numbers: pd.DataFrame) -> dict[str, object]:
    def span(low: str, high: str) -> list[str]:
        ends = zip(numbers[low], numbers[high], numbers["replicates"], strict=True)
        return [f"{a:.4g} to {b:.4g}" if count > 1 else "" for a, b, count in ends]

    return {
        "Source": numbers["source"],
        "Quantity": numbers["quantity"],
        "Paper": numbers["paper"].map("{:.4g}".format),
        "Ours": numbers["ours"].map("{:.4g}".format, na_action="ignore"),
        "95% interval of our mean": span("low", "high"),
        "95% of single runs": span("run_low", "run_high"),
    }


def _table(
    source: pd.DataFrame, grid: list[str], columns: Mapping[str, object], caption: str, name: str
) -> list[Block]:
    if source.empty:
        return []
    rows = pd.DataFrame({key: source[key].astype(str) for key in grid} | dict(columns))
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
