"""Options of the baselines of the GARCH family."""

from typing import Literal

from pydantic import Field

from marketmood.core.settings import Settings

Noise = Literal["normal", "t", "skewt"]


class GarchOptions(Settings):
    noise: Noise = "normal"
    window: int = Field(100_000, ge=50)  # the fit uses at most this many of the latest train returns


class LeverageOptions(GarchOptions):
    noise: Noise = "skewt"


class EwmaOptions(Settings):
    decay: float = Field(0.94, gt=0, lt=1)
    dof: float = Field(5.0, gt=2, le=1000)
