from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.integrate import quad

from marketmood.core.errors import InputError
from marketmood.core.predictive import Predictive
from marketmood.returns.outlook import ExactOutlook, SimulatedOutlook

MIXED = Predictive.of(
    [0.5, 0.3, 0.2], [0.2, -1.0, 2.0], [1.0, 0.4, 2.0], [np.inf, 3.5, 8.0], [0.0, -0.4, 0.3]
)


def integral(function, upper=np.inf):
    edges = [-np.inf, *(kink for kink in (-1.0, 2.0) if kink < upper), upper]

    return sum(quad(lambda x: function(x) * MIXED.density(x)[0], *piece)[0] for piece in pairwise(edges))


@pytest.mark.parametrize("dof", [2.05, 5.0, 300.0, np.inf])
def test_one_component_is_scipys_distribution(dof):
    ours = Predictive.of(1.0, 0.3, 2.0, dof)
    theirs = stats.norm(0.3, 2.0) if dof == np.inf else stats.t(dof, 0.3, 2.0)
    grid, levels = np.linspace(-90, 90, 1001), [1e-4, 0.01, 0.5, 0.95]
    np.testing.assert_allclose(ours.log_density(grid), theirs.logpdf(grid), rtol=1e-12)
    np.testing.assert_allclose(ours.cdf(grid), theirs.cdf(grid), atol=1e-10)
    np.testing.assert_allclose(ours.quantiles(levels)[0], theirs.ppf(levels), rtol=1e-7)


def test_probabilities_and_means_are_integrals_of_the_density():
    assert integral(lambda x: 1) == pytest.approx(1)
    assert MIXED.mean()[0] == pytest.approx(integral(lambda x: x))
    for level in (0.01, 0.6, 0.97):
        quantile = MIXED.quantiles(level)[0, 0]
        assert integral(lambda x: 1, quantile) == pytest.approx(level)
        assert MIXED.tail_mean(level)[0] == pytest.approx(integral(lambda x: x, quantile) / level)


@given(st.integers(1000, 1999), st.floats(1e-4, 1 - 1e-4), st.sampled_from([2.5, np.inf]))
def test_quantiles_invert_the_distribution_even_across_gaps(seed, level, dof):
    rng = np.random.default_rng(seed)
    unit = 10 ** rng.uniform(-6, 3)
    locations, scales = unit * rng.normal(0, 30, 6), unit * np.exp(rng.normal(0, 2, 6))
    mixture = Predictive.of(rng.dirichlet(np.full(6, 0.3)), locations, scales, dof)
    assert mixture.cdf(mixture.quantiles(level))[0] == pytest.approx(level, abs=1e-9)


def test_a_simulated_outlook_approaches_the_exact_one():
    exact = ExactOutlook(Predictive.of(1.0, 0.5, 2.0, 6.0))
    simulated = SimulatedOutlook(0.5 + 2 * np.random.default_rng(1000).standard_t(6, 400_000))
    grid = np.linspace(-6, 6, 13)
    np.testing.assert_allclose(simulated.density(grid), exact.density(grid), atol=0.004)
    assert simulated.value_at_risk(0.05) == pytest.approx(exact.value_at_risk(0.05), rel=0.02)
    assert simulated.expected_shortfall(0.05) == pytest.approx(exact.expected_shortfall(0.05), rel=0.02)
    assert simulated.prob_up() == pytest.approx(exact.prob_up(), abs=0.003)
    assert simulated.mean() == pytest.approx(exact.mean(), abs=0.02)
    with pytest.raises(InputError, match="between 0 and 1"):
        exact.expected_shortfall(95)
