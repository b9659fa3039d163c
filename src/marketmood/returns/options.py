"""The option that every fitted model has."""

from pydantic import Field

from marketmood.core.settings import Settings


class WindowOptions(Settings):
    window: int = Field(100_000, ge=50)  # the fit uses at most this many of the latest train returns
