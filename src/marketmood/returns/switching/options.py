"""Options of the switching model as a forecaster."""

from typing import Literal

from pydantic import Field

from marketmood.core.limits import MAX_STATES
from marketmood.returns.options import WindowOptions


class SwitchingForecastOptions(WindowOptions):
    form: Literal["auto", "volatility", "sentiment"] = "auto"
    states: int | None = Field(None, ge=1, le=MAX_STATES)  # None lets the train part choose
