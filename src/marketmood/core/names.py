"""Names that become parts of file names."""

import re
from collections.abc import Iterable
from typing import Any

from marketmood.core.settings import KeyProblem


def check_names(names: Iterable[object]) -> None:
    seen = set()
    for name in names:
        if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,59}", str(name)):
            raise KeyProblem(str(name), "a name has up to 60 letters, digits, '_', '.' or '-'")
        # Some file systems ignore case.
        if str(name).lower() in seen:
            raise KeyProblem(str(name), "is named twice")
        seen.add(str(name).lower())


def named_entries(given: object) -> dict[str, dict[str, Any]]:
    """A mapping of names to options, from that or from a list of names and one-entry mappings."""
    items = given if isinstance(given, list | tuple) else [given]
    pairs: list[tuple[object, object]] = []
    for item in items:
        if not isinstance(item, str | dict):
            raise ValueError(f"should list names, each alone or with its options, not {item!r:.60}")
        pairs.extend([(item, {})] if isinstance(item, str) else item.items())
    check_names(name for name, _ in pairs)
    entries = {}
    for name, options in sorted(pairs, key=lambda pair: str(pair[0])):
        if not isinstance(options, dict | None):
            raise KeyProblem(str(name), f"should be keys and values, not {options!r:.60}")
        entries[str(name)] = options or {}
    return entries
