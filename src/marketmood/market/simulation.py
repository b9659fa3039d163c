"""One run of the sentiment market."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.errors import InputError
from marketmood.core.limits import MAX_AGENT_STEPS
from marketmood.core.seeds import stream
from marketmood.market.equilibrium import buy_chance
from marketmood.market.failures import MarketFailure, freeze, runaway
from marketmood.market.observing import last, merged_bars, root_mean_square, with_errors
from marketmood.market.options import QUANTITIES, Scenario
from marketmood.market.paper_loop import trade_as_in_paper
from marketmood.market.processes import Drawn, banded, draw, draw_value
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
            draw(process, market.steps, seed, replicate, quantity, i)
            for i, process in enumerate(processes)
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
    if scenario.is_the_papers:
        given = sizes.cumsum(), buy_chance(paths["sentiment"]), volatility, participation, market.start_price
        bars = dict(
            zip(("close", "volume", "flow"), trade_as_in_paper(cash, shares, *given, rng), strict=True)
        )
        extras: dict[str, Any] = {}
        if problem := freeze(bars["volume"], participation):
            warnings.warn(problem, RuntimeWarning, stacklevel=3)
    else:
        bars, extras = _on_exchange(
            scenario, drawn["sentiment"], paths, cash, shares, (seed, replicate), rng, tape
        )
        equilibria = cash_per_share[:, None] * np.exp(paths["sentiment"].clip(-50, 50))
        anchors = np.array([market.start_price, equilibria.min(), equilibria.max()])
        if problem := runaway(bars["close"], anchors) or freeze(bars["volume"], participation):
            raise MarketFailure(problem)
        extras["value"] = last(extras["value"], every)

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
        **paths,
        **extras,
    )


def _on_exchange(
    scenario: Scenario,
    sentiments: list[Drawn],
    paths: dict[str, Floats],
    cash: Floats,
    shares: Ints,
    identity: tuple[int, int],
    rng: np.random.Generator,
    tape: bool,
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The bars, and more fields of the run. A herd that prices push rewrites its part of the sentiments."""
    # Imported here, so that the paper's market starts without them.
    from marketmood.market.exchange import Paths
    from marketmood.market.herd import no_herd, settled_herd
    from marketmood.market.trading import run_exchange

    market, pushed = scenario.market, scenario.pushed_herds
    followed = scenario.drivers("sentiment")[1]
    herding = no_herd(), [False] * len(followed), rng
    for number, process in pushed.items():
        herd_rng = stream(*identity, "sentiment", number)
        herding = settled_herd(process, herd_rng), [one == number for one in followed], herd_rng
    value = draw_value(market, stream(*identity, "value"))
    given = Paths(**paths, value=value, herd_mood=np.empty(market.steps * len(pushed)))
    trading = run_exchange(market, given, cash, shares, rng, herding, tape)
    for number, process in pushed.items():
        sentiments[number] = banded(process, given.herd_mood)

    names = ["close", "volume", "flow", *(["open", "high", "low", "spread"] * (market.mechanism == "book"))]
    extras = {"value": value, "orders": trading.orders, "trades": trading.tape if tape else None}
    return {name: trading.bars[name] for name in names}, extras
