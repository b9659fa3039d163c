"""Parameters come back from series that plain loops simulate."""

import numpy as np
import pytest

from marketmood.returns.forecasting import Backtest
from marketmood.returns.pool import pool_weights

AGENTS = 14


def buyers_path(steps, alpha_sell, alpha_buy, herding, rng):
    path = [AGENTS // 2]
    for _ in range(steps):
        b = path[-1]
        leave = rng.binomial(b, alpha_sell + herding * (AGENTS - b) / AGENTS)
        path.append(b - leave + rng.binomial(AGENTS - b, alpha_buy + herding * b / AGENTS))
    return np.array(path)


def backtest(returns):
    return Backtest(np.exp(np.cumsum(np.append(0, returns)) / 100), 0.9, seed=1000)


@pytest.mark.parametrize("a1", [0.0, 0.5])
def test_herding_recovers_its_parameters_and_the_buyers(a1):
    rng = np.random.default_rng(1001)
    buyers, errors = buyers_path(7000, 0.01, 0.01, 0.2, rng), [0.0]
    for shock in rng.standard_normal(7000):
        errors.append(np.sqrt(0.05 + a1 * errors[-1] ** 2) * shock)
    fitted = backtest(0.8 * np.diff(buyers) + errors[1:]).run("herding", agents=AGENTS)
    truth = {"alpha": 0.01, "herding": 0.2, "beta": 0.8, "a0": 0.05, "a1": a1}
    assert fitted.converged
    assert {name: fitted.parameters[name] for name in truth} == pytest.approx(
        truth, rel=0.2, abs=0.002 if a1 else 0.0
    )
    assert np.corrcoef(fitted.buyers, buyers[1:])[0, 1] > 0.95


def test_herding_sv_recovers_its_parameters():
    rng = np.random.default_rng(1002)
    buyers = buyers_path(12_000, 0.01, 0.03, 0.15, rng)
    before = buyers[:-1]
    surprise = np.diff(buyers) - 0.5 * (0.03 * (AGENTS - before) - 0.01 * before)
    returns = 0.05 + np.exp(2 * (0.5 - before / AGENTS)) * (surprise + 0.4 * rng.standard_t(6, 12_000))
    fitted = backtest(returns).run("herding_sv", agents=AGENTS)
    truth = {"alpha_sell": 0.01, "alpha_buy": 0.03, "herding": 0.15, "beta": 1, "sigma": 0.4, "mu": 0.05}
    truth |= {"gamma": 2, "dof": 6, "priced_in": 0.5}
    assert fitted.converged
    assert {name: fitted.parameters[name] for name in truth} == pytest.approx(truth, rel=0.3)
    assert np.corrcoef(fitted.buyers, buyers[1:])[0, 1] > 0.9


def test_the_pools_weight_is_the_share_that_the_first_model_generated():
    rng = np.random.default_rng(1003)
    draws = rng.standard_normal(20_000) + 2 * (rng.random(20_000) < 0.7)
    assert pool_weights(-0.5 * (draws - [[2], [0]]) ** 2, (1, 1))[0] == pytest.approx(0.7, abs=0.015)
    assert 0.99 < pool_weights(np.array([[1e4], [0]]).repeat(500, 1), (1, 1))[0] < 1
