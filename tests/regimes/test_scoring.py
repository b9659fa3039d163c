import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from marketmood.regimes.scoring import states
from marketmood.regimes.scoring.summaries import differences

pairs_of_paths = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=2, max_size=40)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(pairs_of_paths)
def test_scores_agree_with_scikit_learn(pairs):
    truth, estimate = np.array(pairs).T
    probabilities = 0.1 + 0.7 * np.eye(3)[estimate]
    assert states.accuracy(truth, estimate) == pytest.approx(metrics.accuracy_score(truth, estimate))
    assert states.balanced_accuracy(truth, estimate) == pytest.approx(
        metrics.balanced_accuracy_score(truth, estimate)
    )
    assert states.log_loss(truth, probabilities) == pytest.approx(
        metrics.log_loss(truth, probabilities, labels=[0, 1, 2])
    )


def test_delay_counts_a_missed_stay_in_full():
    truth = np.array([0, 0, 1, 1, 1, 1, 2, 2, 2, 0])
    guess = np.array([0, 0, 0, 0, 1, 1, 1, 1, 1, 0])
    assert states.switch_delay(truth, guess) == pytest.approx(((2 + 3 + 0) / 3, 1 / 3))
    assert np.isnan(states.switch_delay(truth[:2], guess[:2])).all()


def test_counting_leaves_an_unseen_state_out_of_the_error():
    counted = states.counted_matrix(np.array([0, 0, 0, 1, 0], dtype=np.int8), 3)
    assert counted[:2] == pytest.approx(np.array([[2 / 3, 1 / 3, 0], [1, 0, 0]]))
    assert states.matrix_error(np.eye(3), counted) == pytest.approx((2 / 3 + 2) / 6)


def test_differences_are_paired_and_keep_modes_apart():
    base = np.random.default_rng(0).uniform(0.2, 0.8, 30)
    scores = pd.concat(
        pd.DataFrame(
            {"replicate": range(30), "method": method, "split": "all", "mode": mode, "accuracy": base + gain}
        )
        for method, mode, gain in (("a", "causal", 0), ("b", "causal", 0.01), ("a", "hindsight", 0.1))
    )
    (row,) = differences(scores).to_dict("records")
    assert (row["method"], row["other"], row["mode"], row["pairs"]) == ("b", "a", "causal", 30)
    assert [row["low"], row["difference"], row["high"]] == pytest.approx([0.01] * 3)
