"""Answers to the questions that a price file can leave open. None is needed for an unambiguous file."""

from datetime import date
from typing import Any, Literal

from pydantic import field_validator

from marketmood.core.settings import Settings


class ReadingOptions(Settings):
    date_column: str | None = None  # a name, or a position counted from 1
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    date_origin: str | None = None  # the date that a count of days or seconds starts from
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    duplicates: Literal["first", "last"] | None = None  # the row to keep when a date has two prices
    skip_nonpositive: bool = False
    skip_unreadable: bool = False
    not_returns: bool = False  # the column holds prices, although it moves like gross returns

    @field_validator("date_origin", mode="before")
    @classmethod
    def _is_a_date(cls, given: Any) -> str | None:
        try:
            return None if given is None else date.fromisoformat(str(given)).isoformat()
        except ValueError:
            raise ValueError(f"should be a date such as 1960-01-01, not {given!r:.60}") from None

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, given: str | None) -> str | None:
        try:
            "a".encode(given or "ascii")
        except (LookupError, ValueError):
            raise ValueError(f"should name an encoding, such as cp932 or cp1251, not {given!r:.60}") from None
        return given
