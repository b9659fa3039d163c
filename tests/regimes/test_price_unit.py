from pathlib import Path

import numpy as np
import pytest

import marketmood as mm

STORED = Path(__file__).parents[1] / "stored" / "format-1"


@pytest.fixture(scope="module")
def prices():
    return mm.simulate({"steps": 3000}, seed=1000).prices


@pytest.mark.parametrize("method", ["switching", "paper_hmm", "gaussian_hmm"])
@pytest.mark.parametrize("factor", [0.01, 1.3, 10])
def test_the_fitted_series_is_read_alike_in_any_unit(prices, method, factor, tmp_path):
    mm.fit(prices[:1000], method).save(tmp_path / "model.zip")
    model = mm.load(tmp_path / "model.zip")
    assert (model.decode(np.round(prices * factor, 5)) == model.decode(prices)).mean() > 0.995


@pytest.mark.parametrize("method", ["switching", "paper_hmm"])
def test_a_later_stretch_is_read_in_the_fitted_unit_and_refused_in_another(prices, method):
    model = mm.fit(prices[:1000], method)
    for first in range(1000, 3000, 100):
        later = prices[first : first + 200]
        assert (model.decode(later) == model.decode(prices)[first : first + 200]).mean() > 0.85
        for factor in (0.01, 10):
            with pytest.raises(mm.InputError, match="convert them to that unit"):
                model.filter(later * factor)


def test_a_model_that_reads_only_returns_takes_any_unit():
    prices = np.exp(np.cumsum(np.random.default_rng(1000).normal(0, np.repeat([0.01, 0.03] * 10, 100))))
    model = mm.fit(prices[:1000], form="volatility")
    np.testing.assert_allclose(model.smooth(prices[1000:] * 100), model.smooth(prices[1000:]), atol=1e-6)


@pytest.mark.parametrize("method", ["switching", "oracle", "paper_hmm", "paper_rnn", "lstm"])
@pytest.mark.parametrize("factor", [0.01, 10])
def test_models_saved_earlier_refuse_another_unit(prices, method, factor):
    model = mm.load(STORED / f"{method}.zip")
    assert len(model.filter(prices)) == len(prices)
    with pytest.raises(mm.InputError, match="reads price levels"):
        model.filter(prices * factor)
