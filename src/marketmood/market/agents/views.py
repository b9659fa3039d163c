"""What an agent sees and does on its turn. Compiled code gets each class as a record with these fields."""

import math
from typing import TYPE_CHECKING, Annotated

if TYPE_CHECKING:
    from numpy import ndarray as Numbers
else:
    Numbers = list  # Reading a config must not load NumPy.

MAX_LOOKBACK = 2**14 - 1
MAX_ORDERS = 32  # on one turn
NOTES = 4


class MarketView:
    """The market, as everyone sees it."""

    step: int  # from 0
    price: float  # of the last trade
    close: float  # the price when the last step ended
    bid: float  # the best one in the book, or else `price`
    ask: float  # likewise
    value: float  # the fundamental value of a share
    # Rings, by the number of finished steps.
    _log_closes: Annotated[Numbers, MAX_LOOKBACK + 1]
    _summed_squares: Annotated[Numbers, MAX_LOOKBACK + 1]

    def change(self, steps: int) -> float:
        """The log return over the last finished steps."""
        return self._log_closes[self._ago(0)] - self._log_closes[self._ago(steps)]

    def realised_volatility(self, steps: int) -> float:
        """The root mean square of the last finished steps' log returns."""
        squares = self._summed_squares[self._ago(0)] - self._summed_squares[self._ago(steps)]
        return math.sqrt(squares / max(min(steps, self.step), 1))

    def _ago(self, steps: int) -> int:
        if not 0 <= steps <= MAX_LOOKBACK:
            raise ValueError("an agent can look back from 0 to 16,383 steps")
        return max(self.step - int(steps), 0) & MAX_LOOKBACK


class Trader:
    """One agent: what it owns, its group's processes at this step, and its orders."""

    cash: float
    shares: int
    rank: float  # its place in the group, evenly spread between 0 and 1; use it to make agents differ
    sentiment: float
    buy_chance: float  # 1 / (1 + exp(-sentiment))
    volatility: float
    notes: Annotated[Numbers, NOTES]  # the agent's own, kept from turn to turn
    _cancels: bool
    _orders: int
    _sizes: Annotated[Numbers, MAX_ORDERS]  # an offer's is negative
    _limits: Annotated[Numbers, MAX_ORDERS]

    def order(self, size: float, limit: float) -> None:
        """Bid for a size above 0, or offer one below. It is cut to whole shares, within the agent's means."""
        if math.isnan(size) or math.isnan(limit):
            raise ValueError("an order's size or limit is NaN")
        if self._orders == MAX_ORDERS:
            raise ValueError("an agent can place 32 orders on one turn")
        self._sizes[self._orders] = size
        self._limits[self._orders] = limit
        self._orders += 1

    def buy(self, size: float, limit: float = math.inf) -> None:
        """Without a limit, at the market."""
        self.order(self._checked(size), limit)

    def sell(self, size: float, limit: float = math.inf) -> None:
        """Without a limit, at the market."""
        self.order(-self._checked(size), limit)

    def cancel(self) -> None:
        """Withdraw the agent's resting orders, before this turn's are placed."""
        self._cancels = True

    def _checked(self, size: float) -> float:
        if size < 0:
            raise ValueError("the size to buy or sell is negative")
        return size
