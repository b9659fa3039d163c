"""What the experiments on simulated markets found, in a few sentences for the top of report.html."""

import pandas as pd

from marketmood.regimes.scoring.summaries import settings_of

_HOW = {
    ("all", "hindsight"): "in hindsight",
    ("test", "hindsight"): "in hindsight, on held-out prices",
    ("all", "causal"): "from past prices alone",
    ("test", "causal"): "from past prices alone, on the held-out part",
}
_PAPERS_RESULTS: dict[tuple[object, object], str] = {
    ("figure 4", "Viterbi accuracy, labels as fitted"): "Viterbi's accuracy with its labels as fitted",
    ("figure 6", "RNN accuracy on the test part"): "the RNN's accuracy on the test part",
}
_MOST_RIVALS = 5


def of_experiment(name: str, quantity: str, board: pd.DataFrame, grid: list[str]) -> list[str]:
    """From the experiment's leaderboard."""
    if grid:
        return across_settings(f"Across the grid of {name}", board.assign(experiment=name), f"{name}, ")
    rows, how = _comparable(board)
    if rows.empty:
        return [f"No fit in {name} succeeded."]
    best = rows[rows["method"] == _best(rows)].iloc[0]
    low, high, runs = best["accuracy_low"], best["accuracy_high"], best["replicates"] - best["failed"]
    interval = "in one run" if pd.isna(low) else f"95% interval {low:.1%} to {high:.1%}, over {runs:,} runs"
    text = (
        f"In {name}, {_named(best)} recovered the {quantity} at {best['accuracy']:.1%} of steps, "
        f"{how} ({interval})."
    )
    others = rows[rows["method"] != best["method"]].sort_values("accuracy", ascending=False, kind="stable")
    scores = [f"{_named(row)} {row['accuracy']:.1%}" for _, row in others.head(_MOST_RIVALS).iterrows()]
    return [text + (f" The others: {', '.join(scores)}." if scores else "") + _failures(board)]


def across_settings(where: str, board: pd.DataFrame, shared: str = "") -> list[str]:
    """From a joined leaderboard: the range of the best method. `shared` starts every setting's name."""
    rows, how = _comparable(board.assign(setting=settings_of(board).str.removeprefix(shared)))
    if rows.empty:
        return [f"{where}, no fit succeeded."]
    own = rows[rows["method"] == _best(rows)].sort_values("accuracy", kind="stable")
    low, high = (f"{row['accuracy']:.1%} ({row['setting']})" for row in (own.iloc[0], own.iloc[-1]))
    span = f"ranged from {low} to {high}" if len(own) > 1 else f"was {low}"
    best = ", the most accurate method on average," if _contenders(rows)["method"].nunique() > 1 else ""
    return [f"{where}, the accuracy of {_named(own.iloc[0])}{best} {span}, {how}.{_failures(board)}"]


def of_paper(numbers: pd.DataFrame) -> list[str]:
    """From the table of the sentiment paper's numbers: its two main results, where they were run."""
    sentences = [
        f"For {_PAPERS_RESULTS[row.source, row.quantity]}, the sentiment paper reports {row.paper:.0%}, and "
        f"this run gives {row.ours:.1%}."
        for row in numbers.dropna(subset="ours").itertuples()
        if (row.source, row.quantity) in _PAPERS_RESULTS
    ]
    return [" ".join([*sentences, "All of the paper's numbers are set beside this run's below."])]


def _comparable(board: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows of the one split and mode that scores the most methods, and how they were scored."""
    scored = board.dropna(subset="accuracy")
    parts = {key: scored[(scored["split"] == key[0]) & (scored["mode"] == key[1])] for key in _HOW}
    key = max(parts, key=lambda key: len(parts[key]))
    return parts[key], _HOW[key]


def _contenders(rows: pd.DataFrame) -> pd.DataFrame:
    """An oracle is told the truth, so it is named as the best only where nothing else was fitted."""
    fair = rows[~rows["sees"].str.contains("oracle")]
    return rows if fair.empty else fair


def _best(rows: pd.DataFrame) -> str:
    """Of the methods that were scored in the most settings, the one with the highest mean accuracy."""
    means = _contenders(rows).groupby("method")["accuracy"].agg(["size", "mean"])
    return str(means.sort_values(["size", "mean"], ascending=False, kind="stable").index[0])


def _named(row: pd.Series) -> str:
    return f"{row['method']} (sees the truth)" if "oracle" in row["sees"] else str(row["method"])


def _failures(board: pd.DataFrame) -> str:
    # Each split and mode repeats the count, and every method has causal rows.
    failed = board.loc[(board["split"] != "train") & (board["mode"] == "causal"), "failed"].sum()
    return f" Failed fits are left out ({failed:,} in all)." if failed else ""
