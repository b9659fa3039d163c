from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marketmood.regimes import markov


def random_chain(seed, states, steps, zeros=False):
    rng = np.random.default_rng(seed)
    transition = rng.dirichlet(np.ones(states), states)
    if zeros:
        transition = transition * (rng.random((states, states)) < 0.5) + np.eye(states)
        transition /= transition.sum(axis=1, keepdims=True)
    return rng.dirichlet(np.ones(states)), transition, rng.normal(-500, 3, (steps, states))


def enumerate_paths(start, transition, log_emission):
    steps, states = log_emission.shape
    paths = np.array(list(product(range(states), repeat=steps)))
    weights = start[paths[:, 0]] * transition[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    weights *= np.exp(log_emission + 500)[np.arange(steps), paths].prod(axis=1)
    marginals = np.array([np.bincount(column, weights, states) for column in paths.T]) / weights.sum()
    return paths, weights / weights.sum(), marginals, np.log(weights.sum()) - 500 * steps


@given(st.integers(1000, 1999), st.integers(1, 4), st.integers(1, 5), st.booleans())
def test_agrees_with_enumeration(seed, states, steps, zeros):
    start, transition, log_emission = chain = random_chain(seed, states, steps, zeros)
    paths, weights, marginals, log_likelihood = enumerate_paths(*chain)
    causal = np.array(
        [enumerate_paths(start, transition, log_emission[: t + 1])[2][-1] for t in range(steps)]
    )
    np.testing.assert_allclose(markov.smoothed(*chain), marginals, atol=1e-12)
    np.testing.assert_allclose(markov.filtered(*chain), causal, atol=1e-12)
    np.testing.assert_allclose(markov.predicted(*chain), [start, *causal[:-1] @ transition], atol=1e-12)
    assert markov.log_likelihood(*chain) == pytest.approx(log_likelihood, abs=1e-9)
    assert markov.viterbi(*chain).tolist() == paths[weights.argmax()].tolist()


def test_agrees_with_hmmlearn_on_a_long_series():
    from hmmlearn.hmm import CategoricalHMM

    start, transition, _ = random_chain(1000, 4, 1)
    peer = CategoricalHMM(4, n_features=6)
    peer.startprob_, peer.transmat_ = start, transition
    peer.emissionprob_ = np.random.default_rng(1000).dirichlet(np.ones(6), 4)
    symbols = np.random.default_rng(1001).integers(6, size=(5000, 1))
    chain = start, transition, np.log(peer.emissionprob_.T[symbols[:, 0]])
    assert markov.log_likelihood(*chain) == pytest.approx(peer.score(symbols), rel=1e-12)
    np.testing.assert_allclose(markov.smoothed(*chain), peer.predict_proba(symbols), atol=1e-9)
    path = markov.viterbi(*chain)
    moves = np.log(transition[path[:-1], path[1:]]).sum()
    score = np.log(start[path[0]]) + moves + chain[2][np.arange(5000), path].sum()
    assert score == pytest.approx(peer.decode(symbols)[0], rel=1e-12)


def test_models_side_by_side_each_agree_with_enumeration():
    chains = [random_chain(1000 + i, 3, 5, zeros=i % 2) for i in range(11)]
    start, transition, log_emission = (np.stack(part, axis=-1) for part in zip(*chains, strict=True))
    result = markov.expectations(start, transition, np.exp(log_emission + 500))
    for i, chain in enumerate(chains):
        paths, weights, marginals, log_likelihood = enumerate_paths(*chain)
        counts = np.zeros((3, 3))
        np.add.at(counts, (paths[:, :-1], paths[:, 1:]), weights[:, None])
        np.testing.assert_allclose(result.posterior[..., i], marginals, atol=1e-12)
        np.testing.assert_allclose(result.counts[..., i], counts, atol=1e-12)
        assert result.log_likelihood[i] == pytest.approx(log_likelihood + 2500)


def test_an_observation_impossible_in_every_state_tells_nothing():
    start, transition, log_emission = random_chain(1000, 3, 6)
    impossible, silent = log_emission.copy(), log_emission.copy()
    impossible[3], silent[3] = -np.inf, 0
    for infer in (markov.filtered, markov.smoothed, markov.viterbi):
        np.testing.assert_array_equal(infer(start, transition, impossible), infer(start, transition, silent))
    assert markov.log_likelihood(start, transition, impossible) == -np.inf


def test_evidence_for_an_unreachable_state_gives_no_nan():
    chain = np.array([1.0, 0]), np.eye(2), np.tile([-np.inf, 0], (50, 1))
    np.testing.assert_allclose(markov.smoothed(*chain), np.tile([1, 0], (50, 1)))
    assert not markov.viterbi(*chain).any()


def test_mismatched_shapes_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        markov.filtered(np.ones(2) / 2, np.eye(2), np.zeros((4, 3)))


def test_stationary_shares():
    np.testing.assert_allclose(markov.stationary(np.array([[0.9, 0.1], [0.3, 0.7]])), [0.75, 0.25])
    np.testing.assert_allclose(markov.stationary(np.eye(2)), [0.5, 0.5])
