import numpy as np
import pandas as pd

from marketmood.figures.forecasts import MAX_POINTS, model_styles, value_at_risk_plot


def test_a_long_series_is_drawn_small_with_its_extremes():
    returns = np.random.default_rng(1000).normal(size=200_000)
    table = pd.DataFrame({"return": returns, "q01": -2.33, "q05": -1.64})
    axes = value_at_risk_plot(table, "herding").axes[0]
    strokes = np.array(axes.collections[0].get_segments())
    assert len(strokes) <= MAX_POINTS
    assert (strokes[..., 1].min(), strokes[..., 1].max()) == (returns.min(), returns.max())
    assert len(axes.lines[-1].get_xdata()) == np.sum(returns < -2.33)


def test_a_model_keeps_its_colour():
    assert model_styles(["mixture"])["mixture"] == model_styles(["gjr", "herding", "mixture"])["mixture"]
