import numpy as np
import pytest
from scipy import stats

from marketmood import InputError
from marketmood.core.arrays import percent_returns
from marketmood.returns.herding.simulation import simulate_herding
from marketmood.returns.stylised_facts import stylised_facts


def test_buyers_and_noise_have_their_theoretical_moments():
    run = simulate_herding(200_000, 1000, alpha=0.05, influence=0.03, beta=0.7, a0=0.6, a1=0.25)
    now, change = run.buyers[:-1], np.diff(run.buyers)
    p, q = 0.05 + 0.21 * (40 - now) / 40, 0.05 + 0.21 * now / 40
    z = (change - 0.05 * (40 - 2 * now)) / np.sqrt(now * p * (1 - p) + (40 - now) * q * (1 - q))
    assert (z.mean(), z.var()) == pytest.approx((0, 1), abs=0.015)
    noise = run.returns - 0.7 * change
    assert stats.kstest(noise[1:] / np.sqrt(0.6 + 0.25 * noise[:-1] ** 2), "norm").pvalue > 1e-3


def test_a_seed_fixes_the_run_and_prices_give_back_its_returns():
    run = simulate_herding(300, 1000)
    np.testing.assert_allclose(percent_returns(run.prices), simulate_herding(300, 1000).returns, atol=1e-10)
    assert not np.array_equal(run.buyers, simulate_herding(300, 1000, replicate=1).buyers)


@pytest.mark.parametrize(
    "given", [{"influence": 0.2}, {"a1": 1}, {"steps": 0}, {"seed": -1}, {"replicate": "a"}, {"lambda": 1}]
)
def test_impossible_settings_are_named(given):
    with pytest.raises(InputError, match=next(iter(given))):
        simulate_herding(**given)


def test_stylised_facts_agree_with_theory():
    rng = np.random.default_rng(1000)
    skewed = rng.gamma(4, size=10_000)
    facts = stylised_facts(skewed)
    assert (facts["skew"], facts["excess_kurtosis"]) == pytest.approx(
        (stats.skew(skewed), stats.kurtosis(skewed))
    )
    power_law = (1 + rng.pareto(3, 200_000)) * rng.choice([-1, 1], 200_000)
    assert stylised_facts(power_law)["tail_index"] == pytest.approx(3, abs=0.1)
    # Signs are independent, and sizes come in runs of 40, so lag 20 keeps half of the correlation.
    facts = stylised_facts(np.repeat(rng.random(5_000), 40) * rng.choice([-1, 1], 200_000))
    assert [facts[name] for name in ("acf_1", "abs_acf_1", "abs_acf_20")] == pytest.approx(
        [0, 0.975, 0.5], abs=0.02
    )


def test_a_constant_series_has_no_shape():
    facts = stylised_facts(np.zeros(100))
    assert facts.pop("sd") == 0
    assert np.isnan(list(facts.values())).all()
