"""The exact filters against sums over every path of buyers, and against a plain filter at full size."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from marketmood.returns.herding import sv as herding_sv
from marketmood.returns.herding.chain import transition_matrix, walk
from marketmood.returns.herding.filter import HerdingFilter
from marketmood.returns.herding.search import BinnedLikelihood
from marketmood.returns.herding.sv_filter import CellFilter

SEEDS = st.integers(1000, 1999)


def plain_matrix(agents, alpha_sell, alpha_buy, herding):
    matrix = np.zeros((agents + 1, agents + 1))
    for b in range(agents + 1):
        p, q = min(alpha_sell + herding * (agents - b) / agents, 1), min(alpha_buy + herding * b / agents, 1)
        stayers = stats.binom.pmf(np.arange(b + 1), b, p)[::-1]
        matrix[b] = np.convolve(stayers, stats.binom.pmf(np.arange(agents - b + 1), agents - b, q))
    return matrix


def enumerate_paths(matrix, steps, log_emissions):
    """Each step's log density, and the expected share of buyers after it."""
    agents = len(matrix) - 1
    paths = np.array(list(product(range(agents + 1), repeat=steps + 1)))
    with np.errstate(divide="ignore"):
        prior = np.log(matrix[paths[:, :-1], paths[:, 1:]]).sum(axis=1) - np.log(agents + 1)
    joint = prior[:, None] + log_emissions(paths[:, :-1], np.diff(paths)).cumsum(axis=1)
    evidence = logsumexp(joint, axis=0)
    return np.diff(evidence, prepend=0), (np.exp(joint - evidence) * paths[:, 1:]).sum(axis=0) / agents


@given(SEEDS, st.integers(2, 4), st.booleans())
def test_herding_equals_enumeration(seed, agents, arch):
    rng = np.random.default_rng(seed)
    alpha, herding, beta, a0, a1 = rng.uniform([0.001, 0, 0.1, 0.1, 0], [0.4, 1, 2, 1, 0.9 * arch])
    returns = rng.normal(0, 1.5, 5)

    def log_emissions(before, changes):
        errors = returns - beta * changes
        previous = np.pad(errors[:, :-1], ((0, 0), (1, 0)))
        return stats.norm.logpdf(errors, scale=np.sqrt(a0 + a1 * previous**2))

    scores, buyers = enumerate_paths(plain_matrix(agents, alpha, alpha, herding), 5, log_emissions)
    parameters = {"alpha": alpha, "herding": herding, "beta": beta, "a0": a0, "a1": a1}
    steps = HerdingFilter(agents, [parameters]).advance(returns, True)
    np.testing.assert_allclose(steps.predictive.log_density(returns), scores, rtol=0, atol=1e-10)
    np.testing.assert_allclose(steps.buyers, buyers, rtol=0, atol=1e-10)
    other = parameters | {"beta": 3.0, "alpha": 0.01}
    lanes = HerdingFilter(agents, [other, parameters]).absorb(returns)[0]
    np.testing.assert_allclose(lanes[:, 1], scores, rtol=0, atol=1e-10)


@given(SEEDS, st.sampled_from([(3, 5), (9, 3)]))
def test_herding_sv_equals_enumeration(seed, size):
    (agents, steps), rng = size, np.random.default_rng(seed)
    names = ["alpha_sell", "alpha_buy", "herding", "beta", "sigma", "mu", "gamma", "dof", "priced_in"]
    values = rng.uniform([0.001, 0.001, 0, 0.1, 0.3, -1, -2, 2.1, 0], [0.2, 0.2, 0.8, 2, 1, 1, 2, 50, 1])
    alpha_sell, alpha_buy, _, beta, sigma, mu, gamma, dof, priced_in = values
    returns = 2 * rng.standard_t(3, steps)

    def log_emissions(before, changes):
        expected = alpha_buy * (agents - before) - alpha_sell * before  # herding cancels on average
        factor = np.exp(gamma * (0.5 - before / agents))
        return stats.t.logpdf(
            returns, dof, mu + factor * beta * (changes - priced_in * expected), factor * sigma
        )

    scores, buyers = enumerate_paths(plain_matrix(agents, *values[:3]), steps, log_emissions)
    cells = herding_sv.cells(agents, dict(zip(names, values, strict=True), min_scale=0.0))
    found = CellFilter(cells).advance(returns, True)
    np.testing.assert_allclose(found.predictive.log_density(returns), scores, rtol=0, atol=1e-10)
    np.testing.assert_allclose(found.buyers, buyers, rtol=0, atol=1e-10)
    assert CellFilter(cells).log_densities(returns).sum() == pytest.approx(scores.sum(), abs=1e-10)


def unbanded(agents, parameters, returns):
    """In logs and over every pair (previous buyers, buyers), so that nothing is skipped or underflows."""
    alpha, herding, beta, a0, a1 = parameters.values()
    log_matrix = np.log(plain_matrix(agents, alpha, alpha, herding))
    changes = np.arange(agents + 1) - np.arange(agents + 1)[:, None]
    belief, variances, scores = (
        np.full(changes.shape, -2 * np.log(agents + 1)),
        np.full(changes.shape, a0),
        [],
    )
    for value in returns:
        errors = value - beta * changes
        emissions = -0.5 * (errors**2 / variances[:, :, None] + np.log(2 * np.pi * variances[:, :, None]))
        belief = logsumexp(belief[:, :, None] + emissions, axis=0) + log_matrix
        scores.append(logsumexp(belief))
        belief, variances = belief - scores[-1], a0 + a1 * errors**2
    return scores


@pytest.mark.parametrize("a1", [0.0, 0.4])
def test_the_band_loses_nothing_at_full_size(a1):
    parameters = {"alpha": 0.002, "herding": 0.19, "beta": 1.3, "a0": 0.3, "a1": a1}
    belief = HerdingFilter(40, [parameters])
    returns = belief.simulate(1, 120, np.random.default_rng(1000))[0]
    np.testing.assert_allclose(belief.absorb(returns)[0][:, 0], unbanded(40, parameters, returns), atol=1e-10)


def test_a_rise_that_needs_more_sellers_than_are_left_keeps_the_belief_sound():
    parameters = {"alpha": 0.002, "herding": 0.19, "beta": 1.3, "a0": 0.1, "a1": 0.0}
    returns = np.array([26.0, 19.5, 45.0, -2.6, 0.1])
    scores, buyers = HerdingFilter(40, [parameters]).absorb(returns)
    assert scores[2, 0] < -1000
    np.testing.assert_allclose(buyers[2:], [1.0, 0.95, 0.95], atol=1e-3)


def test_the_search_has_the_exact_likelihood_and_its_gradient():
    point = np.array([-5.0, -4.0, -2.0, -0.3, -0.2, 0.1, 1.5, 0.15, 0.6])
    returns = np.random.default_rng(1000).standard_t(4, 150)
    whole = returns.round()  # Each of these has a bin to itself.

    def cells(point):
        return herding_sv.cells(40, herding_sv._parameters(point))

    def exact(point, returns):
        return CellFilter(cells(point)).log_densities(returns).sum()

    value, gradient = BinnedLikelihood(cells)(point, whole)
    central = [
        (exact(point + nudge, whole) - exact(point - nudge, whole)) / 2e-4 for nudge in 1e-4 * np.eye(9)
    ]
    assert value == pytest.approx(exact(point, whole), abs=1e-6)
    np.testing.assert_allclose(gradient, central, rtol=1e-4, atol=1e-4)
    assert BinnedLikelihood(cells)(point, returns)[0] == pytest.approx(exact(point, returns), abs=0.2)


def test_draws_follow_the_matrix():
    states = walk(transition_matrix(5, 0.1, 0.3, 0.9), np.ones(6), 50_000, 4, np.random.default_rng(1000))
    counts = np.zeros((6, 6))
    np.add.at(counts, (states[:, :-1], states[:, 1:]), 1)
    np.testing.assert_allclose(
        counts / counts.sum(1, keepdims=True), plain_matrix(5, 0.1, 0.3, 0.9), atol=0.012
    )
