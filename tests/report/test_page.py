"""What report.html opens with, and how its long tables fold."""

import pandas as pd

from marketmood.regimes import findings
from marketmood.report.page import MOST_OPEN_ROWS, Heading, Table, Text, render_page


def board(*rows):
    columns = ["method", "sees", "mode", "accuracy", "failed", "market.agents"]
    table = pd.DataFrame(rows, columns=columns[: len(rows[0])]).assign(split="all", replicates=10)
    return table.assign(accuracy_low=table["accuracy"] - 0.01, accuracy_high=table["accuracy"] + 0.02)


def test_the_opening_comes_first_and_only_long_tables_fold():
    short, long = (pd.DataFrame({"x": range(rows)}) for rows in (MOST_OPEN_ROWS, MOST_OPEN_ROWS + 1))
    page = render_page("T", [Heading("H"), Table(short, "short"), Table(long, "<long>")], [Text("Found.")])
    assert page.startswith("<!doctype html>")
    assert page.index("Found.") < page.index("<nav>") < page.index("short") < page.index("<details>")
    assert page.count("<details>") == 1 and "<summary>&lt;long&gt;" in page


def test_a_finding_compares_like_with_like_and_never_crowns_the_oracle():
    (text,) = findings.of_experiment(
        "mine",
        "volatility",
        board(
            ("told", "truth (oracle)", "causal", 0.9, 0),
            ("told", "truth (oracle)", "hindsight", 0.99, 0),
            ("a", "prices", "causal", 0.6, 0),
            ("a", "prices", "hindsight", 0.95, 0),
            ("b", "prices", "causal", 0.7, 2),
        ),
        [],
    )
    assert text.startswith("In mine, b recovered the volatility at 70.0% of steps, from past prices alone")
    assert "69.0% to 72.0%, over 8 runs" in text and "told (sees the truth) 90.0%, a 60.0%" in text
    assert text.endswith("(2 in all).")


def test_a_finding_over_a_grid_gives_the_best_methods_range():
    rows = [("a", 0.9, 100), ("a", 0.5, 20), ("b", 0.6, 100), ("b", 0.55, 20)]
    table = board(*[(name, "prices", "causal", accuracy, 0, agents) for name, accuracy, agents in rows])
    (text,) = findings.of_experiment("mine", "sentiment", table, ["market.agents"])
    assert "accuracy of a," in text
    assert "from 50.0% (market.agents = 20) to 90.0% (market.agents = 100)" in text


def test_no_successful_fit_is_a_finding_too():
    failed = board(("a", "prices", "causal", float("nan"), 10))
    assert findings.of_experiment("mine", "sentiment", failed, []) == ["No fit in mine succeeded."]
