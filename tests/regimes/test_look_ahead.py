"""The check on a user's filter catches small peeks, and passes honest filters."""

import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from marketmood.core.seeds import stream
from marketmood.regimes.scoring.look_ahead import look_ahead


def by_trend(trend):
    return np.eye(3)[np.digitize(-np.nan_to_num(trend), [-0.003, 0.003])]


def returns(prices):
    return pd.Series(np.log(prices)).diff()


FILTERS = {
    "trailing": (lambda prices, fitted: by_trend(returns(prices).rolling(5).mean()), ""),
    "constant": (lambda prices, fitted: np.full((len(prices), 3), 1 / 3), ""),
    "needs a warm-up": (lambda prices, fitted: by_trend(returns(prices)) + 0 * prices[[200]], ""),
    "centred": (
        lambda prices, fitted: by_trend(returns(prices).rolling(3, center=True, min_periods=1).mean()),
        "looks ahead",
    ),
    "one step of a long mean": (
        lambda prices, fitted: by_trend(returns(prices).rolling(60).mean().shift(-1).ffill()),
        "looks ahead",
    ),
    "scaled by all prices": (
        lambda prices, fitted: by_trend(returns(prices) - returns(prices).mean()),
        "looks ahead",
    ),
    "stored path": (lambda prices, fitted: by_trend(returns(fitted).shift(-1))[: len(prices)], "fit found"),
    "unseeded": (lambda prices, fitted: np.random.default_rng().dirichlet([1] * 3, len(prices)), "seed its"),
}


@pytest.mark.parametrize("name", FILTERS)
def test_a_peek_is_caught_in_every_run(name):
    rows, message = FILTERS[name]

    class Mine(mm.Method):
        def fit(self, sample):
            return mm.Fit({"prices": sample.prices})

        def filter(self, parameters, prices):
            return rows(prices, parameters["prices"])

    for replicate in range(5):
        run = mm.simulate(seed=31, replicate=replicate)
        model = mm.fit(run.prices, Mine)
        found = look_ahead(model, run.observations, model.filter(run.prices), 64, stream(0, replicate))
        assert message in found
        assert bool(found) == bool(message)
