"""The numbers in paper.csv and the data that figures 1 to 6 draw, on inputs with known answers."""

import numpy as np
import pandas as pd
import pytest

from marketmood.market.figures import run_figure
from marketmood.papers.sentiment_numbers import Evidence, describe_run, paper_table
from marketmood.regimes.figures.accuracy import Histogram, histogram_figure
from marketmood.regimes.figures.matrices import matrix_figure
from marketmood.regimes.page import paper_latex

LEVELS = np.array([1.0, 0, -1])
# Stays of 2, 4 and 4 steps, with mean prices 100, 120 and 70 and sds 1, 3 and 4.
STATES = np.repeat([1, 0, 2], [2, 4, 4])
PRICES = np.array([99.0, 101, 117, 123, 117, 123, 66, 74, 66, 74])
EQUILIBRIUM = np.repeat([100.0, 125, 80], [2, 4, 4])
TRUE = np.array([[0.9, 0.07, 0.03], [0.04, 0.8, 0.16], [0.05, 0.25, 0.7]])
STUDENT_2 = 4.302653  # the 97.5% point of Student's t with 2 degrees of freedom


def scores(*rows):
    """Each row is a method, split, mode and mean accuracy. Its three replicates lie 0.01 apart."""
    return pd.DataFrame(
        {"method": method, "split": split, "mode": mode}
        | {"accuracy": mean + offset, "accuracy_as_fitted": mean / 2 + offset}
        for method, split, mode, mean in rows
        for offset in (-0.01, 0, 0.01)
    )


def transitions(method, scale):
    return pd.DataFrame(
        {"method": method, "from_state": i, "to_state": j, "true": true, "fitted": scale * true + offset}
        for offset in (-0.01, 0, 0.01)
        for (i, j), true in np.ndenumerate(TRUE)
    )


@pytest.fixture(scope="module")
def numbers():
    evidence = Evidence(
        pd.DataFrame([describe_run(PRICES + shift, STATES) for shift in (-2, 0, 2)]),
        LEVELS,
        50.0,
        EQUILIBRIUM,
        scores(
            ("paper_hmm", "all", "hindsight", 0.6),
            ("paper_hmm", "all", "causal", 0.2),
            ("switching", "all", "hindsight", 0.98),
            ("paper_rnn", "train", "causal", 0.7),
            ("paper_rnn", "test", "causal", 0.5),
            ("lstm", "test", "causal", 0.9),
        ),
        pd.concat([transitions("paper_hmm", 1), transitions("switching", 0.5)]),
    )
    names = "two_groups", "hmm_single", "hmm_sweep", "rnn_single", "rnn_sweep"
    return paper_table(dict.fromkeys(names, evidence))


@pytest.mark.parametrize(
    ("experiment", "paper", "ours"),
    [
        (
            "two_groups",
            [98.5, 116.7, 69.3, 1.5, 3.3, 4.3, 1, 13 / 11, 5 / 7, 1e-4],
            [100, 120, 70, 1, 3, 4, 1, 1.25, 0.8, 2 / 10],
        ),
        ("hmm_single", [0.93, 0.07, 0, 0.06, 0.82, 0.12, 0, 0.09, 0.91, 0.4, 0.4], [*TRUE.flat, 0.3, 0.6]),
        # The equilibrium price is the cash per share times exp(sentiment).
        ("hmm_sweep", [271, 100, 36, 35, 0.33, 0.33], [50 * np.e, 50, 50 / np.e, 10 / 3, 0.3, 0.6]),
        ("rnn_single", [100, 0.51, 0.54], [10 / 3, 0.7, 0.5]),
        ("rnn_sweep", [0.55, 0.53], [0.7, 0.5]),
    ],
)
def test_each_number_stands_beside_the_papers(numbers, experiment, paper, ours):
    own = numbers[numbers["experiment"] == experiment]
    assert list(own["paper"]) == pytest.approx(paper)
    assert list(own["ours"]) == pytest.approx(ours)


def test_a_mean_has_an_interval_and_an_exact_number_has_none(numbers):
    rows = numbers.set_index("quantity")[["low", "high", "run_low", "run_high", "replicates"]]
    margin = STUDENT_2 * 2 / np.sqrt(3)
    expected = [120 - margin, 120 + margin, 118.1, 121.9, 3]
    assert list(rows.loc["mean price in regime 2"]) == pytest.approx(expected)
    exact = rows.loc["equilibrium price of the neutral state"]
    assert list(exact) == pytest.approx([50, 50, np.nan, np.nan, 0], nan_ok=True)
    assert r"mean price in regime 2 & 116.7 & 120 & 115 to 125 \\" in paper_latex(numbers)


def test_figures_1_2_and_5_draw_the_prices_over_their_states():
    figure = run_figure(PRICES, STATES, LEVELS, EQUILIBRIUM, test_from=8)
    axes, legend = figure.axes[0], figure.legends[0]
    lines = {line.get_label(): line.get_xydata() for line in axes.lines}
    np.testing.assert_array_equal(lines["Price"], np.c_[range(10), PRICES])
    np.testing.assert_array_equal(lines["Equilibrium"][:, 1], EQUILIBRIUM)
    assert set(lines["Start of test part"][:, 0]) == {8}

    # Each step's shade is a paler form of the colour that the legend gives to its sentiment.
    keys = {patch.get_label(): patch.get_facecolor()[:3] for patch in legend.get_patches()}
    wanted = 1 - np.array([keys[f"ψ = {level:g}".replace("-", "−")] for level in LEVELS[STATES]])
    shown = 1 - np.asarray(axes.images[0].get_array())[0, :, :3]
    assert shown / shown.max() == pytest.approx(wanted / wanted.max())
    assert tuple(axes.images[0].get_extent()[:2]) == (0, 10)


def test_figure_3_puts_each_entry_in_its_place():
    panels = np.reshape(matrix_figure(transitions("paper_hmm", 0.5), "paper_hmm").axes, (3, 3))
    assert panels[1, 2].get_title() == "neutral → sell"
    for (i, j), axes in np.ndenumerate(panels):
        expected = [[TRUE[i, j], TRUE[i, j] / 2 + offset] for offset in (-0.01, 0, 0.01)]
        np.testing.assert_allclose(axes.collections[0].get_offsets(), expected)
        assert axes.get_xlim() == axes.get_ylim()


def test_figures_4_and_6_count_every_replicate_that_has_a_score():
    panel = Histogram("Test part", pd.Series([0, 0.32, 0.33, 0.52, 1, np.nan]), 0.434, 0.53)
    (axes,) = histogram_figure([panel], 1 / 3).axes
    bars = {round(bar.get_x(), 2): bar.get_height() for bar in axes.patches if bar.get_height()}
    assert bars == {0: 1, 0.3: 2, 0.5: 1, 0.95: 1}
    marks = {line.get_label(): line.get_xdata()[0] for line in axes.lines}
    assert marks == {"Our mean 0.43": 0.434, "Paper 0.53": 0.53, "Chance 0.33": 1 / 3}
