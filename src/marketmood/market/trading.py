"""Running a market's agents through its steps."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.market import exchange
from marketmood.market.agents.compiling import act_address, packed_options
from marketmood.market.agents.mistakes import turn_error
from marketmood.market.agents.records import dtype_of
from marketmood.market.agents.views import MAX_ORDERS, NOTES, MarketView, Trader
from marketmood.market.book import new_book, with_room
from marketmood.market.exchange import Crowd, Paths, Sealed
from marketmood.market.herd import no_herd, settled_herd
from marketmood.market.options import Scenario
from marketmood.market.processes import draw_value


class Trading(NamedTuple):
    bars: dict[str, np.ndarray]  # each (T,)
    value: Floats  # (T,)
    orders: int
    tape: np.ndarray | None  # of `book.TRADE`
    herd_mood: Floats  # (T,) if a herd follows returns


def run_exchange(
    scenario: Scenario,
    given: Mapping[str, Floats],
    cash: Floats,
    shares: Ints,
    rng: np.random.Generator,
    streams: Callable[..., np.random.Generator],
    keeps_tape: bool,
) -> Trading:
    """Updates `cash` and `shares` in place, and the sentiment of groups whose herd follows returns."""
    market, followed = scenario.market, np.array(scenario.drivers("sentiment")[1])
    herd, herd_rng, followers = no_herd(), rng, np.zeros(len(followed), bool)
    for number, process in scenario.pushed_herds.items():
        herd_rng, followers = streams("sentiment", number), followed == number
        herd = settled_herd(process, herd_rng)
    paths = Paths(**given, value=draw_value(market, streams("value")), herd_mood=np.empty(market.steps))

    agents = [group.agent.options for group in market.groups]
    options = list(map(packed_options, agents))  # The exchange reads these by their addresses.
    groups = np.zeros(len(agents), exchange.GROUP)
    groups["end"] = np.cumsum(market.group_sizes)
    groups["first"] = groups["end"] - market.group_sizes
    groups["rank_step"] = 1 / np.array(market.group_sizes)
    groups["act"] = [act_address(type(agent)) for agent in agents]
    groups["options"], groups["herds"] = [packed.ctypes.data for packed in options], followers
    groups["notes"] = [NOTES * group.follows("notes") for group in market.groups]
    traders = np.zeros(len(agents), dtype_of(Trader))
    crowd = Crowd(groups, traders, np.zeros((market.agents, NOTES)), np.zeros((market.agents, 2), np.int32))

    settings = (
        market.mechanism == "book",
        market.lifetime,
        1 / market.tick_size,
        math.exp(market.growth),
        shares.sum(),
    )
    rules, clock = np.array([settings], exchange.RULES)[0], np.zeros(1, exchange.CLOCK)[0]
    clock["turns"] = -1
    view = np.zeros(1, dtype_of(MarketView))[0]
    view["price"] = view["close"] = market.start_price
    view["_log_closes"][0] = math.log(market.start_price)
    book = new_book(market.agents, keeps_tape)
    book.accounts["cash"], book.accounts["shares"], book.state["last"] = cash, shares, market.start_price
    sealed = Sealed(np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64), np.empty((3, 0), np.int64))
    bars = np.zeros(market.steps, exchange.BAR)

    while view["step"] < market.steps:
        book, sealed = with_room(book, 8 * MAX_ORDERS), _with_room(sealed, clock["sealed"] + 8 * MAX_ORDERS)
        try:
            exchange.trade(rules, clock, view, crowd, paths, book, sealed, herd, bars, rng, herd_rng)
        except Exception as error:
            if clock["turns"] < 0:  # No agent was acting.
                raise
            me = traders[clock["group"]]
            me["_orders"], me["notes"] = 0, crowd.notes[crowd.arrivals[clock["turn"], 0]]
            raise turn_error(agents[clock["group"]], error, view, me) from None
    cash[:], shares[:] = book.accounts["cash"], book.accounts["shares"]
    recorded = {name: bars[name] for name in ("close", *market.columns)}
    tape = book.tape[: book.state["trades"][0]] if keeps_tape else None
    return Trading(recorded, paths.value, int(clock["orders"]), tape, paths.herd_mood)


def _with_room(sealed: Sealed, orders: int) -> Sealed:
    if orders <= len(sealed.sizes):
        return sealed
    return Sealed._make(np.resize(array, (*array.shape[:-1], 2 * orders)) for array in sealed)
