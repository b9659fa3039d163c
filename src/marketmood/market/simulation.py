"""One run of the sentiment market."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_AGENT_STEPS
from marketmood.core.seeds import stream
from marketmood.market.equilibrium import buy_chance
from marketmood.market.observing import last, windows, with_errors
from marketmood.market.options import QUANTITIES, Scenario
from marketmood.market.processes import draw
from marketmood.market.run import Run
from marketmood.market.trading import trade
from marketmood.market.truth import StateSpace


def simulate(
    market: Mapping[str, Any] | None = None,
    sentiment: Mapping[str, Any] | float | None = None,
    seed: int = 0,
    replicate: int = 0,
    observe: Mapping[str, Any] | None = None,
    recover: str = "sentiment",
) -> Run:
    """Simulate a market. The keywords are an experiment's keys, and omitted keys are the paper's.

    The same `seed` and `replicate` give the same run as the workflow does.
    """
    given = {"market": market, "sentiment": sentiment, "observe": observe, "recover": recover}
    scenario = Scenario.parse({key: value for key, value in given.items() if value is not None})
    if scenario.market.agents * scenario.market.steps > MAX_AGENT_STEPS:
        raise InputError(f"market: agents times steps is past the limit of {MAX_AGENT_STEPS:.0e}")
    return simulate_replicate(StateSpace.of(scenario), seed, replicate)


def simulate_replicate(space: StateSpace, seed: int, replicate: int) -> Run:
    scenario = space.scenario
    market, every = scenario.market, scenario.observe.every
    drawn, paths = {}, {}
    for quantity in QUANTITIES:
        processes, followed = scenario.drivers(quantity)
        drawn[quantity] = [
            draw(process, market.steps, stream(seed, replicate, quantity, i))
            for i, process in enumerate(processes)
        ]
        paths[quantity] = np.column_stack([drawn[quantity][i].values for i in followed])
    # A negative spread gives the same symmetric limits as its absolute value.
    volatility = paths["volatility"] = np.abs(paths["volatility"])
    participation = paths["participation"] = paths["participation"].clip(0, 1)

    rng = stream(seed, replicate, "orders")
    cash = np.maximum(rng.normal(market.cash.mean, market.cash.sd, market.agents), 0)
    shares = np.full(market.agents, market.shares)
    sizes = np.array(market.group_sizes)
    buying = buy_chance(paths["sentiment"])
    closes, volume, flow = trade(
        cash, shares, sizes.cumsum(), buying, volatility, participation, market.start_price, rng
    )

    prices = true_prices = last(closes, every)
    if noise := scenario.observe.noise:
        prices = with_errors(true_prices, noise, stream(seed, replicate, "observation"))
    hidden = drawn[scenario.recover]
    return Run(
        prices=prices,
        columns={"volume": windows(volume, every).sum(axis=1), "flow": windows(flow, every).sum(axis=1)},
        true_prices=true_prices,
        states=last(space.states(hidden), every),
        levels=space.levels,
        transition=space.transition([one.matrix for one in hidden if one.matrix is not None]),
        continuous_truth=None,
        pooled_volatility=_pooled(volatility, participation * sizes, every),
        group_sizes=sizes,
        cash=cash,
        shares=shares,
        **{quantity: last(path, every) for quantity, path in paths.items()},
    )


def _pooled(volatility: Floats, orders: Floats, every: int) -> Floats:
    """The root mean square of (T, groups) volatilities, over groups and the steps of each observation."""
    weights = windows(orders + 1e-12, every)
    return np.sqrt((windows(volatility, every) ** 2 * weights).sum(axis=(1, 2)) / weights.sum(axis=(1, 2)))
