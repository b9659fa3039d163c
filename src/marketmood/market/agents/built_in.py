"""The built-in agents. Each replaces its resting orders on every turn."""

import math
from typing import TYPE_CHECKING

from pydantic import Field

from marketmood.market.agents.agent import Agent
from marketmood.market.agents.views import MAX_LOOKBACK, MarketView, Trader

if TYPE_CHECKING:
    from numpy.random import Generator


class SentimentTrader(Agent):
    """The sentiment paper's agent: a random side, a limit near the price, and any part of its means."""

    attention: float = Field(0.5, ge=0, le=1, description="Weight of the last trade against the last close.")
    margin: float = Field(0.0, ge=0, le=1, description="Bids lower and offers higher, relative to the price.")
    fear: float = Field(0.0, ge=-100, le=100, description="Limits spread wider by exp(fear * recent fall).")
    memory: int = Field(20, ge=1, le=MAX_LOOKBACK, description="Steps over which that fall is measured.")

    def act(self, market: MarketView, me: Trader, rng: "Generator") -> None:
        price = market.close + self.attention * (market.price - market.close)
        spread = price * me.volatility
        if self.fear:
            spread *= math.exp(min(-self.fear * market.change(self.memory), 3.0))
        limit, size = sentiment_order(price, spread, me.buy_chance, me.cash, me.shares, rng)
        me.cancel()
        me.order(size, limit - math.copysign(self.margin * price, size))


def sentiment_order(
    price: float, spread: float, buying: float, cash: float, shares: int, rng: "Generator"
) -> tuple[float, float]:
    """A limit and a size, which is negative for an offer."""
    limit = price + spread * rng.standard_normal()
    # One uniform draw gives both the side and, rescaled within that side, the fraction.
    draw = rng.random()
    bid = min(draw * (1 / max(buying, 1e-300)) * cash / max(limit, 1e-300), 1e300)
    offer = min((draw - buying) * (1 / max(1 - buying, 1e-300)), 1.0) * shares
    return limit, bid * (draw < buying) - max(offer, 0.0)


class Fundamentalist(Agent):
    """Buys below its estimate of the value and sells above it, the more so the wider the gap."""

    boldness: float = Field(5.0, ge=0, le=1e6, description="Part of its means staked per unit of log gap.")
    error: float = Field(0.02, ge=0, le=10, description="The sd of the error in its log estimate.")

    def act(self, market: MarketView, me: Trader, rng: "Generator") -> None:
        estimate = market.value * math.exp(self.error * rng.standard_normal())
        gap = math.log(estimate / market.price)
        # It pays up to one volatility toward its estimate, and never past it.
        limit = market.price * math.exp(math.copysign(min(abs(gap), me.volatility * rng.random()), gap))
        _stake(me, self.boldness * gap, limit)


class Chartist(Agent):
    """Buys after a rise and sells after a fall. Each looks back over a span of its own."""

    boldness: float = Field(5.0, ge=0, le=1e6, description="Part of its means staked per unit of log return.")
    memory: int = Field(10, ge=1, le=MAX_LOOKBACK, description="The longest span, in steps.")

    def act(self, market: MarketView, me: Trader, rng: "Generator") -> None:
        span = 1 + int(me.rank * self.memory)
        trend = market.change(span)
        expected = trend / span + me.volatility * rng.standard_normal()
        _stake(me, self.boldness * trend, market.close * math.exp(expected))


def _stake(me: Trader, part: float, limit: float) -> None:
    """Bid with a part of the cash or, if it is negative, offer that part of the shares."""
    me.cancel()
    if part > 0:
        me.buy(min(part, 1.0) * me.cash / limit, limit)
    else:
        me.sell(min(-part, 1.0) * me.shares, limit)


class Maker(Agent):
    """Quotes both sides, and shifts its quotes to keep half its wealth in shares."""

    spread: float = Field(0.005, gt=0, le=1, description="From its bid to its offer, relative to the price.")
    depth: float = Field(0.1, gt=0, le=1, description="The size of each quote, as a part of its wealth.")
    skew: float = Field(0.01, ge=0, le=1, description="How far quotes fall when all its wealth is in shares.")

    def act(self, market: MarketView, me: Trader, rng: "Generator") -> None:
        held = me.shares * market.price
        wealth = max(held + me.cash, 1e-300)
        middle = (market.bid + market.ask) / 2 * math.exp(-self.skew * (held - me.cash) / wealth)
        size = self.depth * wealth / market.price
        me.cancel()
        me.buy(size, middle * (1 - self.spread / 2))
        me.sell(size, middle * (1 + self.spread / 2))
