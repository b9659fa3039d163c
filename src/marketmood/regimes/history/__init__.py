"""The regimes of real prices, walking forward in time."""
