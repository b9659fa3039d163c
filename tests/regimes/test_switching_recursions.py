"""The full model's recursions and posterior, against exact answers."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from marketmood.core.observations import Observations
from marketmood.regimes import markov
from marketmood.regimes.switching import posterior
from marketmood.regimes.switching import recursions as at
from marketmood.regimes.switching.draws import Draws, forecasts, log_likelihoods, smoothed
from marketmood.regimes.switching.rows import Columns, rows_of, subdivided
from marketmood.regimes.switching.series import Scaling
from marketmood.regimes.switching.starts import sticky

GAUSSIAN = 2**24 - 1  # degrees of freedom
ONE = np.ones(1)
SPAN = 3000


def rows(levels):
    seen = Observations(np.exp(np.array(levels) / 100))
    return rows_of(seen, Scaling(0, 0.01, 1, 0), Columns.of({}), SPAN)


def model(drift, reversion, scale, transition, second=((1.0,),), error=0.0):
    table = np.zeros((at.SIGNALS, len(drift), 1))
    table[: at.DRIFT_SLOPE, :, 0] = np.broadcast_arrays(
        1 / len(drift), drift, reversion, scale, error, 0, 1, 1
    )
    effects = np.empty((0, len(transition) ** 2, 1))
    return Draws(table, transition[..., None], np.array(second)[..., None], effects)


def test_two_chains_equal_their_product_chain_across_blocks():
    rng = np.random.default_rng(1000)
    first, second = rng.dirichlet([1, 1, 1], 3), rng.dirichlet([1, 1], 2)
    drift, reversion, scale = rng.normal(size=6), rng.uniform(0, 0.1, 6), rng.uniform(0.5, 2, 6)
    x = np.cumsum(rng.normal(size=4500))
    emission = np.ones((len(x), 6))
    emission[1:] = stats.t.pdf(np.diff(x)[:, None], 5, drift - reversion * x[:-1, None], scale)
    chain = np.full(6, 1 / 6), np.kron(first, second)
    both = model(drift, reversion, scale, first, second)
    likelihood = markov.log_likelihood(*chain, emission.copy())
    assert log_likelihoods(both, rows(x), 5).sum() == pytest.approx(likelihood, rel=1e-10)
    found = forecasts(both, ONE, rows(x), 5)
    assert np.log(found.density[1:]).sum() == pytest.approx(likelihood, rel=1e-10)
    for ours, exact in (
        (found.filtered, markov.filtered),
        (smoothed(both, ONE, rows(x), 5), markov.smoothed),
    ):
        np.testing.assert_allclose(
            ours, exact(*chain, emission.copy()).reshape(-1, 3, 2).sum(axis=2), atol=1e-9
        )


def test_changing_levels_equal_a_chain_with_emissions_that_change():
    rng = np.random.default_rng(1001)
    x, waves, slopes = np.cumsum(rng.normal(size=3500)), rng.normal(0, 0.2, at.WAVES), np.array([0.3, -0.2])
    draws = model([1, -1], 0.02, 1.0, sticky(2, 0.1))
    draws.table[at.DRIFT_SLOPE, :, 0], draws.table[at.REVERSION_SLOPE] = slopes, 0.01
    draws.table[at.WANDER : at.SIGNALS] = waves[:, None, None]
    angle = np.pi * (1 - np.minimum(np.arange(1, len(x)) / SPAN, 1))[:, None]
    wander = np.cos(angle * np.arange(1, at.WAVES + 1)) @ waves[:, None]
    means = [1, -1] + slopes * np.cos(angle) + wander - (0.02 + 0.01 * np.cos(angle)) * x[:-1, None]
    emission = np.vstack([[1, 1], stats.t.pdf(np.diff(x)[:, None], 5, means)])
    exact = markov.smoothed(np.full(2, 0.5), sticky(2, 0.1), emission)
    np.testing.assert_allclose(smoothed(draws, ONE, rows(x), 5), exact, atol=1e-9)


def exact_log_density(y, drifts, reversion, scale, error):
    """Of the known prices after the first, given the first, when the drift of each step is known."""
    steps = np.arange(len(y))
    carry = np.tril((1 - reversion) ** (steps[:, None] - steps))
    mean = carry @ np.append(y[0], drifts[1:])
    covariance = carry @ np.diag(np.where(steps, scale, error) ** 2) @ carry.T + error**2 * np.eye(len(y))
    known = ~np.isnan(y) & (steps > 0)
    return stats.multivariate_normal.logpdf(y[known], mean[known], covariance[np.ix_(known, known)])


@pytest.mark.parametrize("error", [0.0, 1.5])
def test_one_state_is_a_kalman_filter_with_gaps(error):
    y = np.array([0.3, 1.0, np.nan, np.nan, 2.5, 1.9, 3.0, np.nan, 3.2, np.nan])
    found = log_likelihoods(model([0.5], 0.1, 0.8, np.ones((1, 1)), error=error), rows(y), GAUSSIAN).sum()
    assert found == pytest.approx(exact_log_density(y, np.full(len(y), 0.5), 0.1, 0.8, error), abs=1e-4)


@pytest.mark.parametrize(("error", "substeps"), [(1.5, 1), (0.0, 1), (0.0, 2)])
def test_switches_under_errors_and_gaps_are_close_to_enumeration(error, substeps):
    y = np.array([0.0, 1.4, 1.7, np.nan, 4.0, 2.2, 1.9, -0.2] if substeps == 1 else [0.0, 1.7, 2.5, 0.4])
    finer = np.column_stack([np.full((len(y), substeps - 1), np.nan), y]).ravel()[substeps - 1 :]
    drift, transition = np.array([1.0, -1.0]), sticky(2, 0.1)
    paths = np.array(list(product(range(2), repeat=len(finer))))
    logs = np.log(transition[paths[:, :-1], paths[:, 1:]]).sum(axis=1) + np.log(0.5)
    logs += [exact_log_density(finer, drift[path], 0.05, 0.6, error) for path in paths]
    ours, given = model(drift, 0.05, 0.6, transition, error=error), subdivided(rows(y), substeps, 0)
    assert log_likelihoods(ours, given, GAUSSIAN).sum() == pytest.approx(logsumexp(logs), abs=0.3)
    exact = np.exp(logs - logsumexp(logs)) @ paths
    np.testing.assert_allclose(smoothed(ours, ONE, given, GAUSSIAN)[substeps - 1 :, 1], exact, atol=0.05)


def test_the_mode_evidence_and_draws_of_a_posterior_that_is_known():
    rng = np.random.default_rng(1000)
    causes = rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 3)) / 20
    y = causes @ [1.0, -0.5, 0.2] + rng.normal(size=2000)

    def likelihood(points):
        return -0.5 * (y[:, None] - causes @ points) ** 2

    covariance = np.linalg.inv(causes.T @ causes + np.eye(3))
    mean = covariance @ causes.T @ y
    mode = posterior.find_mode(likelihood, np.zeros(3), 50, 1e-8)
    np.testing.assert_allclose(mode.point, mean, atol=1e-3)
    evidence = -0.5 * (y @ y - mean @ causes.T @ y) + 0.5 * np.linalg.slogdet(covariance)[1]
    assert mode.evidence == pytest.approx(evidence, abs=0.2)
    # The chains must mend an approximation that is too narrow.
    points = posterior.sample(likelihood, mode._replace(curvature=1.7 * mode.curvature), 600, 30, rng)
    standard = np.linalg.solve(np.linalg.cholesky(covariance), points - mean[:, None])
    np.testing.assert_allclose(standard @ standard.T / 600, np.eye(3), atol=0.2)
