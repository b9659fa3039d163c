"""The steps of a market with any agents, on either mechanism.

In each step the agents who take part arrive in random order, and each takes one turn. The book matches each
order as it comes, and the auction collects them and clears once.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.market import book as books
from marketmood.market.agents.compiling import call_act
from marketmood.market.agents.views import MAX_LOOKBACK, MAX_ORDERS
from marketmood.market.auction import clear
from marketmood.market.book import BIDS, OFFERS, Book, inlined
from marketmood.market.herd import Herd, herd_mood, step_herd
from marketmood.market.paper_loop import idle_agents, mean_gap

# In an auction, a market order is a limit order this far from the last price.
COLLAR = 0.2
# The kernel returns after this many turns or steps, so that Ctrl-C is heard.
_WORK_PER_CALL = 2**22

RULES = np.dtype(
    [
        ("continuous", "i8"),
        ("lifetime", "i8"),
        ("ticks_per_unit", "f8"),
        ("growth", "f8"),
        ("outstanding", "f8"),
    ]
)
GROUP = np.dtype(
    [(name, "i8") for name in ("first", "end", "act", "options", "herds", "notes")] + [("rank_step", "f8")]
)
# `turns` is -1 between steps. `group` is that of the agent who is acting, and `sealed` counts auction orders.
CLOCK = np.dtype([(name, "i8") for name in ("turn", "turns", "group", "sealed", "orders")])
BAR = np.dtype(
    [(name, "f8") for name in ("close", "open", "high", "low", "spread")]
    + [(name, "i8") for name in ("volume", "signed_volume", "flow")]
)


class Crowd(NamedTuple):
    groups: np.ndarray  # GROUP
    traders: np.ndarray  # a `Trader` for each group, which its agents use in turn
    notes: Floats  # (agents, NOTES)
    arrivals: np.ndarray  # (agents, 2): the agent and the group of each turn


class Paths(NamedTuple):
    sentiment: Floats  # (T, groups); a herd that follows returns writes its own
    volatility: Floats
    participation: Floats
    value: Floats  # (T,)
    herd_mood: Floats  # (T,) written if there is such a herd


class Sealed(NamedTuple):
    """The orders that wait for the auction."""

    limits: Floats
    sizes: Ints
    owners: Ints
    scratch: Ints


@kernel(_nrt=False)
def trade(
    rules: Any,
    clock: Any,
    market: Any,
    crowd: Crowd,
    paths: Paths,
    book: Book,
    sealed: Sealed,
    herd: Herd,
    bars: np.ndarray,
    rng: np.random.Generator,
    herd_rng: np.random.Generator,
) -> None:
    """Carry on from `clock` and `market.step`. Returns early when it is short of room, or has worked long."""
    work = 0
    while market.step < len(bars) and work < _WORK_PER_CALL:
        if clock.turns < 0:
            _open_step(market, crowd, paths, herd)
            clock.turn, clock.turns = 0, _arrive(crowd, paths.participation[market.step], rng)
        while clock.turn < clock.turns:
            if not books.has_room(book, MAX_ORDERS) or clock.sealed + MAX_ORDERS > len(sealed.sizes):
                return
            _take_turn(rules, clock, market, crowd, book, sealed, rng)
            clock.turn += 1
        work += 1 + clock.turns + len(herd.buyers)
        if rules.continuous:
            _close_book(market, book, bars, rules.ticks_per_unit)
            books.expire(book, market.step + 2 - rules.lifetime)
        else:
            _close_auction(market, book, sealed, clock.sealed, bars[market.step])
        if rules.growth != 1:
            for agent in range(len(book.accounts)):
                book.accounts[agent].cash *= rules.growth
        _record_close(market)
        if len(herd.buyers):
            earlier = max(market.step - herd.memory, 0) & MAX_LOOKBACK
            step_herd(herd, math.log(market.close) - market._log_closes[earlier], herd_rng)
        clock.turns, clock.sealed = -1, 0


@inlined
def _open_step(market: Any, crowd: Crowd, paths: Paths, herd: Herd) -> None:
    step = market.step
    market.value = paths.value[step]
    if len(herd.buyers):
        paths.herd_mood[step] = herd_mood(herd)
    for group in range(len(crowd.groups)):
        if crowd.groups[group].herds:
            paths.sentiment[step, group] = herd.strength * paths.herd_mood[step]
        me = crowd.traders[group]
        me.sentiment, me.volatility = paths.sentiment[step, group], paths.volatility[step, group]
        me.buy_chance = 1 / (1 + math.exp(-me.sentiment))


@inlined
def _arrive(crowd: Crowd, participation: Floats, rng: np.random.Generator) -> int:
    """Draw who takes part, shuffling them as they come. Returns their number."""
    count, arrivals = 0, crowd.arrivals
    for group in range(len(crowd.groups)):
        gap, end = mean_gap(participation[group]), crowd.groups[group].end
        agent = crowd.groups[group].first + idle_agents(gap, end, rng)
        while agent < end:
            last, turn = np.uint64(count), np.uint64(rng.random() * (count + 1))
            arrivals[last, 0], arrivals[last, 1] = arrivals[turn, 0], arrivals[turn, 1]
            arrivals[turn, 0], arrivals[turn, 1] = agent, group
            count += 1
            agent += 1 + idle_agents(gap, end, rng)
    return count


@inlined
def _take_turn(
    rules: Any, clock: Any, market: Any, crowd: Crowd, book: Book, sealed: Sealed, rng: np.random.Generator
) -> None:
    agent, clock.group = np.uint64(crowd.arrivals[clock.turn, 0]), crowd.arrivals[clock.turn, 1]
    group, me, account = crowd.groups[clock.group], crowd.traders[clock.group], book.accounts[agent]
    owner = np.int64(agent)
    me.cash, me.shares, me._orders, me._cancels = account.cash, account.shares, 0, False
    me.rank = (owner - group.first + 0.5) * group.rank_step
    for note in range(group.notes):
        me.notes[note] = crowd.notes[agent, note]
    bid, ask = books.best(book, BIDS), books.best(book, OFFERS)
    market.bid, market.ask = bid if bid > 0 else market.price, ask if ask < np.inf else market.price

    call_act(group.act, group.options, market, me, rng)  # type: ignore[call-arg]

    for note in range(group.notes):
        crowd.notes[agent, note] = me.notes[note]
    if me._cancels:
        books.cancel(book, owner)
    for order in range(me._orders):
        wanted, limit = me._sizes[order], me._limits[order]
        sign, free = math.copysign(1.0, wanted), max(account.cash - account.bid, 0.0)
        at_market = limit == np.inf
        if at_market:
            limit = sign * np.inf if rules.continuous else market.price * (1 + COLLAR) ** sign
        elif rules.continuous:
            # Bids round down to a tick and offers up. The slack keeps a limit that is on a tick there.
            limit = sign * np.floor(sign * limit * rules.ticks_per_unit + 1e-7) / rules.ticks_per_unit
        # The store keeps this a branch, so that the division does not delay every order.
        if max(wanted, 0.0) * limit > free and limit < np.inf:
            me._sizes[order] = wanted = free / limit
        size = int(max(min(wanted, rules.outstanding), account.offered - account.shares))
        if not size or not (limit > 0 or at_market):
            continue
        clock.orders += 1
        if rules.continuous:
            books.place(
                book, owner, int(sign < 0), abs(size), limit, free if limit == np.inf else np.inf, market.step
            )
            market.price = book.state[0].last
        else:
            books.claim(account, size, limit, 1)
            sealed.limits[clock.sealed], sealed.sizes[clock.sealed] = limit, size
            sealed.owners[clock.sealed] = owner
            clock.sealed += 1


@inlined
def _close_book(market: Any, book: Book, bars: np.ndarray, ticks_per_unit: float) -> None:
    state, bar = book.state[0], bars[market.step]
    if not state.volume:
        state.open = state.high = state.low = state.last
    bar.open, bar.high, bar.low, bar.close = state.open, state.high, state.low, state.last
    bar.volume, bar.signed_volume, bar.flow = state.volume, state.signed_volume, state.flow
    state.volume = state.signed_volume = state.flow = 0
    spread = np.rint((books.best(book, OFFERS) - books.best(book, BIDS)) * ticks_per_unit) / ticks_per_unit
    bar.spread = spread if spread < np.inf else bars[max(market.step - 1, 0)].spread


@inlined
def _close_auction(market: Any, book: Book, sealed: Sealed, count: int, bar: Any) -> None:
    for order in range(count):
        bar.flow += sealed.sizes[order]
    market.price, bar.volume = clear(
        sealed.limits[:count], sealed.sizes[:count], market.price, sealed.scratch
    )
    bar.close = market.price
    for order in range(count):
        account = book.accounts[sealed.owners[order]]
        books.settle(account, sealed.sizes[order], market.price)
        account.bid, account.offered = 0.0, 0


@inlined
def _record_close(market: Any) -> None:
    before, now = market.step & MAX_LOOKBACK, (market.step + 1) & MAX_LOOKBACK
    market.step += 1
    market.close = market.price
    market._log_closes[now] = math.log(market.price)
    change = market._log_closes[now] - market._log_closes[before]
    market._summed_squares[now] = market._summed_squares[before] + change * change
