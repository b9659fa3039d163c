import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve

from marketmood.regimes.figures.confidence import markets_figure, reliability_figure
from marketmood.regimes.page import leaderboard_blocks, leaderboard_latex, markets_blocks
from marketmood.regimes.scoring.reliability import (
    COUNT_COLUMNS,
    pooled_error,
    reliability_table,
    score_confidence,
)
from marketmood.regimes.scoring.summaries import MEAN_SCORES, leaderboard

KEYS = {"method": "mine", "split": "all", "mode": "causal"}


def runs(count, too_sure=0.0, seed=1000):
    """Each run has 20 stays of 50 steps. State 0 is named throughout, and is right as often as is stated."""
    rng = np.random.default_rng(seed)
    stated = rng.uniform(0.5, 1, (count, 20))
    truth = (rng.random(stated.shape) > stated - too_sure).astype(int).repeat(50, axis=1)
    stated = stated.repeat(50, axis=1)
    scores, counts = [], []
    for replicate, (states, sure) in enumerate(zip(truth, stated, strict=True)):
        own, bins = score_confidence(states, 0 * states, np.column_stack([sure, 1 - sure]))
        scores.append(KEYS | own | {"replicate": replicate, "accuracy": np.mean(states == 0)})
        counts += [KEYS | row | {"replicate": replicate} for row in bins]
    return pd.DataFrame(scores), pd.DataFrame(counts), truth, stated


def test_confidence_is_in_the_state_named():
    probabilities = np.array([[1, 0], [0.92, 0.08], [0.65, 0.35], [0.62, 0.38]])
    scores, bins = score_confidence(np.array([0, 1, 1, 0]), np.array([0, 0, 1, 1]), probabilities)
    assert scores == pytest.approx({"confidence": 2.65 / 4, "calibration_error": (0.92 + 0.27) / 4})
    assert [(row["bin"], row["steps"], row["right"]) for row in bins] == [(3, 2, 1), (9, 2, 1)]


def test_the_table_agrees_with_scikit_learn_and_is_what_the_figure_draws():
    _, counts, truth, stated = runs(10)
    right, said = calibration_curve(truth.ravel() == 0, stated.ravel(), n_bins=10)
    table = reliability_table(counts)
    assert table["share"].sum() == pytest.approx(1)
    assert reliability_figure(table).axes[0].lines[1].get_xydata() == pytest.approx(np.c_[said, right])


@pytest.mark.parametrize("too_sure", [0, 0.2])
def test_pooling_removes_the_error_that_single_runs_show_by_chance(too_sure):
    scores, counts, *_ = runs(200, too_sure)
    error, low, high = pooled_error(counts)
    assert scores["calibration_error"].mean() > 0.14
    assert error == pytest.approx(too_sure, abs=0.025)
    assert low <= too_sure <= high


@pytest.fixture
def board():
    scores, counts, *_ = runs(4)
    broken = scores[["replicate", "split", "mode"]].assign(method="broken")
    scores = pd.concat([scores, broken]).reindex(columns=[*KEYS, "replicate", *MEAN_SCORES])
    fits = scores[["method"]].assign(sees="prices", empty_states=0, failure="no")
    fits["status"] = ["converged"] * 4 + ["failed"] * 4
    fits["verdict"] = ["No sentiment.", "", "No sentiment.", ""] + [None] * 4
    assert leaderboard(scores, fits, pd.DataFrame(columns=COUNT_COLUMNS))["calibration_error"].isna().all()
    board = leaderboard(scores, fits, counts)
    assert board["calibration_error"].iloc[0] == pooled_error(counts).mean
    assert "mine warned about 2 of its fits" in leaderboard_blocks(board, fits, [])[2].text
    return board


def test_the_leaderboard_counts_verdicts(board):
    assert board[["method", "with_verdict", "failed"]].to_numpy().tolist() == [
        ["mine", 2, 0],
        ["broken", 0, 4],
    ]


def test_markets_stand_side_by_side_in_the_order_given(board):
    faint = board.assign(experiment="faint", accuracy=[0.4, np.nan], confidence=[0.9, np.nan], strength=0.1)
    joined = pd.concat([board.assign(experiment="stormy"), faint])
    (table,) = markets_blocks(joined)
    assert table.cells()[1] == ["faint, strength = 0.1", "", "0.400\N{NO-BREAK SPACE}(0.900)"]
    axes = markets_figure(joined).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["stormy", "faint, strength = 0.1"]
    assert [line.get_xdata()[1] for line in axes.lines[2:4]] == [0.9, 0.4]
    assert r"\itshape faint, strength = 0.1: causal} \\" + "\nmine & 0.400~(" in leaderboard_latex(joined)
