"""Options of the herding models that are fitted exactly, and of their mixture with a baseline."""

from typing import Literal

from pydantic import Field

from marketmood.returns.options import WindowOptions

MAX_EXACT_AGENTS = 200


class HerdingOptions(WindowOptions):
    agents: int = Field(40, ge=2, le=MAX_EXACT_AGENTS)
    starts: int = Field(8, ge=1, le=256)


class HerdingSvOptions(HerdingOptions):
    starts: int = Field(4, ge=1, le=256)


class MixtureOptions(HerdingSvOptions):
    candidates: tuple[Literal["arch1", "garch", "gjr", "egarch"], ...] = Field(
        ("garch", "gjr", "egarch"), min_length=1
    )
