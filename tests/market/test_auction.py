import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from marketmood.market.auction import clear

LAST_PRICE = 7.0


def run_auction(orders):
    limits = np.array([limit for limit, _ in orders], dtype=float)
    filled = np.array([size for _, size in orders], dtype=np.int64)
    price, volume = clear(limits, filled, LAST_PRICE, np.empty((3, len(orders)), np.int64))
    return price, volume, filled.tolist()


def brute_force(orders):
    """Pair the best bid with the best offer, one share at a time, until they no longer cross."""
    bids = sorted((-limit, i) for i, (limit, size) in enumerate(orders) for _ in range(size))
    offers = sorted((limit, i) for i, (limit, size) in enumerate(orders) for _ in range(-size))
    filled = [0] * len(orders)
    for (negative_bid, buyer), (offer, seller) in zip(bids, offers, strict=False):
        if -negative_bid >= offer:
            filled[buyer] += 1
            filled[seller] -= 1
    return filled


limits = st.integers(1, 6) | st.floats(0.5, 50) | st.floats(3, 3.000001)
books = st.lists(st.tuples(limits, st.integers(-9, 9).filter(bool)), max_size=40)


@given(books)
@settings(max_examples=500)
def test_fills_agree_with_brute_force_and_the_price_clears_the_market(orders):
    price, volume, filled = run_auction(orders)
    assert filled == brute_force(orders)
    assert volume == sum(size for size in filled if size > 0)
    if volume == 0:
        assert price == LAST_PRICE
        return
    for (limit, size), got in zip(orders, filled, strict=True):
        keenness = (limit - price) * size
        assert got == size if keenness > 0 else got == 0 if keenness < 0 else abs(got) <= abs(size)


def test_the_marginal_order_fills_in_part_and_sets_the_price():
    assert run_auction([(11, 5), (9, -2), (10, -8)]) == (10, 5, [5, -2, -3])


def test_a_range_of_clearing_prices_gives_its_middle():
    assert run_auction([(12, 4), (8, -4)]) == (10, 4, [4, -4])
