"""A stock's major holders, and the words by which a name is recognised."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from marketmood.core.errors import InputError

Words = tuple[str, ...]

# Chinese and Japanese put no spaces between words, so each of their characters stands alone.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_ASCII_GAPS = {code: code if chr(code).isalnum() else ord(" ") for code in range(128)}
_ACCENT = re.compile("[\u0300-\u036f]")
_LEGAL_FORMS = re.compile(
    r"( (the|(and )?co|company|corp|corporation|inc|incorporated|ltd|limited|plc|gmbh|ag"
    r"|l ?l ?[cp]|l ?p|n ?[av]|s ?a))+$"
)


class Holder(NamedTuple):
    name: str
    insider: bool = False
    aliases: tuple[str, ...] = ()


def words(text: str) -> list[str]:
    """The text's words, without accents and punctuation, and with `&` spelled out."""
    text = text.replace("&", " and ")
    if text.isascii():
        return text.translate(_ASCII_GAPS).split()
    # Marks go first, since decomposing would glue the letters TM to the name before them.
    return _WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", re.sub("[™℠]", " ", text))))


def name_key(name: str) -> Words:
    """What two spellings of one name share: its words in lower case."""
    return tuple(word.casefold() for word in words(name))


def holder_by_key(holders: Sequence[Holder]) -> dict[Words, int]:
    """Each holder's position, under its name, its aliases and those without a legal form such as `Inc.`"""
    given: dict[Words, int] = {}
    for position, holder in enumerate(holders):
        for name in (holder.name, *holder.aliases):
            if not (key := name_key(name)):
                raise InputError(f"the holder name {name!r} has no letters or digits")
            if given.setdefault(key, position) != position:
                raise InputError(
                    f"{name!r} names both {holders[given[key]].name!r} and {holder.name!r}; "
                    "list each holder once, with aliases of its own"
                )
    shortened: dict[Words, set[int]] = {}
    for key, position in given.items():
        short = tuple(_LEGAL_FORMS.sub("", " ".join(key)).removeprefix("the ").split())
        # A lone word is too often an ordinary one, so it counts only when given as an alias.
        if len(short) > 1:
            shortened.setdefault(short, set()).add(position)
    return {key: owners.pop() for key, owners in shortened.items() if len(owners) == 1} | given
