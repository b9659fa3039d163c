"""Sweeping dotted keys, such as `market.agents`, over lists of values."""

from copy import deepcopy
from math import isfinite
from typing import Any

from marketmood.core.errors import suggest
from marketmood.core.settings import KeyProblem


def axis_values(key: str, given: Any) -> list[Any]:
    """The values in a form and order that do not depend on how they were typed."""
    if not isinstance(given, list | tuple) or not given:
        raise KeyProblem(key, f"should be a list of values, not {given!r:.60}")
    values = [plain(value) for value in given]
    if len({repr(value) for value in values}) < len(values):
        raise KeyProblem(key, "lists a value twice")
    try:
        return sorted(values)
    except TypeError:
        raise KeyProblem(key, "should list values of one kind, such as all numbers or all ranges") from None


def with_values(settings: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    changed = deepcopy(settings)
    for key, value in values.items():
        holder: Any = changed
        rest = key
        while True:
            slots = _slots(holder)
            # The longest match, since a method's name may hold a dot.
            name = max((n for n in slots if f"{rest}.".startswith(f"{n}.")), key=len, default=None)
            if name is None:
                hint = suggest(rest.split(".")[0], slots) if slots else "its parent is a single value"
                raise KeyProblem(f"grid.{key}", f"there is no such key; {hint}")
            if name == rest:
                holder[slots[name]] = value
                break
            holder, rest = holder[slots[name]], rest[len(name) + 1 :]
    return changed


def cell(value: Any) -> Any:
    """How a grid value appears in a table."""
    return f"[{', '.join(map(str, value))}]" if isinstance(value, list) else value


def _slots(holder: Any) -> dict[str, Any]:
    if isinstance(holder, dict):
        return {name: name for name in holder}
    return {str(i): i for i in range(len(holder))} if isinstance(holder, list) else {}


def plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, bool):
        return value
    try:
        number = float(value)
    except (TypeError, ValueError):
        return value
    return int(number) if isfinite(number) and number == int(number) else number
