"""The base of every agent, built in or a user's. `act` is plain Python until a run compiles it."""

from abc import abstractmethod
from typing import TYPE_CHECKING

from marketmood.core.settings import Settings
from marketmood.market.agents.views import MarketView, Trader

if TYPE_CHECKING:
    from numpy.random import Generator


class Agent(Settings):
    """A kind of trader. Subclass this, declare options as fields that hold numbers, and write `act`."""

    @abstractmethod
    def act(self, market: MarketView, me: Trader, rng: "Generator") -> None:
        """Take one turn, with `me.buy`, `me.sell` and `me.cancel`."""
