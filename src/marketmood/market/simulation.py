"""One run of the sentiment market."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_AGENT_STEPS
from marketmood.core.seeds import stream
from marketmood.market.equilibrium import buy_chance
from marketmood.market.failures import MarketFailure, freeze, runaway
from marketmood.market.observing import last, merged_bars, root_mean_square, with_errors
from marketmood.market.options import QUANTITIES, Scenario
from marketmood.market.paper_loop import trade_as_in_paper
from marketmood.market.processes import banded, draw
from marketmood.market.run import Run
from marketmood.market.truth import StateSpace


def simulate(
    market: Mapping[str, Any] | None = None,
    sentiment: Mapping[str, Any] | float | None = None,
    seed: int = 0,
    replicate: int = 0,
    observe: Mapping[str, Any] | None = None,
    recover: str = "sentiment",
    tape: bool = False,
) -> Run:
    """Simulate a market. The keywords are an experiment's keys, and omitted keys are the paper's.

    The same `seed` and `replicate` give the same run as the workflow does. With `tape`, a run on the
    order book keeps every trade.
    """
    given = {"market": market, "sentiment": sentiment, "observe": observe, "recover": recover}
    scenario = Scenario.parse({key: value for key, value in given.items() if value is not None})
    if scenario.market.agents * scenario.market.steps > MAX_AGENT_STEPS:
        raise InputError(f"market: agents times steps is past the limit of {MAX_AGENT_STEPS:.0e}")
    if tape and scenario.market.mechanism != "book":
        raise InputError(
            "tape: an auction has one price a step and no single trades; set market.mechanism to book"
        )
    return simulate_replicate(StateSpace.of(scenario), seed, replicate, tape)


def simulate_replicate(space: StateSpace, seed: int, replicate: int, tape: bool = False) -> Run:
    """Raises `MarketFailure` if the market freezes or explodes. The paper's market only warns of a freeze."""
    scenario = space.scenario
    market, every = scenario.market, scenario.observe.every
    drawn, paths = {}, {}
    for quantity in QUANTITIES:
        processes, followed = scenario.drivers(quantity)
        drawn[quantity] = [
            draw(process, market.steps, seed, replicate, quantity, i) for i, process in enumerate(processes)
        ]
        paths[quantity] = np.column_stack([drawn[quantity][i].values for i in followed])
    # A negative spread gives the same symmetric limits as its absolute value.
    volatility = paths["volatility"] = np.abs(paths["volatility"])
    participation = paths["participation"] = paths["participation"].clip(0, 1)

    rng = stream(seed, replicate, "orders")
    cash = np.maximum(rng.normal(market.cash.mean, market.cash.sd, market.agents), 0)
    shares = np.full(market.agents, market.shares)
    cash_per_share = cash.sum() / shares.sum() * np.exp(market.growth * np.arange(market.steps))
    sizes = np.array(market.group_sizes)
    value = orders = trades = None
    if scenario.is_the_papers:
        given = sizes.cumsum(), buy_chance(paths["sentiment"]), volatility, participation, market.start_price
        closes, volume, flow = trade_as_in_paper(cash, shares, *given, rng)
        bars: dict[str, np.ndarray] = {"close": closes, "volume": volume, "flow": flow}
        if problem := freeze(volume, participation):
            warnings.warn(problem, RuntimeWarning, stacklevel=3)
    else:
        # Imported here, so that the paper's market starts without it.
        from marketmood.market.trading import run_exchange

        streams = partial(stream, seed, replicate)
        bars, value, orders, trades, moods = run_exchange(scenario, paths, cash, shares, rng, streams, tape)
        for number, process in scenario.pushed_herds.items():
            drawn["sentiment"][number] = banded(process, moods)
        equilibria = cash_per_share[:, None] * np.exp(paths["sentiment"].clip(-50, 50))
        anchors = np.array([market.start_price, equilibria.min(), equilibria.max()])
        tick = market.tick_size if market.mechanism == "book" else 0.0
        if problem := runaway(bars["close"], anchors, tick) or freeze(bars["volume"], participation):
            raise MarketFailure(problem)

    columns = merged_bars(bars, every)
    true_prices = columns["close"]
    if noise := scenario.observe.noise:
        columns = with_errors(columns, noise, stream(seed, replicate, "observation"))
    hidden = drawn[scenario.recover]
    paths = {quantity: last(path, every) for quantity, path in paths.items()}
    return Run(
        prices=columns.pop("close"),
        columns=columns,
        true_prices=true_prices,
        states=last(space.states(hidden), every),
        levels=space.levels,
        transition=space.transition([one.matrix for one in hidden if one.matrix is not None]),
        continuous_truth=space.continuous_truth(paths[scenario.recover]),
        pooled_volatility=root_mean_square(volatility, participation * market.followers("volatility"), every),
        group_sizes=sizes,
        sentiment_followers=np.array(market.followers("sentiment")),
        cash_per_share=last(cash_per_share, every),
        cash=cash,
        shares=shares,
        sentiment=paths["sentiment"],
        volatility=paths["volatility"],
        participation=paths["participation"],
        value=None if value is None else last(value, every),
        orders=orders,
        trades=trades,
    )
