import numpy as np
from statsmodels.tsa.stattools import acf

from marketmood.returns.nine_moments import inside, moment_intervals, nine_moments


def test_autocorrelations_are_means_over_neighbouring_lags():
    rng = np.random.default_rng(0)
    returns = rng.standard_normal(3000) * np.repeat(rng.lognormal(0, 0.5, 30), 100)
    sizes = acf(np.abs(returns), nlags=101)
    expected = [sizes[1:3].mean(), *(sizes[lag - 1 : lag + 2].mean() for lag in (5, 10, 25, 50, 100))]
    moments = nine_moments(returns)
    np.testing.assert_allclose(moments[3:], expected)
    np.testing.assert_allclose(moments[0], acf(returns, nlags=2)[1:].mean())


def test_intervals_cover_the_moments_of_pareto_noise():
    rng = np.random.default_rng(1)
    truth = np.array([0, 1 / 6, 6 / 5, *[0] * 6])
    runs = (1 + rng.pareto(6, (200, 2000))) * rng.choice([-1, 1], (200, 2000))
    covered = np.mean([inside(truth, moment_intervals(run)) for run in runs], axis=0)
    assert covered.min() > 0.87
    assert covered.mean() < 0.98
