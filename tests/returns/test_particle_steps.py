import numpy as np
import pytest
from scipy import stats

from marketmood.core.numerics.lane_random import next_word
from marketmood.returns.particles import steps as particle_steps
from marketmood.returns.particles.steps import A0, A1, ALPHA, BETA, BUYERS, INFLUENCE, Rules, propagate

SIZE = 100_003


def step(start, seed=1000, **changes):
    rules = Rules(40, 7.0, 0.0, 0.0, False, False, 1e-8, 0.8)._replace(**changes)
    cloud = np.repeat(np.array(start, float)[:, None], SIZE, axis=1)
    seeds = np.random.default_rng(seed).integers(2**64, size=(4, SIZE), dtype=np.uint64)
    means, variances = np.zeros(SIZE), np.empty(SIZE)
    propagate(cloud, rules, seeds, np.empty((4, SIZE), np.uint64), means, variances)
    return cloud, means, variances


def test_the_generator_is_numpys_sfc64():
    reference = np.random.SFC64(1000)
    *state, counter = reference.state["state"]["state"]
    for number, expected in enumerate(reference.random_raw(20)):
        word, *state = next_word(*map(np.uint64, state), np.uint64(int(counter) + number))
        assert word == expected


@pytest.mark.parametrize(
    ("agents", "buyers", "alpha", "influence"),
    [
        (40, 13, 0.02, 0.05),
        (40, 0, 0.001, 0.1),
        (63, 63, 0.3, 0.0),
        (64, 1, 0.4, 0.08),
        (200, 130, 0.01, 0.03),
    ],
)
def test_the_change_in_buyers_is_a_difference_of_binomials(agents, buyers, alpha, influence):
    cloud, means, _ = step([1, 0, 0, buyers, alpha, influence, 0.5], agents=agents)
    p, q = alpha + 7 * influence * (1 - buyers / agents), alpha + 7 * influence * buyers / agents
    stay = stats.binom.pmf(np.arange(buyers + 1), buyers, 1 - p)
    expected = SIZE * np.convolve(stay, stats.binom.pmf(np.arange(agents - buyers + 1), agents - buyers, q))
    seen = np.bincount(cloud[BUYERS].astype(int), minlength=agents + 1)
    common = expected > 10
    assert stats.chi2.sf(((seen - expected)[common] ** 2 / expected[common]).sum(), common.sum()) > 1e-4
    assert seen[~common].sum() < 3 * expected[~common].sum() + 10
    np.testing.assert_array_equal(means, 0.5 * (cloud[BUYERS] - buyers))


@pytest.mark.parametrize(("alpha", "after"), [(5.0, 27), (-5.0, 13)])
def test_clipped_probabilities_are_certainties(alpha, after):
    assert set(step([1, 0, 0, 13, alpha, 0, 1])[0][BUYERS]) == {after}


def test_parameters_take_independent_normal_steps():
    cloud = step([50, 50, 0, 20, 50, 50, 50], walk=2.0, beta_walk=2.0)[0]
    steps = (cloud[[A0, A1, ALPHA, INFLUENCE, BETA]] - 50) / 2
    assert min(stats.kstest(row, "norm").pvalue for row in steps) > 1e-4
    assert np.abs(np.corrcoef([*steps, *steps**2]) - np.eye(10)).max() < 0.015


def test_reflection_keeps_the_model_defined():
    start = [0.1, 0.1, 2, 20, 0.1, 0.01, 0.1]
    cloud, _, variances = step(start, walk=1.0, beta_walk=1.0, reflect=True, positive_beta=True)
    assert cloud[[A0, A1, ALPHA, INFLUENCE, BETA]].min() >= 0
    assert (cloud[ALPHA] + 7 * cloud[INFLUENCE]).max() <= 1 + 1e-12
    assert stats.kstest(cloud[A0], stats.foldnorm(0.1).cdf).pvalue > 1e-4
    np.testing.assert_allclose(variances, cloud[A0] + 4 * cloud[A1])


def test_systematic_resampling_gives_each_particle_its_share():
    rng = np.random.default_rng(1001)
    for offset in [0.0, *rng.random(20), 1 - 1e-9]:
        shares = rng.dirichlet(np.full(50, 0.2))
        weights, into = shares.copy(), np.empty((1, 50))
        particle_steps.resample(np.arange(50.0)[None], weights, offset, np.empty(51, np.int64), into)
        assert np.abs(np.bincount(into[0].astype(int), minlength=50) - 50 * shares).max() < 1 + 1e-9
        assert set(weights) == {1 / 50}
