import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from arch.data import sp500

import marketmood as mm
from marketmood.core.archive import write_archive
from marketmood.core.observations import Observations
from marketmood.regimes.model_file import pack
from marketmood.regimes.neural.pretrained.features import FEATURES, PATCH, features_of, new_summary
from marketmood.regimes.neural.pretrained.inference import BLOCK, Layers, scores
from marketmood.regimes.neural.pretrained.network import Network
from marketmood.regimes.neural.pretrained.options import Training
from marketmood.regimes.neural.pretrained.weights import SHIPPED
from marketmood.regimes.scoring.states import log_loss


@cache
def section_three():
    run = mm.simulate(market={"steps": 2200}, seed=1000)
    return run, mm.fit(run.prices, "pretrained")


def test_inference_matches_pytorch_across_blocks_and_holes():
    run, model = section_three()
    assert len(run.prices) > 2 * BLOCK * PATCH
    prices = run.prices.copy()
    prices[[0, 5, *range(1020, 1030)]] = np.nan
    network = Network(Training())
    weights = {name: torch.tensor(model.parameters[name].T) for name in network.state_dict()}
    network.load_state_dict(weights)
    features = torch.from_numpy(features_of(np.log(prices), 3, new_summary()))
    with torch.no_grad():
        wanted = network(features.view(-1, 1, PATCH, FEATURES))[..., :3].reshape(2, -1, 3)
    got = [scores(Layers(model.parameters), prices, 3, hindsight, False) for hindsight in (False, True)]
    np.testing.assert_allclose(got, wanted, atol=1e-3)


def test_the_filter_never_looks_ahead_even_by_rounding():
    run, model = section_three()
    whole = model.filter(run.prices)
    for end in (3, 4, 7, 8, 9, 79, 81, 1020, 1021, 1023, 1024, 1025, 1100, 2049):
        np.testing.assert_array_equal(model.filter(run.prices[:end]), whole[:end])


@pytest.mark.parametrize(
    ("scenario", "least"),
    [
        ({}, 0.97),
        ({"observe": {"noise": 0.02}}, 0.92),
        ({"market": {"volatility": {"levels": [0.01, 0.05], "stay": 0.98}}}, 0.9),
        ({"sentiment": {"levels": [0.5, -0.5]}}, 0.96),
        ({"sentiment": {"levels": [2, 1, 0, -1, -2]}, "market": {"steps": 2000}}, 0.85),
        ({"market": {"start_price": 60}}, 0.85),
    ],
)
def test_it_recovers_unseen_markets_and_knows_how_well(scenario, least):
    runs = [mm.simulate(**scenario, seed=1000, replicate=number) for number in range(12)]
    models = [mm.fit(run.prices, "pretrained", len(run.levels)) for run in runs]
    smoothed = np.vstack([model.smooth(run.prices) for model, run in zip(models, runs, strict=True)])
    truth = np.concatenate([run.states for run in runs])
    accuracy = np.mean(smoothed.argmax(axis=1) == truth)
    assert accuracy > least
    assert smoothed.max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)
    assert log_loss(truth, smoothed) < 0.4
    assert not any(model.diagnostics.verdict for model in models)


def test_another_price_unit_changes_nothing():
    run, model = section_three()
    np.testing.assert_allclose(model.smooth(run.prices * 1e-7), model.smooth(run.prices), atol=1e-4)


def test_missing_prices_get_a_row_and_cost_little():
    run, model = section_three()
    prices = np.where(np.random.default_rng(1000).random(len(run.prices)) < 0.2, np.nan, run.prices)
    assert (mm.fit(prices, "pretrained").decode(prices) == run.states).mean() > 0.9
    assert np.isfinite(model.smooth(Observations(np.append(np.full(30, np.nan), 5.0)))).all()


def test_series_unlike_the_prior_get_a_verdict():
    log_prices = np.log(section_three()[0].prices)
    trend = np.random.default_rng(1000).normal(0.002, 0.01, 20_000).cumsum()
    for prices, cause in [
        (sp500.load()["Adj Close"], "volatility"),
        (np.exp(log_prices / 100), "too small"),
        (np.exp(trend), "trend"),
    ]:
        assert cause in mm.fit(prices, "pretrained").diagnostics.verdict
    assert mm.fit([section_three()[0].prices, np.exp(trend)], "pretrained").diagnostics.verdict


def test_memory_stays_near_the_size_of_the_answer():
    run, model = section_three()
    seen = Observations(np.resize(np.append(run.prices, run.prices[::-1]), 100_000))
    tracemalloc.start()
    answer = model.method.smooth(model.parameters, seen)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * answer.nbytes


def test_a_saved_model_outlives_the_weights_that_it_was_fitted_from(tmp_path):
    run, model = section_three()
    own = tmp_path / "weights.zip"
    own.write_bytes(SHIPPED.read_bytes())
    mm.fit(run.prices, "pretrained", weights=own).save(tmp_path / "model.zip")
    changed = model.parameters | {"patch.bias": -model.parameters["patch.bias"]}
    write_archive(own, pack({"method": "pretrained"}, changed, ""))
    wanted = model.smooth(run.prices)
    assert not np.array_equal(mm.fit(run.prices, "pretrained", weights=own).smooth(run.prices), wanted)
    own.unlink()
    np.testing.assert_array_equal(mm.load(tmp_path / "model.zip").smooth(run.prices), wanted)


def test_what_it_cannot_read_is_refused(tmp_path):
    run = section_three()[0]
    mm.fit(run.prices, "majority", labels=run.states).save(tmp_path / "other.zip")
    (tmp_path / "cut.zip").write_bytes(SHIPPED.read_bytes()[:9999])
    frame = pd.DataFrame({"price": run.prices, "volume": run.volume})
    for options, message in [
        ({"states": 6}, "2 or 3 or 4 or 5 states, not 6"),
        ({"signals": ["volume"]}, "signals: pretrained reads prices alone"),
        ({"weights": tmp_path / "absent.zip"}, "weights: cannot read"),
        ({"weights": tmp_path / "other.zip"}, "a model of majority"),
        ({"weights": tmp_path / "cut.zip"}, "damaged"),
    ]:
        with pytest.raises(mm.InputError, match=message):
            mm.fit(frame, "pretrained", **options)
