import numpy as np
import pytest

import marketmood as mm


@pytest.fixture(scope="module")
def run():
    return mm.simulate({"steps": 3000}, seed=1000)


def test_keeps_the_true_matrix_and_agrees_with_least_squares(run):
    model = mm.fit(run.prices, "oracle", labels=run.states, transition=run.transition)
    x = np.log(run.prices / run.prices[0])
    *drift, slope = np.linalg.lstsq(np.column_stack([np.eye(3)[run.states[1:]], x[:-1]]), np.diff(x))[0]
    np.testing.assert_array_equal(model.transition, run.transition)
    np.testing.assert_allclose(model.parameters["drift"], drift, atol=6e-4)
    assert model.parameters["reversion"] == pytest.approx(-slope, rel=0.1)
    assert (model.decode(run.prices) == run.states).mean() > 0.97


def test_counts_the_matrix_when_there_is_none(run):
    counts = np.zeros((3, 3))
    np.add.at(counts, (run.states[:-1], run.states[1:]), 1)
    fitted = mm.fit(run.prices, "oracle", labels=run.states).transition
    np.testing.assert_allclose(fitted, counts / counts.sum(axis=1, keepdims=True), atol=2e-3)


def test_follows_the_labels_even_in_another_order(run):
    labels = np.array([1, 2, 0])[run.states]
    assert (mm.fit(run.prices, "oracle", labels=labels).decode(run.prices) == labels).mean() > 0.97


def test_places_a_state_that_the_labels_lack(run):
    chain = {"levels": [0, -1], "stay": [0.95, 0.98]}
    train = mm.simulate(sentiment=chain, seed=1001)
    model = mm.fit(train.prices, "oracle", labels=train.states + 1, transition=run.transition)
    assert (model.decode(run.prices) == run.states).mean() > 0.95
