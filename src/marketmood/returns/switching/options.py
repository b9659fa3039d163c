"""Options of the switching model as a forecaster."""

from typing import Literal

from pydantic import Field

from marketmood.core.limits import MAX_STATES
from marketmood.core.settings import Settings


class SwitchingForecastOptions(Settings):
    form: Literal["auto", "volatility", "sentiment"] = "auto"
    states: int | None = Field(None, ge=1, le=MAX_STATES)  # None lets the train part choose
    window: int = Field(100_000, ge=50)  # the fit uses at most this many of the latest train returns
