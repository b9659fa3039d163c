import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from marketmood.core.intervals import POSITIVE, SHARE, mean_interval

SCORES = {
    "normal": (stats.norm(0.6, 0.05), SHARE),
    "an accuracy near 1": (stats.beta(30, 1), SHARE),
    "a loss": (stats.expon(), POSITIVE),
}


@pytest.mark.parametrize("replicates", [5, 10, 50])
@pytest.mark.parametrize("score", SCORES)
def test_intervals_cover_about_95_percent(score, replicates):
    law, bounds = SCORES[score]
    _, low, high = np.array([mean_interval(x, bounds) for x in law.rvs((1500, replicates), 1000)]).T
    assert 0.925 < np.mean((low <= law.mean()) & (law.mean() <= high)) < 0.98


def test_symmetric_scores_get_students_interval_and_missing_ones_are_left_out():
    values = np.array([1.0, 2, 4, 6, 7])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(np.append(values, np.nan)) == pytest.approx((4, *expected))
    np.testing.assert_array_equal(mean_interval([np.nan, 3]), [3, np.nan, np.nan])
    assert mean_interval([0.1] * 3) == (0.1, 0.1, 0.1)


@given(st.lists(st.integers(0, 1000), min_size=2, max_size=12))
def test_an_interval_holds_its_mean_and_keeps_to_the_range(counts):
    mean, low, high = mean_interval(np.array(counts) / 1000, SHARE)
    assert 0 <= low <= mean <= high <= 1
