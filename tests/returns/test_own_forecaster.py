import numpy as np
import pytest
from arch.data import sp500
from scipy import stats

import marketmood as mm
from marketmood.returns.forecaster import Filter, Steps
from marketmood.returns.forecasting import Backtest

PRICES = sp500.load()["Adj Close"].iloc[:301]
RETURNS = 100 * np.diff(np.log(PRICES))


class Momentum(mm.Forecaster):
    carry: float = 0.5

    def fit(self, train):
        return mm.Fit({"sd": train.returns.std()})

    def predict(self, parameters, returns):
        return mm.Predictive.student(self.carry * returns[-1], parameters["sd"], dof=6)


def test_it_is_fitted_on_the_train_part_and_scored_on_the_rest():
    table = mm.forecast(PRICES, Momentum, carry=0.2)
    law = stats.t(6, 0.2 * RETURNS[239:-1], RETURNS[:240].std() * np.sqrt(4 / 6))
    np.testing.assert_allclose(table["log_density"], law.logpdf(RETURNS[240:]))
    np.testing.assert_allclose(table["q05"], law.ppf(0.05), 1e-6)


def test_its_paths_feed_on_their_own_draws():
    draws = Backtest(PRICES).run(Momentum).outlook([2], paths=4000)[2].draws
    assert draws.mean() == pytest.approx(0.75 * RETURNS[-1], abs=0.12)
    assert draws.std() == pytest.approx(RETURNS[:240].std() * np.hypot(1.5, 1), rel=0.05)


def test_the_memory_behind_its_returns_holds_no_later_one():
    class Prying(mm.Forecaster):
        def predict(self, parameters, returns):
            assert not returns.base[len(returns) :].any()
            return mm.Predictive.student(0, 1)

    assert len(mm.forecast(PRICES, Prying)) == 60


def test_a_filter_that_reads_the_return_to_come_gains_nothing():
    class Peeking(Filter):
        def advance(self, returns, predict):
            return Steps(mm.Predictive.of(1, returns[:, None], 1))

        def simulate(self, paths, horizon, rng):
            raise NotImplementedError

    class Cheat(mm.Forecaster):
        def start(self, parameters, rng):
            return Peeking()

    np.testing.assert_allclose(mm.forecast(PRICES, Cheat)["log_density"], stats.norm.logpdf(RETURNS[240:]))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (1.5, "one distribution"),
        (mm.Predictive.student(0, np.nan), "scale above 0"),
        (mm.Predictive.of([1, 1], 0, 1), "sum to 1"),
        (mm.Predictive.of(1, 0, 1, dof=1), "degrees of freedom"),
    ],
)
def test_a_bad_forecast_is_named(answer, message):
    class Bad(mm.Forecaster):
        def predict(self, parameters, returns):
            return answer

    with pytest.raises(mm.InputError, match=message):
        mm.forecast(PRICES, Bad)


def test_a_class_without_predict_is_refused():
    class Empty(mm.Forecaster):
        pass

    with pytest.raises(mm.InputError, match="Empty should define predict"):
        mm.forecast(PRICES, Empty)
