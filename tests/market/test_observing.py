from pathlib import Path

import numpy as np
import pytest

import marketmood as mm
from marketmood.core.archive import Archive, write_archive
from marketmood.market.options import Scenario
from marketmood.market.shards import Shard, simulate_shard

STORMY = {"levels": [0.07, 0.015, 0.03], "stay": [0.8, 0.95]}


def test_noise_leaves_the_market_alone_and_has_the_stated_size():
    market = {"agents": 50, "steps": 20_000}
    clean, noisy = mm.simulate(market, seed=1), mm.simulate(market, seed=1, observe={"noise": 0.02})
    assert np.array_equal(noisy.true_prices, clean.prices)
    errors = np.log(noisy.prices / clean.prices)
    assert (errors.mean(), errors.std()) == pytest.approx((0, 0.02), abs=4e-4)
    assert abs(np.corrcoef(errors[1:], errors[:-1])[0, 1]) < 0.03


def test_every_keeps_the_last_price_and_adds_up_the_trading_between():
    market = {"steps": 107, "volatility": STORMY}
    full, thin = mm.simulate(market, seed=1), mm.simulate(market, seed=1, observe={"every": 10})
    assert np.array_equal(thin.prices, full.prices[9::10])
    assert np.array_equal(thin.states, full.states[9::10])
    assert thin.volume[3] == full.volume[30:40].sum()
    assert thin.flow[9] == full.flow[90:100].sum()
    assert thin.pooled_volatility[2] == pytest.approx(np.sqrt(np.mean(full.volatility[20:30] ** 2)))
    assert thin.transition == pytest.approx(np.linalg.matrix_power(full.transition, 10))
    assert len(thin.equilibrium) == len(thin.to_frame()) == len(thin.observations) == 10


def test_flow_is_the_shares_bid_less_the_shares_offered():
    run = mm.simulate({"agents": 400_000, "steps": 1, "volatility": 0, "participation": 0.3}, 1.0)
    assert run.flow[0] == pytest.approx(400_000 * 0.3 * np.tanh(0.5) * 499.5, rel=0.03)


@pytest.mark.parametrize("quantity", ["volatility", "participation"])
def test_another_quantity_is_recovered_from_the_lowest_level_up(quantity):
    market = {"agents": 2, "steps": 50_000, quantity: STORMY}
    run = mm.simulate(market, recover=quantity, observe={"every": 2})
    assert run.levels == pytest.approx([0.015, 0.03, 0.07])
    assert getattr(run, quantity)[:, 0] == pytest.approx(run.levels[run.states])
    counts = np.zeros((3, 3))
    np.add.at(counts, (run.states[:-1], run.states[1:]), 1)
    assert counts / counts.sum(axis=1, keepdims=True) == pytest.approx(run.transition, abs=0.02)


def test_own_keys_override_a_preset():
    own = {"preset": "lifelike", "market": {"steps": 60}, "sentiment": {"strength": 2}}
    scenario = Scenario.parse(own)
    assert (scenario.market.agents, scenario.market.steps) == (300, 60)
    assert scenario.sentiment.values == (0.4, 0, -0.4)
    assert Scenario.parse(scenario.model_dump(mode="json")).model_dump() == scenario.model_dump()
    replaced = Scenario.parse({"preset": "lifelike", "market": {"volatility": {"mean": 0.01}}})
    assert replaced.market.volatility.mean == 0.01
    assert Scenario.parse(mm.preset("paper")) == Scenario.parse({})
    with pytest.raises(mm.InputError, match=r"preset: .* did you mean 'lifelike'"):
        Scenario.parse({"preset": "lifelik"})


@pytest.mark.parametrize("observe", [{}, {"noise": 0.01, "every": 3}])
def test_a_shard_gives_its_runs_back(tmp_path, observe):
    given = {"market": {"steps": 90, "volatility": STORMY}, "observe": observe}
    write_archive(tmp_path / "runs.zip", simulate_shard(Scenario.parse(given), 3, [4, 5]))
    with Archive(tmp_path / "runs.zip") as archive:
        stored = Shard(archive).run(5)
    run = mm.simulate(**given, seed=3, replicate=5)
    assert stored.to_frame().equals(run.to_frame())
    for name in ("true_prices", "levels", "transition", "pooled_volatility"):
        assert getattr(stored, name) == pytest.approx(getattr(run, name))


def test_a_shard_of_format_1_still_reads():
    read = 0
    for path in (Path(__file__).parents[1] / "stored" / "format-1").rglob("*.zip"):
        with Archive(path) as archive:
            if "volume.npy" in archive:
                shard = Shard(archive)
                run = shard.run(shard.replicates[-1])
                assert np.array_equal(run.prices, archive["prices.npy"][-1])
                assert list(run.to_frame()) == ["price", "volume", "state"]
                read += 1
    assert read
