import numpy as np
import pytest
from scipy import stats

from marketmood import InputError, forecast
from marketmood.returns.forecasting import Backtest
from marketmood.returns.herding.filter import HerdingFilter
from marketmood.returns.herding.simulation import simulate_herding
from marketmood.returns.particles.filter import PaperArchSn

MODELS = ["paper_arch", "paper_arch_sn", "paper_arch_sn_beta"]
TRUTH = {"agents": 12, "degree": 4, "alpha": 0.03, "influence": 0.08, "beta": 0.6, "a0": 0.4, "a1": 0.3}


@pytest.fixture(scope="module")
def run():
    return simulate_herding(400, seed=1000, **TRUTH)


def test_with_fixed_parameters_it_converges_to_the_exact_filter(run):
    exact = HerdingFilter(12, [{**TRUTH, "herding": 0.32}]).advance(run.returns, True)

    def errors(particles):
        model = PaperArchSn(**TRUTH, walk_variance=0, particles=particles)
        steps = model.start({}, np.random.default_rng(1000)).advance(run.returns, True)
        density = steps.predictive.log_density(run.returns) - exact.predictive.log_density(run.returns)
        # The two start from different beliefs, which the first returns wash out.
        return np.sqrt(np.mean([density[100:] ** 2, (steps.buyers - exact.buyers)[100:] ** 2], axis=1))

    few, many = errors(100), errors(10_000)
    assert (many < [0.02, 0.01]).all()
    assert (many < few / 5).all()


def test_without_a_walk_the_baseline_is_plain_arch(run):
    table = forecast(run.prices, "paper_arch", walk_variance=0, a0=0.7, a1=0.2)
    expected = stats.norm.logpdf(run.returns[320:], scale=np.sqrt(0.7 + 0.2 * run.returns[319:-1] ** 2))
    np.testing.assert_allclose(table["log_density"], expected, atol=1e-9)


@pytest.mark.parametrize("model", MODELS)
def test_densities_integrate_to_one(run, model):
    result = Backtest(run.prices, seed=1000).run(model, walk_variance=0.01)
    grid = np.linspace(-60, 60, 24_001)
    for step in (0, -1):
        assert np.trapezoid(result.density(step, grid), grid) == pytest.approx(1, abs=1e-6)
        replayed = result.density(step, result.table["return"].iloc[step])
        assert np.log(replayed) == pytest.approx(result.table["log_density"].iloc[step])


@pytest.mark.parametrize("model", MODELS)
def test_a_forecast_is_made_before_its_return_is_seen(run, model):
    prices = run.prices
    prices[361:] *= 1.2
    before, after = (forecast(each, model, seed=1000) for each in (run.prices, prices))
    assert before.loc[:360].equals(after.loc[:360])
    forecasts = ["mean", "prob_up", "q01", "q05"]
    assert before.loc[361, forecasts].equals(after.loc[361, forecasts])
    assert before.loc[362, "q01"] != after.loc[362, "q01"]


def test_blocks_change_nothing_and_seeds_do(run):
    def final(seed, blocks):
        belief = PaperArchSn(constraint="reflect").start({}, np.random.default_rng(seed))
        for number, block in enumerate(np.array_split(run.returns, blocks)):
            belief.advance(block, bool(number % 2))
        return belief.cloud

    assert np.array_equal(final(1000, 1), final(1000, 7))
    assert not np.array_equal(final(1000, 1), final(1001, 1))


@pytest.mark.parametrize("resample_below", [0, 0.8, 1])
def test_zeros_and_a_crash_leave_it_finite(run, resample_below):
    prices = run.prices
    prices[330:380] = prices[330]
    prices[380:] /= 1000
    result = Backtest(prices, seed=1000).run("paper_arch_sn", resample_below=resample_below, particles=7)
    assert np.isfinite(result.table.to_numpy()).all()


def test_simulated_paths_follow_the_next_forecast(run):
    belief = PaperArchSn(**TRUTH, walk_variance=0, particles=20_000).start({}, np.random.default_rng(1000))
    belief.advance(run.returns[:50], False)
    draws = belief.simulate(5_000, 2, np.random.default_rng(1001))[:, 0]
    predictive = belief.advance(np.zeros(1), True).predictive
    assert stats.kstest(draws, predictive.cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [("paper_arch", {"beta": 1}, "beta: unknown key"), ("paper_arch_sn", {"particles": 0}, "particles")],
)
def test_bad_options_are_named(run, model, options, message):
    with pytest.raises(InputError, match=message):
        forecast(run.prices, model, **options)
