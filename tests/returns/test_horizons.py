"""The record at each horizon, and the test that pools symbols."""

import numpy as np
import pandas as pd
import pytest

from marketmood.returns.forecasting import Backtest
from marketmood.returns.scoring.horizons import horizon_record, trust
from marketmood.returns.scoring.significance import clustered_test, paired_test
from marketmood.returns.windows import SHORTFALLS, held_out_windows


def record_of(returns):
    backtest = Backtest(np.exp(np.append(0, returns).cumsum() / 100), 0.5, seed=1000)
    fitted = backtest.run("arch1")
    return horizon_record(
        {"arch1": held_out_windows(backtest.series, fitted.tested, fitted.rows, [1, 5], 1000)}
    )


def test_a_right_model_passes_with_the_normals_shortfall():
    record = record_of(np.random.default_rng(1000).standard_normal(4000))
    assert trust(record, [1, 5]).startswith("On held-out prices, the tests taken together do not")
    five = record[record["level"] == 0.05]
    assert five["windows"].tolist() == [2000, 400]
    np.testing.assert_allclose(five["expected_shortfall"], 2.063 * np.sqrt([1, 5]), rtol=0.08)


def test_a_fault_that_only_longer_horizons_show_is_named():
    noise = np.random.default_rng(1001).standard_normal(4004)
    trending = np.convolve(noise, [1, 0.3, 0.3, 0.3, 0.3], "valid")
    assert "too low: on held-out prices, the 1% value at risk over 5 steps" in trust(
        record_of(trending), [1, 5]
    )


def test_the_shortfall_test_has_its_size_and_finds_deep_losses():
    rng = np.random.default_rng(1002)

    def rejected(power):
        pits = {str(n): 0.05 * rng.random(8) ** power for n in range(300)}
        columns = {"horizon": 1, "return": -1.0} | dict.fromkeys(SHORTFALLS, 1.0)
        record = horizon_record({name: pd.DataFrame({"pit": pit} | columns) for name, pit in pits.items()})
        return (record.query("level == 0.05")["shortfall_p_value"] < 0.05).mean()

    assert rejected(1) == pytest.approx(0.05, abs=0.03)
    assert rejected(3) > 0.8


def test_copies_of_one_series_are_no_further_evidence():
    gains = np.random.default_rng(1003).normal(0.1, 1, 300)
    assert clustered_test(np.tile(gains, 20), np.tile(np.arange(300), 20)) == pytest.approx(
        paired_test(gains)
    )
