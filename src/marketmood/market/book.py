"""A continuous limit order book with price-time priority. A trade takes the resting order's price.

Resting orders are numbered as they arrive and kept in a ring, so the oldest are the next to expire. Each
side is a binary heap of (key, number), where keys rank as the offers' prices, or as minus the bids'. So
prices have no bound, and memory follows the resting orders alone. The kernels allocate nothing; `with_room`
makes room between calls.
"""

from typing import Any, NamedTuple

import numpy as np

from marketmood.core.compiled import kernel

BIDS, OFFERS = 0, 1
_EMPTY = 0x7FF0 << 48  # the key of an infinite price

# `bid` and `offered` are the cash and shares that the owner's resting orders have claimed.
ACCOUNT = np.dtype([("cash", "f8"), ("shares", "i8"), ("bid", "f8"), ("offered", "i8"), ("newest", "i8")])
# An offer's size is negative. `earlier` is the owner's order before this one; `place` is in the heap.
_ORDER = np.dtype(
    [("price", "f8"), *((name, "i8") for name in ("size", "owner", "earlier", "place", "time"))]
)
_ENTRY = np.dtype([("key", "i8"), ("number", "i8")])
# `side` is 1 where the buyer's order came second, and -1 where the seller's did.
TRADE = np.dtype(
    [("time", "i8"), ("price", "f8"), *((name, "i8") for name in ("size", "side", "buyer", "seller"))]
)
_STATE = np.dtype(
    [(name, "i8") for name in ("oldest", "next", "trades", "volume", "signed_volume", "flow", "keeps_tape")]
    + [(name, "f8") for name in ("open", "high", "low", "last")]
    + [("depth", "i8", 2)]
)


class Book(NamedTuple):
    state: np.ndarray  # (1,); its volumes, flow and bar are since the caller last zeroed them
    accounts: np.ndarray
    orders: np.ndarray  # a power of two of them
    heaps: np.ndarray  # (2, orders + 2); past its depth, a side's keys are infinite
    tape: np.ndarray


def new_book(owners: int, keeps_tape: bool) -> Book:
    state, accounts = np.zeros(1, _STATE), np.zeros(owners, ACCOUNT)
    state["keeps_tape"], accounts["newest"] = keeps_tape, -1
    return Book(state, accounts, np.zeros(0, _ORDER), np.zeros((2, 0), _ENTRY), np.zeros(0, TRADE))


def with_room(book: Book, orders: int) -> Book:
    """The book, grown if need be so that `has_room` holds, with as much again to spare."""
    state = book.state[0]
    numbers = np.arange(state["oldest"], state["next"])
    if len(numbers) + orders > len(book.orders):
        size = 1 << (2 * (len(numbers) + orders) - 1).bit_length()
        ring, heaps = np.zeros(size, _ORDER), np.zeros((2, size + 2), _ENTRY)
        ring[numbers % size] = book.orders[numbers % max(len(book.orders), 1)]
        heaps["key"] = _EMPTY
        heaps[:, : book.heaps.shape[1]] = book.heaps
        book = book._replace(orders=ring, heaps=heaps)
    trades = state["trades"] + state["depth"].sum() + 2 * orders
    if state["keeps_tape"] and trades > len(book.tape):
        tape = np.empty(2 * trades, TRADE)
        tape[: state["trades"]] = book.tape[: state["trades"]]
        book = book._replace(tape=tape)
    return book


inlined = kernel(forceinline=True, _nrt=False)


@inlined
def has_room(book: Book, orders: int) -> bool:
    state = book.state[0]
    # Each trade uses up an order.
    trades = state.trades + state.depth[BIDS] + state.depth[OFFERS] + 2 * orders
    return (state.next - state.oldest + orders <= len(book.orders)) & (
        trades * state.keeps_tape <= len(book.tape)
    )


@inlined
def best(book: Book, side: int) -> float:
    """The best price on a side, which is infinite if it is empty."""
    key = book.heaps[side, 0].key
    return np.int64(abs(key)).view(np.float64) * (2 * side - 1) * (1 - 2 * (key < 0))


@inlined
def place(book: Book, owner: int, side: int, size: int, limit: float, budget: float, time: int) -> None:
    """Trade what crosses, and let the rest wait. An infinite limit makes a market order, which never rests.

    `budget` is the most cash that the order may spend.
    """
    state, account = book.state[0], book.accounts[np.uint64(owner)]
    sign, left = 1 - 2 * side, size
    key = _key(limit) * sign
    worst = min(key, _EMPTY - 1)
    while (left > 0) & (book.heaps[1 - side, 0].key <= worst):
        resting = _order(book, book.heaps[1 - side, 0].number)
        traded, price = min(left, abs(resting.size)), resting.price
        if budget < np.inf:
            traded = int(min(traded, budget / price))
            budget = max(budget - traded * price, 0.0)
            if not traded:
                break
        left -= traded
        settle(account, sign * traded, price)
        settle(book.accounts[np.uint64(resting.owner)], -sign * traded, price)
        if state.keeps_tape:
            trade = book.tape[state.trades]
            trade.time, trade.price, trade.size, trade.side = time, price, traded, sign
            trade.buyer = resting.owner if side else owner
            trade.seller = owner if side else resting.owner
            state.trades += 1
        if not state.volume:
            state.open = state.high = state.low = price
        state.high, state.low, state.last = max(state.high, price), min(state.low, price), price
        state.volume += traded
        state.signed_volume += sign * traded
        _reduce(book, resting, -sign * traded)

    rests = left * (abs(limit) < np.inf)
    state.flow += sign * (size - left + rests)
    if rests:
        order = _order(book, state.next)
        order.price, order.size, order.owner = limit, sign * left, owner
        order.earlier, order.time = account.newest, time
        account.newest = state.next
        claim(account, order.size, limit, 1)
        _rise(book, side, state.depth[side], -key, state.next)
        state.depth[side] += 1
        state.next += 1


@inlined
def cancel(book: Book, owner: int) -> None:
    """Withdraw all of an owner's resting orders."""
    account = book.accounts[np.uint64(owner)]
    while account.newest >= book.state[0].oldest:
        order = _order(book, account.newest)
        if order.size:
            _reduce(book, order, order.size)
        account.newest = order.earlier
    account.bid = 0.0  # not a rounding error's worth


@inlined
def expire(book: Book, before: int) -> None:
    """Withdraw the orders placed before a time, and free the ring up to the oldest that still rests."""
    state = book.state[0]
    while state.oldest < state.next:
        order = _order(book, state.oldest)
        if order.size:
            if order.time >= before:
                break
            _reduce(book, order, order.size)
        state.oldest += 1


@inlined
def settle(account: Any, bought: int, price: float) -> None:
    account.shares += bought
    # An all-in bid can overshoot by a rounding error, never by more.
    account.cash = max(account.cash - bought * price, 0.0)


@inlined
def claim(account: Any, size: int, price: float, direction: int) -> None:
    """Set aside what an order needs or, with a direction of -1, release it."""
    account.bid += direction * max(size, 0) * price
    account.offered += direction * max(-size, 0)


@inlined
def _order(book: Book, number: int) -> Any:
    return book.orders[np.uint64(number & (len(book.orders) - 1))]


@inlined
def _reduce(book: Book, order: Any, size: int) -> None:
    """Take a signed size off a resting order, and take the order out of its heap if nothing is left."""
    claim(book.accounts[np.uint64(order.owner)], size, order.price, -1)
    order.size -= size
    if order.size:
        return
    side = int(size < 0)
    state, heap = book.state[0], book.heaps[side]
    state.depth[side] -= 1
    depth = np.uint64(state.depth[side])
    key, number = heap[depth].key, heap[depth].number
    heap[depth].key = _EMPTY
    hole, one = np.uint64(order.place), np.uint64(1)
    if hole == depth:
        return
    # The hole sinks to the bottom, where the last entry most likely belongs.
    while hole + hole + one < depth:
        child = hole + hole + one
        child += np.uint64(_before(heap[child + one].key, heap[child + one].number, heap[child]))
        _put(book, heap, hole, heap[child].key, heap[child].number)
        hole = child
    _rise(book, side, int(hole), key, number)


@inlined
def _rise(book: Book, side: int, start: int, key: int, number: int) -> None:
    heap, hole, one = book.heaps[side], np.uint64(start), np.uint64(1)
    while hole:
        parent = (hole - one) >> one
        if not _before(key, number, heap[parent]):
            break
        _put(book, heap, hole, heap[parent].key, heap[parent].number)
        hole = parent
    _put(book, heap, hole, key, number)


@inlined
def _before(key: int, number: int, entry: Any) -> bool:
    return key < entry.key + (number < entry.number)


@inlined
def _key(price: float) -> int:
    """A whole number that ranks as the price does, and is quicker to compare."""
    bits = int(np.float64(price).view(np.int64))
    return -(bits & (2**63 - 1)) if bits < 0 else bits


@inlined
def _put(book: Book, heap: np.ndarray, place: np.uint64, key: int, number: int) -> None:
    heap[place].key, heap[place].number = key, number
    _order(book, number).place = place
