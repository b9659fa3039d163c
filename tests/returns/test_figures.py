import numpy as np
import pandas as pd

from marketmood.returns.figures.record import MAX_POINTS, model_styles, value_at_risk_plot


def test_a_long_series_shows_its_latest_steps_and_says_so():
    returns = np.random.default_rng(1000).normal(size=200_000)
    table = pd.DataFrame({"return": returns, "q01": -2.33, "q05": -1.64})
    axes = value_at_risk_plot(table, "herding").axes[0]
    latest = returns[-MAX_POINTS:]
    assert "of 200,000 steps" in axes.get_title()
    np.testing.assert_array_equal(axes.lines[-1].get_ydata(), latest[latest < -2.33])


def test_a_weekend_takes_no_room_among_minutes():
    friday = pd.date_range("2021-01-08 15:00", periods=60, freq="min")
    table = pd.DataFrame({"return": 1.0, "q01": -2, "q05": -1}, friday.append(friday + pd.Timedelta(days=3)))
    axes = value_at_risk_plot(table, "herding").axes[0]
    assert set(np.diff(axes.lines[0].get_xdata())) == {1}
    assert axes.get_xticklabels()[-1].get_text() == "2021-01-11\n15:59"


def test_a_model_keeps_its_colour():
    assert model_styles(["mixture"])["mixture"] == model_styles(["gjr", "herding", "mixture"])["mixture"]
