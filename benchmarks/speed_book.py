"""Per new order. In the common flow, one of 1,000 agents cancels its last order and places a new one, at a
price of round(N(250, 10)). The peers' draws are made beforehand and not timed; those of our agents are timed.
Before Bourse is timed one order at a time, its trades are checked against ours, one for one. Bourse's batches
shuffle their orders, so they cannot be checked. PAMS runs its Chiarella-Iori market, which slows as
it gets more agents.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import marketmood as mm
from benchmarks.case import Case, Units

AGENTS, ORDERS, BATCH = 1000, 1_000_000, 500
MIXED = [{"share": 0.7}, *({"share": 0.1, "kind": kind} for kind in ("fundamentalist", "chartist", "maker"))]


class CommonFlow(mm.Agent):
    def act(self, market: Any, me: Any, rng: Any) -> None:
        draw = 200 * rng.random() - 100
        me.cancel()
        me.order(draw + (1 if draw > 0 else -1), round(250 + 10 * rng.standard_normal()))


def flow(count: int) -> tuple[Any, Any, Any]:
    """Agents, prices and signed sizes. No agent comes twice in a batch."""
    import numpy as np

    rng = np.random.default_rng(11)
    agents = np.concatenate([rng.permutation(AGENTS)[:BATCH] for _ in range(count // BATCH)])
    sizes = rng.integers(1, 101, count) * rng.choice([-1, 1], count)
    return agents, np.rint(rng.normal(250, 10, count)).astype(int), sizes


def table(count: int) -> Any:
    import pandas as pd

    agents, prices, sizes = flow(count)
    sizes = sizes.repeat(2)
    sizes[::2] = 0
    return pd.DataFrame({"id": agents.repeat(2), "price": prices.repeat(2).astype(float), "size": sizes})


def simulated(**market: Any) -> Callable[[], Units]:
    return lambda: Units(mm.simulate({"mechanism": "book", **market}, seed=11).orders)


def replayed() -> Callable[[], Units]:
    orders = table(ORDERS)
    return lambda: Units(ORDERS * bool(len(mm.replay(orders))))


def bourse_batches() -> Callable[[], Units]:
    import bourse
    import numpy as np

    agents, prices, sizes = (column.reshape(-1, BATCH) for column in flow(ORDERS))
    unsigned = (column.astype(np.uint32) for column in (abs(sizes), agents, prices))
    batches = list(zip(sizes > 0, *unsigned, strict=True))

    def work() -> Units:
        exchange, last = bourse.core.StepEnvNumpy(11, 0, 1, 10**6), np.zeros(AGENTS, np.uint64)
        for who, batch in zip(agents, batches, strict=True):
            placed = exchange.submit_limit_orders(batch)
            exchange.submit_cancellations(last[who])
            last[who] = placed
            exchange.step()
        return Units(ORDERS)

    return work


def bourse_singly() -> Callable[[], Units]:
    import bourse

    count = ORDERS // 4
    orders = list(zip(*(column.tolist() for column in flow(count)), strict=True))

    def trade() -> Any:
        book, last = bourse.core.OrderBook(0, 1), {}
        for time, (agent, price, size) in enumerate(orders):
            book.set_time(time)  # Bourse ranks orders at one price by their time.
            if agent in last:
                book.cancel_order(last[agent])
            last[agent] = book.place_order(size > 0, abs(size), agent, price)
        return book

    ours = mm.replay(table(count))
    theirs = [[price, size, incoming] for _, _, price, size, incoming, _ in trade().get_trades()]
    assert theirs == ours.assign(row=ours["row"] // 2)[["price", "size", "row"]].to_numpy().tolist()
    return lambda: Units(count * bool(trade()))


def pams(count: int) -> Callable[[], Units]:
    import contextlib
    import io
    import random

    from pams.runners import SequentialRunner

    steps = 2000
    session = {"sessionName": 0, "iterationSteps": steps, "withPrint": False, "maxNormalOrders": 1}
    session |= {"withOrderPlacement": True, "withOrderExecution": True}
    agents = {"class": "FCNAgent", "numAgents": count, "markets": ["Market"], "assetVolume": 50}
    agents |= {
        "cashAmount": 10_000,
        "noiseScale": 0.001,
        "timeWindowSize": [100, 200],
        "orderMargin": [0, 0.1],
    }
    agents |= {
        f"{term}Weight": {"expon": [mean]}
        for term, mean in (("fundamental", 1), ("chart", 0.1), ("noise", 1))
    }
    config = {
        "simulation": {"markets": ["Market"], "agents": ["Agents"], "sessions": [session]},
        "Market": {"class": "Market", "tickSize": 0.01, "marketPrice": 300.0},
        "Agents": agents,
    }

    def work() -> Units:
        with contextlib.redirect_stdout(io.StringIO()):
            SequentialRunner(config, random.Random(11)).main()
        return Units(steps)

    return work


BOURSE = {"Bourse, batches": bourse_batches, "Bourse, singly": bourse_singly}
PAMS = {f"PAMS, {count:,} agents": partial(pams, count) for count in (100, AGENTS)}
COMMON = {"groups": [{"share": 1, "kind": CommonFlow}], "start_price": 250, "tick": 1, "lifetime": 1000}
CASES = [
    Case(
        "order book",
        "the common flow, as a user's agent",
        partial(simulated, steps=10_000, shares=10**6, cash=2.5e8, **COMMON),
        BOURSE,
    ),
    Case("replay", "the common flow, with the table of trades", replayed, BOURSE),
    Case(
        "order book",
        "the paper's agents, 10,000 steps",
        partial(simulated, steps=10_000),
        {"Bourse, batches": bourse_batches, **PAMS},
    ),
    Case("order book", "the paper's agents, 1,000,000 steps", partial(simulated, steps=1_000_000)),
    Case("order book", "100,000 of them, 200 steps", partial(simulated, agents=100_000, steps=200)),
    Case(
        "order book",
        "all four kinds of agent",
        partial(simulated, steps=10_000, groups=MIXED),
        PAMS,
    ),
]
