import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import marketmood as mm
from benchmarks.zero_intelligence import scaled_spread, spread_law
from tests.market.naive_book import naive_trades


def rows(trades):
    return list(trades[["price", "size", "buyer", "seller"]].itertuples(index=False, name=None))


prices = st.integers(-2, 6) | st.floats(-1e300, 1e300) | st.just(math.inf)


@given(st.lists(st.tuples(st.integers(0, 9), prices, st.integers(-9, 9)), max_size=60))
@settings(max_examples=150)
def test_replay_agrees_with_the_naive_book(orders):
    assert rows(mm.replay(orders)) == naive_trades((*order, 0) for order in orders)


def test_a_deep_book_agrees_with_the_naive_one():
    rng, count = np.random.default_rng(1), 4000
    size = rng.integers(-50, 51, count) * (rng.random(count) < 0.8)
    price = np.rint(rng.normal(250 - 8 * np.sign(size), 10))
    orders = pd.DataFrame({"id": rng.integers(600, size=count), "price": price, "size": size})
    trades = rows(mm.replay(orders))
    assert len(trades) > 500
    assert trades == naive_trades(orders.assign(time=0).itertuples(index=False))


def test_a_trade_takes_the_resting_price_and_names_its_parties():
    orders = {"id": ["a", "b", "a", "c"], "price": [10, 11, None, 12], "size": [-5, -5, 0, 8]}
    trade = {"price": 11, "size": 5, "buyer": "c", "seller": "b", "row": 3, "side": 1}
    assert mm.replay(orders).to_dict("records") == [trade]


@pytest.mark.parametrize(
    ("orders", "message"),
    [
        ({"id": [1], "price": [1]}, "need the columns id, price and size"),
        ([(1, 2, 3), (2, None, 3)], "row 1: the price is missing"),
        ([(1, "x", 3)], "row 0: the price should be a number"),
        ([(1, 2, 0.5)], "row 0: the size should be a whole number"),
        ([(1, 2, None)], "row 0: the size should be a whole number"),
        ([(None, 2, 1)], "row 0: the id is missing"),
        ("orders.csv", "should be a table"),
    ],
)
def test_bad_orders_are_refused_by_row(orders, message):
    with pytest.raises(mm.InputError, match=message):
        mm.replay(orders)


@pytest.mark.parametrize(
    ("epsilon", "agents", "cancel_rate"), [(0.1, 1000, 0.02), (0.1, 2500, 0.01), (0.2, 600, 0.04)]
)
def test_zero_intelligence_follows_the_spread_law_of_farmer_patelli_and_zovko(epsilon, agents, cancel_rate):
    assert scaled_spread(epsilon, agents, cancel_rate, 15_000) == pytest.approx(spread_law(epsilon), rel=0.12)
