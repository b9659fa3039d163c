"""The user's word on moves that the prices alone cannot settle."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field, field_validator

from marketmood.core.settings import Settings

EVERY_ROW = "all"


class DataErrorOptions(Settings):
    """A row is named by its date, or by its step if there are no dates."""

    real_moves: tuple[str, ...] = Field((), description="Rows whose move is real, or `all`.")
    data_errors: tuple[str, ...] = Field((), description="Rows whose move is an error, to be left out.")

    @field_validator("real_moves", "data_errors", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> tuple[str, ...]:
        several = isinstance(given, Iterable) and not isinstance(given, str)
        return () if given is None else tuple(map(str, given if several else [given]))
