"""Options of the herding models that are fitted exactly, and of their mixture with a baseline."""

from typing import Literal

from pydantic import Field

from marketmood.core.settings import Settings

MAX_EXACT_AGENTS = 200


class HerdingOptions(Settings):
    agents: int = Field(40, ge=2, le=MAX_EXACT_AGENTS)
    starts: int = Field(8, ge=1, le=256)
    window: int = Field(100_000, ge=50)  # the fit uses at most this many of the latest train returns


class HerdingSvOptions(HerdingOptions):
    starts: int = Field(4, ge=1, le=256)


class MixtureOptions(HerdingSvOptions):
    candidates: tuple[Literal["arch1", "garch", "gjr", "egarch"], ...] = Field(
        ("garch", "gjr", "egarch"), min_length=1
    )
