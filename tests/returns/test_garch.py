"""The baselines against `arch` and pandas."""

import numpy as np
import pandas as pd
import pytest
from arch import arch_model
from arch.data import sp500
from scipy import stats

from marketmood.returns.forecasting import Backtest

FORMS = [
    ("arch1", {"vol": "arch"}),
    ("garch", {}),
    ("garch", {"dist": "t"}),
    ("gjr", {"o": 1, "dist": "skewt"}),
    ("egarch", {"vol": "egarch", "o": 1, "dist": "skewt"}),
]


@pytest.fixture(scope="module")
def backtest():
    return Backtest(sp500.load()["Adj Close"].iloc[:2000], seed=1000)


@pytest.mark.parametrize(("name", "form"), FORMS)
def test_fits_and_forecasts_are_archs(backtest, name, form):
    ours = backtest.run(name, noise=form.get("dist", "normal"))
    values = np.array(list(ours.parameters.values())[:-2])
    train = arch_model(backtest.returns[: backtest.split], **form)
    assert train.fix(values).loglikelihood > train.fit(disp="off").loglikelihood - 0.01

    whole = arch_model(backtest.returns, **form)
    sd = whole.fix(values).conditional_volatility[backtest.split :]
    law, errors = whole.distribution, ours.table["return"].to_numpy() - values[0]
    shape = values[len(values) - law.num_params :]
    np.testing.assert_allclose(ours.table["log_density"], law.loglikelihood(shape, errors, sd**2, True), 1e-9)
    np.testing.assert_allclose(ours.table["pit"], law.cdf(errors / sd, shape), atol=1e-9)
    np.testing.assert_allclose(ours.table["q01"], values[0] + sd * law.ppf(0.01, shape), 1e-7)
    np.testing.assert_allclose(ours.table["mean"], values[0], atol=1e-12)


def test_ewma_is_the_moving_average_of_earlier_squares(backtest):
    table = backtest.run("ewma").table
    variance = pd.Series(backtest.returns**2).ewm(alpha=0.06, adjust=False).mean().shift()[backtest.split :]
    expected = stats.t.logpdf(table["return"], 5, scale=np.sqrt(variance * 3 / 5))
    np.testing.assert_allclose(table["log_density"], expected, 1e-9)


def test_simulated_paths_have_the_variance_that_arch_forecasts(backtest):
    ours = backtest.run("garch")
    theirs = arch_model(backtest.returns).fix(list(ours.parameters.values())[:-2]).forecast(horizon=10)
    belief = ours.tested.walker(0).catch_up(backtest.series.bars)
    draws = belief.simulate(100_000, 10, np.random.default_rng(1000)).sum(axis=1)
    assert draws.var() == pytest.approx(theirs.variance.iloc[-1].sum(), rel=0.02)
