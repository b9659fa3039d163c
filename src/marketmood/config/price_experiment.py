"""An experiment on a real price series."""

from typing import Any

from marketmood.config.base import Settings


class PriceExperiment(Settings):
    prices: Any
