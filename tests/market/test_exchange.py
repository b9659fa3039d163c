import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import marketmood as mm
from marketmood.core.seeds import stream
from marketmood.market.failures import MarketFailure
from marketmood.market.options import Scenario
from marketmood.market.shards import Shard, simulate_shard
from tests.market.naive_book import naive_trades

BOOK = {"mechanism": "book"}


def autocorrelation(run):
    returns = np.diff(np.log(run.prices))
    return np.corrcoef(returns[1:], returns[:-1])[0, 1]


class Reckless(mm.Agent):
    """Asks for more than it has, several times a turn, and seldom cancels."""

    def act(self, market, me, rng):
        if rng.random() < 0.2:
            me.cancel()
        for _ in range(3):
            limit = math.inf if rng.random() < 0.2 else 100 * math.exp(0.3 * rng.standard_normal())
            me.order(rng.standard_normal() * 3000, limit)


@given(st.sampled_from(["book", "auction"]), st.integers(1, 40), st.floats(0.001, 2), st.integers(0, 1000))
@settings(max_examples=40)
def test_cash_and_shares_are_conserved_and_never_overdrawn(mechanism, lifetime, tick, seed):
    kinds = ["fundamentalist", "chartist", "maker", Reckless]
    groups = [{}, *({"share": 0.15, "kind": kind} for kind in kinds)]
    market = {"mechanism": mechanism, "lifetime": lifetime, "tick": tick, "groups": groups}
    run = mm.simulate(
        market | {"agents": 60, "steps": 200, "participation": 0.5}, seed=seed, tape=mechanism == "book"
    )
    cash = stream(seed, 0, "orders").normal(1e5, 1e3, 60)
    assert run.cash.sum() == pytest.approx(cash.sum(), rel=1e-12)
    assert run.shares.sum() == 60_000
    assert run.shares.min() >= 0
    assert np.isfinite(run.to_frame()).all(axis=None)
    if mechanism == "book":
        tape = run.tape
        bought = np.zeros((len(tape), 60))
        bought[tape.index, tape["buyer"]] += tape["size"]
        bought[tape.index, tape["seller"]] -= tape["size"]
        balances = cash - (bought * tape[["price"]].to_numpy()).cumsum(axis=0)
        assert balances.min() > -1e-6
        assert bought.cumsum(axis=0).min() >= -1000
        assert balances[-1] == pytest.approx(run.cash, abs=1e-5)
        assert tape["price"].to_numpy() / tick == pytest.approx(np.rint(tape["price"] / tick))


class Scripted(mm.Agent):
    def act(self, market, me, rng):
        for size, limit in script(market.step):
            me.order(size, limit)
        me.notes[0] += 1
        if me.notes[0] % 50 == 0:
            me.cancel()


def script(step):
    return [((step * 7 + i * 5) % 11 - 4.5, 95.0 + (step * step + i * 3) % 13) for i in range(20)]


@pytest.mark.parametrize("lifetime", [1, 3, 40])
def test_orders_expire_as_in_the_naive_book(lifetime):
    groups = [{"share": 0.5, "kind": Scripted, "participation": chance} for chance in (1, 0)]
    market = BOOK | {"agents": 2, "steps": 120, "shares": 10**6, "cash": 1e8, "lifetime": lifetime}
    run = mm.simulate(market | {"groups": groups}, tape=True)
    tape = run.tape
    assert run.flow.tolist() == [sum(int(size) for size, _ in script(step)) for step in range(120)]
    orders = []
    for step in range(120):
        orders += [(0, 0, 0, step)] * (step % 50 == 49)
        orders += [(0, limit, int(size), step) for size, limit in script(step) if int(size)]
    assert tape[["price", "size"]].to_numpy().tolist() == [
        list(one[:2]) for one in naive_trades(orders, lifetime)
    ]


@pytest.mark.parametrize("every", [1, 7])
def test_bars_sum_up_the_tape(every):
    run = mm.simulate(BOOK | {"agents": 40, "steps": 700}, seed=2, observe={"every": every}, tape=True)
    tape, frame = run.tape, run.to_frame()
    by_bar = tape.assign(signed=tape["size"] * tape["side"]).groupby(tape["step"] // every)
    bars = by_bar["price"].ohlc().assign(volume=by_bar["size"].sum(), signed_volume=by_bar["signed"].sum())
    assert np.array_equal(frame.rename(columns={"price": "close"}).loc[bars.index, bars.columns], bars)
    quiet = frame.drop(bars.index)
    assert (quiet["volume"] == 0).all()
    assert (quiet["high"] == quiet["low"]).all()
    assert frame["spread"][10:].min() > 0.0099


def test_noisy_bars_still_enclose_their_prices():
    frame = mm.simulate(BOOK, observe={"noise": 0.05}).to_frame()
    assert frame["high"].equals(frame[["open", "high", "low", "price"]].max(axis=1))
    assert frame["low"].equals(frame[["open", "high", "low", "price"]].min(axis=1))


def test_the_exchange_runs_the_papers_market_as_its_own_loop_does():
    def summary(market):
        run = mm.simulate(market | {"steps": 10_000}, 0.5, seed=3)
        return run.prices[500:].mean(), run.volume[500:].mean(), np.diff(np.log(run.prices)).std()

    assert summary({"growth": 1e-12}) == pytest.approx(summary({}), rel=0.03)


@pytest.mark.parametrize("mechanism", ["auction", "book"])
def test_prices_follow_the_equilibrium_as_cash_grows(mechanism):
    run = mm.simulate({"mechanism": mechanism, "steps": 4000, "growth": 5e-4}, 0.5, seed=3)
    assert run.equilibrium[-1] == pytest.approx(100 * math.exp(0.5 + 2), rel=0.005)
    assert np.log(run.prices / run.equilibrium)[500:].mean() == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("mechanism", ["auction", "book"])
def test_each_kind_of_agent_has_its_known_effect(mechanism):
    def run(*others):
        return mm.simulate({"mechanism": mechanism, "steps": 3000, "groups": [{}, *others]}, 0.0, seed=4)

    def mispricing(one):
        return np.log(one.prices / one.value).std()

    alone, makers = (
        run({"share": 0.2, "kind": "maker", "participation": 0}),
        run({"share": 0.2, "kind": "maker"}),
    )
    assert mispricing(run({"share": 0.2, "kind": "fundamentalist"})) < 0.5 * mispricing(alone)
    assert (
        autocorrelation(run({"share": 0.2, "kind": "chartist", "boldness": 20}))
        > autocorrelation(alone) + 0.1
    )
    assert np.diff(np.log(makers.prices)).std() < 0.8 * np.diff(np.log(alone.prices)).std()
    if mechanism == "book":
        assert makers.columns["spread"].mean() < 0.8 * alone.columns["spread"].mean()
    inventory = makers.shares[800:] * makers.prices[-1]
    assert np.mean(inventory / (inventory + makers.cash[800:])) == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("cash", [1000, 1e14])
def test_the_book_finds_an_equilibrium_far_from_its_start(cash):
    run = mm.simulate(BOOK | {"cash": cash, "shares": 10**6, "steps": 3000, "volatility": 0.1}, 0)
    assert np.log(run.prices / run.equilibrium)[-500:].mean() == pytest.approx(0, abs=0.1)


def test_only_agents_who_read_the_sentiment_add_states():
    groups = [{"sentiment": {"levels": [1, -1]}}, {"share": 0.2, "kind": "maker"}]
    assert mm.simulate({"steps": 30, "groups": groups}).levels == pytest.approx([1, -1])


def test_memory_does_not_grow_with_the_orders():
    def peak(participation):
        tracemalloc.start()
        mm.simulate(BOOK | {"steps": 5000, "participation": participation})
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    mm.simulate(BOOK)
    assert peak(0.3) < 1.2 * peak(0.01)


@pytest.mark.parametrize(
    ("market", "sentiment", "message"),
    [
        (BOOK, 20, "froze: nobody traded in any"),
        (BOOK | {"tick": 1, "volatility": 0.3}, -6, "collapsed to one tick"),
        (BOOK | {"groups": [{"kind": "maker"}]}, 0, "froze"),
        (BOOK | {"volatility": {"values": [0.02, 0], "at": [0.2]}, "tick": 1e-3, "shares": 1}, -20, "froze"),
        (
            {"groups": [{"kind": "chartist", "boldness": 1e4}, {"share": 0.05}], "volatility": 0.5},
            0,
            "exploded|collapsed",
        ),
    ],
)
def test_a_broken_market_is_a_clear_failure(market, sentiment, message):
    with pytest.raises(MarketFailure, match=message):
        mm.simulate(market, sentiment)
    shard = Shard(simulate_shard(Scenario.parse({"market": market, "sentiment": sentiment}), 0, [0]))
    assert shard.replicates == list(shard.failures) == [0]


@pytest.mark.parametrize(
    ("market", "message"),
    [
        ({"groups": [{"kind": "makr"}]}, "groups.0.kind: unknown agent 'makr'; did you mean 'maker'"),
        ({"groups": [{"shar": 1}]}, "groups.0.shar: unknown key; did you mean 'share'"),
        ({"groups": [{"kind": "maker", "depth": 2}]}, "groups.0.depth: should be less"),
        ({"groups": [{"kind": "maker", "sentiment": 1}]}, "groups.0.sentiment: changes nothing"),
        ({"groups": [{}, {}]}, "only one group can omit its share"),
        ({"groups": [{}, {"share": 1}]}, "one group would be empty"),
        ({"growth": 0.5}, "growth: is per step"),
        ({"tick": 500}, "tick: should be from"),
    ],
)
def test_bad_settings_are_named(market, message):
    with pytest.raises(mm.InputError, match=message):
        mm.simulate(market)
