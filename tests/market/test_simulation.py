import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import marketmood as mm
from marketmood.core.seeds import stream
from marketmood.market.options import Scenario
from marketmood.market.truth import StateSpace

TWO_GROUPS = [
    {"share": 0.25, "sentiment": {"values": [0, math.log(2)], "at": [1 / 3]}},
    {"share": 0.75, "sentiment": {"values": [0, -math.log(2)], "at": [3 / 4]}},
]


def processes(low, high):
    value = st.floats(low, high).map(lambda x: round(x, 3))
    return st.one_of(
        value,
        st.fixed_dictionaries({"mean": value, "sd": st.floats(0, high)}),
        st.fixed_dictionaries({"values": st.tuples(value, value), "at": st.just([0.4])}),
        st.fixed_dictionaries({"levels": st.lists(value, min_size=1, max_size=3, unique=True)}),
    )


drivers = {"sentiment": processes(-8, 8), "volatility": processes(0, 3), "participation": processes(0, 1)}
markets = st.fixed_dictionaries(
    {
        "agents": st.integers(2, 60),
        "steps": st.integers(1, 300),
        "shares": st.integers(1, 5000),
        "cash": st.fixed_dictionaries({"mean": st.floats(1, 1e6), "sd": st.floats(0, 1e6)}),
        "groups": st.tuples(*[st.fixed_dictionaries({"share": st.just(0.5)}, optional=drivers)] * 2),
    }
)


@pytest.mark.filterwarnings("ignore:the market froze")
@given(markets, st.integers(0, 1000))
def test_cash_and_shares_are_conserved_and_never_negative(market, seed):
    run = mm.simulate(market, seed=seed)
    endowment = stream(seed, 0, "orders").normal(
        market["cash"]["mean"], market["cash"]["sd"], market["agents"]
    )
    assert run.cash.sum() == pytest.approx(endowment.clip(0).sum(), rel=1e-10)
    assert run.shares.sum() == market["agents"] * market["shares"]
    assert run.cash.min() >= 0
    assert run.shares.min() >= 0
    assert np.isfinite(run.prices).all()
    assert run.prices.min() > 0
    assert run.states.max() < len(run.levels)


def test_equilibrium_matches_equation_7():
    sentiments = [[0, 0], [math.log(2), 0], [math.log(2), -math.log(2)]]
    assert mm.equilibrium_price(sentiments, [1, 3]) == pytest.approx([100, 1300 / 11, 500 / 7])
    assert mm.equilibrium_price([1, 0, -1]) == pytest.approx([100 * math.e, 100, 100 / math.e])


@pytest.mark.parametrize("sentiment", [-1, 0, 0.5])
def test_long_run_prices_match_the_equilibrium(sentiment):
    run = mm.simulate({"steps": 8000}, sentiment, seed=3)
    assert run.prices[1000:].mean() == pytest.approx(100 * math.exp(sentiment), rel=0.04)


def test_two_groups_move_between_their_equilibria():
    market = {"steps": 12000, "volatility": 0.01, "groups": TWO_GROUPS}
    runs = [mm.simulate(market, seed=4, replicate=i) for i in range(10)]
    run = runs[0]
    assert run.transition is None
    for stretch, state, price in (
        (slice(1000, 4000), 1, 100),
        (slice(5000, 9000), 0, 1300 / 11),
        (slice(10000, None), 2, 500 / 7),
    ):
        assert set(run.states[stretch]) == {state}
        assert run.equilibrium[stretch] == pytest.approx(price, rel=0.002)
        assert np.mean([one.prices[stretch] for one in runs]) == pytest.approx(price, rel=0.06)

    # Equation (7) takes all agents to be equally rich. Weighting the groups by their wealth closes the gap.
    wealth = np.mean([one.cash + one.shares * one.prices[-1] for one in runs], axis=0)
    by_wealth = mm.equilibrium_price(run.sentiment[-1], [wealth[:250].sum(), wealth[250:].sum()])
    assert np.mean([one.prices[10000:] for one in runs]) == pytest.approx(by_wealth, rel=0.015)


def test_orders_follow_the_stated_distribution():
    # With no spread every order meets, so the volume is the smaller side: offers, of half a holding each.
    market = {"agents": 400_000, "steps": 1, "volatility": 0, "participation": 0.3}
    assert mm.simulate(market, 1.0).volume[0] == pytest.approx(400_000 * 0.3 / (1 + math.e) * 499.5, rel=0.02)


def test_states_follow_their_matrix_and_are_ordered_from_the_most_bullish():
    matrix = np.array([[0.7, 0.2, 0.1], [0.3, 0.6, 0.1], [0.0, 0.5, 0.5]])
    run = mm.simulate({"agents": 2, "steps": 100_000}, {"levels": [-1, 2, 0], "matrix": matrix.tolist()})
    assert run.levels == pytest.approx([2, 0, -1])
    assert run.sentiment[:, 0] == pytest.approx(run.levels[run.states])
    assert run.transition == pytest.approx(matrix[np.ix_([1, 2, 0], [1, 2, 0])])
    counts = np.zeros((3, 3))
    np.add.at(counts, (run.states[:-1], run.states[1:]), 1)
    assert counts / counts.sum(axis=1, keepdims=True) == pytest.approx(run.transition, abs=0.015)


def test_independent_chains_combine_into_one():
    groups = [{"share": 0.7}, {"share": 0.3, "sentiment": {"levels": [-1, 1], "stay": 0.6}}]
    run = mm.simulate({"agents": 10, "steps": 100_000, "groups": groups}, {"levels": [1, -1], "stay": 0.8})
    assert np.log(run.equilibrium / (run.cash.sum() / run.shares.sum())) == pytest.approx(
        run.levels[run.states]
    )
    counts = np.zeros((4, 4))
    np.add.at(counts, (run.states[:-1], run.states[1:]), 1)
    assert counts / counts.sum(axis=1, keepdims=True) == pytest.approx(run.transition, abs=0.015)


def test_random_matrices_keep_to_their_range_and_average_to_the_blind_guess():
    sentiment = {"levels": [2, 1, 0, -1], "stay": [0.6, 0.8]}
    matrices = np.array([mm.simulate({"steps": 1}, sentiment, replicate=i).transition for i in range(300)])
    diagonals = matrices.diagonal(axis1=1, axis2=2)
    assert 0.6 <= diagonals.min() < diagonals.max() <= 0.8
    assert matrices.sum(axis=2) == pytest.approx(1)
    guess = StateSpace.of(Scenario.parse({"sentiment": sentiment})).guess()
    assert matrices.mean(axis=0) == pytest.approx(guess, abs=0.015)


def test_a_run_depends_on_its_seed_and_replicate_alone():
    first = mm.simulate(seed=1, replicate=2).prices
    assert np.array_equal(first, mm.simulate(seed=1, replicate=2).prices)
    assert not np.array_equal(first, mm.simulate(seed=2, replicate=1).prices)


def test_nobody_trading_leaves_the_price_unchanged():
    with pytest.warns(RuntimeWarning, match="the market froze"):
        run = mm.simulate({"steps": 20, "participation": 0})
    assert set(run.prices) == {100}
    assert not run.volume.any()


def test_the_papers_market_keeps_its_prices():
    """The figures are those of the first release."""
    run = mm.simulate(seed=3, replicate=2)
    assert (run.prices[-1], run.volume.sum()) == (pytest.approx(65.44749468783921, rel=1e-12), 10_194_222)
    groups = [
        {"share": 0.25, "sentiment": {"values": [0, 0.7], "at": [0.3]}, "volatility": 0.05},
        {"share": 0.5, "participation": {"levels": [0.05, 0.3]}},
        {"share": 0.25, "sentiment": {"levels": [1, -1], "stay": 0.9}},
    ]
    run = mm.simulate({"groups": groups}, seed=3, replicate=2)
    assert (run.prices[-1], run.volume.sum()) == (pytest.approx(110.71052687446526, rel=1e-12), 11_895_121)
