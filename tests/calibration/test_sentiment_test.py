import numpy as np

import marketmood as mm
from marketmood.calibration.sentiment_test import WITH, held_out_densities, verdict
from marketmood.core.arrays import percent_returns
from marketmood.returns.catalog import FORECASTERS


def returns_of(sentiment, replicate=0):
    keys = mm.preset("lifelike") | {"sentiment": sentiment}
    return percent_returns(mm.simulate(**keys, seed=11, replicate=replicate).prices)


def found(sentiment):
    return [verdict(held_out_densities(returns_of(sentiment, number), 0.5, 0)).found for number in range(4)]


def test_a_strong_sentiment_is_found_and_volatility_is_not_taken_for_one():
    assert all(found({"strength": 0.5, "stay": 0.99}))
    assert not any(found(0))


def test_no_forecast_sees_its_own_return_or_a_later_one():
    returns = returns_of({"strength": 0.5, "stay": 0.99})[:600]
    beside = {name: FORECASTERS.choose(name, {}).build() for name in ("garch", "path")}
    before = held_out_densities(returns, 0.5, 0, beside)
    after = held_out_densities(np.append(returns[:500], -3 * returns[500:]), 0.5, 0, beside)
    for name in before:
        np.testing.assert_allclose(after[name][:200], before[name][:200])

    # A forecast that saw its return would not integrate to 1.
    points = np.sinh(np.linspace(-3.5, 3.5, 25))
    heights = [held_out_densities(np.append(returns[:-1], last), 0.5, 0)[WITH][-1] for last in points]
    assert abs(np.sum(np.exp(heights) * np.hypot(1, points)) * 7 / 24 - 1) < 0.02
