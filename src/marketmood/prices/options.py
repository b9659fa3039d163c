"""Answers to the questions that a price file can leave open. None is needed for an unambiguous file."""

from shlex import quote
from typing import Literal

from marketmood.core.settings import Settings


class ReadingOptions(Settings):
    date_column: str | None = None  # a name, or a position counted from 1
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: str | None = None
    duplicates: Literal["first", "last"] | None = None  # the row to keep when a date has two prices
    skip_nonpositive: bool = False
    skip_unreadable: bool = False
    not_returns: bool = False  # the column holds prices, although it moves like gross returns


def option(name: str, value: str | None = None) -> str:
    """An option as a message names it: for the command line, then for Python and configs."""
    flag = "--" + name.replace("_", "-")
    return f"{flag} ({name}=True)" if value is None else f"{flag} {quote(value)} ({name}={value!r})"
