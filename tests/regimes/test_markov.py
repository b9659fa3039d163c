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
    return rng.dirichlet(np.ones(states)), transition, rng.lognormal(-50, 3, (steps, states))


def infer(call, start, transition, emission):
    return call(start, transition, emission.copy())


def enumerate_paths(start, transition, emission):
    steps, states = emission.shape
    paths = np.array(list(product(range(states), repeat=steps)))
    weights = start[paths[:, 0]] * transition[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    weights *= emission[np.arange(steps), paths].prod(axis=1)
    marginals = np.array([np.bincount(column, weights, states) for column in paths.T]) / weights.sum()
    return paths, weights / weights.sum(), marginals, np.log(weights.sum())


@given(st.integers(1000, 1999), st.integers(1, 4), st.integers(1, 5), st.booleans())
def test_agrees_with_enumeration(seed, states, steps, zeros):
    start, transition, emission = chain = random_chain(seed, states, steps, zeros)
    paths, weights, marginals, log_likelihood = enumerate_paths(*chain)
    causal = np.array([enumerate_paths(start, transition, emission[: t + 1])[2][-1] for t in range(steps)])
    np.testing.assert_allclose(infer(markov.smoothed, *chain), marginals, atol=1e-12)
    np.testing.assert_allclose(infer(markov.filtered, *chain), causal, atol=1e-12)
    np.testing.assert_allclose(
        infer(markov.predicted, *chain), [start, *causal[:-1] @ transition], atol=1e-12
    )
    assert infer(markov.log_likelihood, *chain) == pytest.approx(log_likelihood, abs=1e-9)
    assert infer(markov.viterbi, *chain).tolist() == paths[weights.argmax()].tolist()


@pytest.mark.parametrize("states", [4, 11])
def test_agrees_with_hmmlearn_on_a_long_series(states):
    from hmmlearn.hmm import CategoricalHMM

    start, transition, _ = random_chain(1000, states, 1)
    peer = CategoricalHMM(states, n_features=6)
    peer.startprob_, peer.transmat_ = start, transition
    peer.emissionprob_ = np.random.default_rng(1000).dirichlet(np.ones(6), states)
    symbols = np.random.default_rng(1001).integers(6, size=(5000, 1))
    chain = start, transition, peer.emissionprob_.T[symbols[:, 0]]
    assert infer(markov.log_likelihood, *chain) == pytest.approx(peer.score(symbols), rel=1e-12)
    np.testing.assert_allclose(infer(markov.smoothed, *chain), peer.predict_proba(symbols), atol=1e-9)
    path = infer(markov.viterbi, *chain)
    moves = np.log(transition[path[:-1], path[1:]]).sum()
    score = np.log(start[path[0]]) + moves + np.log(chain[2][np.arange(5000), path]).sum()
    assert score == pytest.approx(peer.decode(symbols)[0], rel=1e-12)


def test_models_side_by_side_each_agree_with_enumeration():
    chains = [random_chain(1000 + i, 3, 5, zeros=i % 2) for i in range(11)]
    start, transition, emission = (np.stack(part, axis=-1) for part in zip(*chains, strict=True))
    result = markov.expectations(start, transition, emission)
    for i, chain in enumerate(chains):
        paths, weights, marginals, log_likelihood = enumerate_paths(*chain)
        counts = np.zeros((3, 3))
        np.add.at(counts, (paths[:, :-1], paths[:, 1:]), weights[:, None])
        np.testing.assert_allclose(result.posterior[..., i], marginals, atol=1e-12)
        np.testing.assert_allclose(result.counts[..., i], counts, atol=1e-12)
        assert result.log_likelihood[i] == pytest.approx(log_likelihood)


def test_an_observation_impossible_in_every_state_tells_nothing():
    start, transition, emission = random_chain(1000, 3, 6)
    impossible, silent = emission.copy(), emission.copy()
    impossible[3], silent[3] = 0, 1
    for call in (markov.filtered, markov.smoothed, markov.viterbi):
        np.testing.assert_allclose(
            infer(call, start, transition, impossible), infer(call, start, transition, silent)
        )


def test_evidence_for_an_unreachable_state_gives_no_nan():
    chain = np.array([1.0, 0]), np.eye(2), np.tile([0.0, 1], (50, 1))
    np.testing.assert_allclose(infer(markov.smoothed, *chain), np.tile([1, 0], (50, 1)))
    assert not infer(markov.viterbi, *chain).any()


def test_mismatched_shapes_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        markov.filtered(np.ones(2) / 2, np.eye(2), np.zeros((4, 3)))


def test_stationary_shares():
    np.testing.assert_allclose(markov.stationary(np.array([[0.9, 0.1], [0.3, 0.7]])), [0.75, 0.25])
    np.testing.assert_allclose(markov.stationary(np.eye(2)), [0.5, 0.5])
