import numpy as np
import pandas as pd
import pytest

import marketmood as mm
from benchmarks.accuracy_market import INTERVALS, facts_of
from marketmood.core.archive import write_archive
from marketmood.market.options import Scenario
from marketmood.market.shards import simulate_shard
from marketmood.prices.sources import File
from marketmood.returns.market_facts import market_facts
from marketmood.returns.nine_moments import inside
from marketmood.returns.stylised_facts import NINE_MOMENTS, fact_curves, stylised_facts


def test_lifelike_book_has_the_facts_of_the_sp500():
    facts = facts_of(mm.preset("lifelike_book")["market"], seed=1, replicates=25).median()
    assert inside(facts[list(NINE_MOMENTS)].to_numpy(), INTERVALS).all()
    assert facts["volume_size"] > 0.1
    assert facts["leverage"] < -0.05


def test_leverage_and_volume_are_the_correlations_that_they_claim():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal(50_001)
    returns = noise[1:] * np.where(noise[:-1] < 0, 2, 1)
    volume = 3 + np.abs(returns) + rng.random(50_000)
    # A trend in volume is no part of the fact.
    facts = stylised_facts(returns, volume * np.geomspace(1, 100, 50_000))
    assert facts["leverage"] == pytest.approx(np.corrcoef(returns[:-1], np.abs(returns[1:]))[0, 1], abs=0.003)
    assert facts["volume_size"] == pytest.approx(np.corrcoef(volume, np.abs(returns))[0, 1], abs=0.01)
    curves = fact_curves(returns)
    assert curves["leverage", 1] == facts["leverage"]
    assert fact_curves(noise)["tail", 0.5] == pytest.approx(0.617, abs=0.005)


def test_an_experiments_facts_are_those_of_its_wanted_runs_beside_a_file(tmp_path):
    prices = mm.simulate(seed=9).prices
    pd.DataFrame({"close": prices}).to_csv(tmp_path / "real.csv", index=False)
    shards = []
    for participation in (0, 0.1):
        market = {"mechanism": "book", "steps": 200, "participation": participation}
        shards.append([tmp_path / f"{participation}.zip"])
        write_archive(shards[-1][0], simulate_shard(Scenario.parse({"market": market}), 1, range(3)))
    real = File.parse({"file": tmp_path / "real.csv", "name": "real"})
    table = market_facts(shards, [{"key": 0}, {"key": 0.1}], 1, real)["stylised_facts.parquet"]
    sd = table[table["fact"] == "sd"]
    assert sd["source"].tolist() == ["observed", "simulated"]
    expected = [100 * np.diff(np.log(one)).std() for one in (prices, mm.simulate(market, seed=1).prices)]
    assert sd["value"].tolist() == pytest.approx(expected)
