from random import Random

import numpy as np
import pytest
import torch
import yaml

import marketmood as mm
from marketmood.core.archive import archive_bytes, read_member, write_archive
from marketmood.regimes.neural.pretrained.batches import Batches
from marketmood.regimes.neural.pretrained.markets import markets_in, simulate_markets
from marketmood.regimes.neural.pretrained.options import Pretraining, Training
from marketmood.regimes.neural.pretrained.prior import draw_scenario
from marketmood.regimes.neural.pretrained.soap import Soap
from marketmood.regimes.neural.pretrained.training import pretrain
from marketmood.regimes.neural.pretrained.weights import SHIPPED
from marketmood.study.loading import find_config, parse_study

PRIOR = {"sentiment.levels": [1, -1], "market.steps": {"uniform": [60, 200]}, "market.agents": 400}


def markets_of(prior, seed, replicates):
    return markets_in(simulate_markets(prior, seed, replicates), 1000)


def test_the_shipped_weights_are_small_and_record_the_shipped_config():
    config = yaml.safe_load(find_config("pretrain").read_text())
    header = read_member(SHIPPED, "model.json")
    assert Pretraining.parse(header["pretraining"]) == Pretraining.parse(config["experiments"]["pretrain"])
    assert header["seed"] == config["seed"]
    assert SHIPPED.stat().st_size <= 2_000_000


def test_draws_follow_the_prior_at_any_depth():
    prior = {
        "preset": "lifelike",
        "market.agents": {"log_uniform": [10, "1e3"]},
        "sentiment.levels": {"choose": [[1, -1], [{"uniform": [2, 3]}, 0, -1]], "weights": [3, 1]},
        "market.groups": [{"share": 0.5}, {"share": 0.5}],
        "market.groups.1.participation": {"uniform": [0, 1]},
    }
    rng = Random(1000)
    drawn = [draw_scenario(prior, rng) for _ in range(400)]
    assert np.median([one.market.agents for one in drawn]) == pytest.approx(100, rel=0.3)
    tops = [one.sentiment.levels[0] for one in drawn if one.states == 3]
    assert len(tops) == pytest.approx(100, abs=25)
    assert np.mean(tops) == pytest.approx(2.5, abs=0.1)
    assert np.std([one.market.groups[1].participation for one in drawn]) == pytest.approx(12**-0.5, abs=0.03)
    assert {one.market.steps for one in drawn} == {5000}


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({"market.agnts": 5}, r"prior.market.agnts: unknown key; did you mean 'agents'"),
        (
            {"market.agents": {"uniform": [9, 3]}},
            r"prior.market.agents: should be \{uniform: \[low, high\]\}",
        ),
        ({"observe.noise": {"log_uniform": [0, 1]}}, "above 0"),
        ({"market.agents": {"choose": [5, 9], "weights": [1]}}, "one for each choice"),
        ({"market.agents": {"choose": []}}, "takes a list"),
        ({"market.participation": {"uniform": [0, 2]}}, "prior.market.participation: should be from 0 to 1"),
        ({"market.volatility": 0.02, "market.volatility.sd": 0}, "has no place"),
        ({"sentiment.levels": [1, 2, 3, 4, 5, 6]}, "2 to 5 states, not 6"),
        ({"market.steps": 10}, "20 observed prices"),
        ({"market.steps": 10**7}, "markets: would hold more"),
    ],
)
def test_a_bad_prior_is_refused_before_any_market_is_simulated(prior, message):
    with pytest.raises(mm.InputError, match=message):
        Pretraining.parse({"prior": prior})


def test_markets_do_not_depend_on_shards_and_are_no_experiments_runs():
    whole = markets_of(PRIOR, 1000, range(5))
    parts = [one for part in (range(2), range(2, 5)) for one in markets_of(PRIOR, 1000, part)]
    np.testing.assert_equal(whole, parts)
    np.testing.assert_equal(markets_in(simulate_markets(PRIOR, 1000, range(5)), 2), whole[:2])
    (market,) = markets_of({}, 1000, [0])
    assert not np.array_equal(market.labels, mm.simulate(seed=1000).states)
    assert markets_of({"market.participation": 0}, 1000, range(2)) == []


def test_a_mirrored_series_has_mirrored_labels():
    markets = markets_of(PRIOR, 1000, range(20))
    features, labels, _ = max(Batches(markets, Training(updates=4), 1000), key=lambda batch: len(batch[2]))
    rises, mirrored = features[..., 2] > 0, features[0, :, 0, 27] == 1
    for series in (mirrored, ~mirrored):
        assert np.mean(rises[:, series] == (labels[:, series] == 0)) > 0.8


def test_soap_beats_adam_on_a_rotated_badly_scaled_problem():
    def final_loss(optimiser):
        rng = torch.Generator().manual_seed(1000)
        mixing = torch.linalg.qr(torch.randn(8, 8, generator=rng))[0] * torch.logspace(0, -2, 8)
        weights = torch.ones(4, 8, requires_grad=True)
        stepper = optimiser([weights], lr=0.01, weight_decay=0)
        for _ in range(1200):
            stepper.zero_grad()
            inputs, noise = torch.randn(12, 256, generator=rng).split(8)
            (weights @ mixing @ inputs - 0.01 * noise).square().mean().backward()
            stepper.step()
        return weights.square().mean().item()

    assert final_loss(Soap) < final_loss(torch.optim.AdamW) / 20


def test_a_network_trained_on_an_own_prior_reads_another_experiment(tmp_path):
    training = {"hidden": 8, "updates": 120, "batch": 512, "learning_rate": 0.02}
    options = Pretraining.parse({"prior": PRIOR, "markets": 60, "training": training})
    shards = [tmp_path / "markets.zip"]
    write_archive(shards[0], simulate_markets(PRIOR, 1000, range(60)))
    write_archive(tmp_path / "own.zip", pretrain(shards, options, 1000))
    run = mm.simulate(market={"agents": 400, "steps": 200}, sentiment={"levels": [1, -1]}, seed=1001)
    model = mm.fit(run.prices, "pretrained", 2, weights=tmp_path / "own.zip")
    for probabilities in (model.filter(run.prices), model.smooth(run.prices)):
        assert (probabilities.argmax(axis=1) == run.states).mean() > 0.9
    with pytest.raises(mm.InputError, match="read 2 states, not 3"):
        mm.fit(run.prices, "pretrained", weights=tmp_path / "own.zip")

    brief = Pretraining.parse({"prior": PRIOR, "training": training | {"updates": 3}})
    first, again, other = (archive_bytes(pretrain(shards, brief, seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("experiment", "weights", "message"),
    [
        ({}, "owm", "weights: 'owm' is no experiment with a prior; did you mean 'own'"),
        ({}, "absent.zip", "there is no file"),
        ({}, "own", "'own' is not trained to recover 3 states of sentiment"),
        (
            {"preset": "lifelike", "recover": "volatility"},
            None,
            "shipped network is not trained to recover 4",
        ),
    ],
)
def test_a_config_is_refused_if_its_weights_cannot_read_its_markets(experiment, weights, message, tmp_path):
    tested = experiment | {"methods": [{"pretrained": {"weights": weights}}]}
    with pytest.raises(mm.InputError, match=message):
        parse_study({"experiments": {"own": {"prior": PRIOR}, "tested": tested}}, tmp_path)
