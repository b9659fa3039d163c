"""A prior over markets: the keys of a scenario, where any value, however deep, may be a distribution.

{uniform: [low, high]}    {log_uniform: [low, high]}    {choose: [a, b], weights: [3, 1]}
"""

from collections.abc import Mapping
from functools import cache
from math import exp, isfinite, log
from random import Random
from typing import Any

from marketmood.core.settings import KeyProblem
from marketmood.market.options import Scenario

MOST_STATES = 5


def draw_scenario(prior: Mapping[str, Any], rng: Random) -> Scenario:
    settings: dict[str, Any] = {}
    for key, value in prior.items():
        _put(settings, key, _draw(value, rng, key))
    scenario = Scenario.parse(_rounded(settings, _defaults()))
    if not 2 <= scenario.states <= MOST_STATES:
        key = "sentiment" if scenario.recover == "sentiment" else f"market.{scenario.recover}"
        raise KeyProblem(key, f"should have 2 to {MOST_STATES} states, not {scenario.states}")
    return scenario


@cache
def _defaults() -> dict[str, Any]:
    return Scenario().model_dump()


class _Drawn(float):
    """A number from a range, which may be rounded where the scenario needs a whole one."""


def _draw(value: Any, rng: Random, key: str) -> Any:
    if isinstance(value, list | tuple):
        return [_draw(item, rng, key) for item in value]
    if not isinstance(value, Mapping):
        return value
    if "choose" in value:
        return _draw(rng.choices(*_choices(value, key))[0], rng, key)
    if "uniform" in value:
        return _Drawn(rng.uniform(*_range(value, "uniform", key)))
    if "log_uniform" in value:
        return _Drawn(exp(rng.uniform(*map(log, _range(value, "log_uniform", key)))))
    return {name: _draw(item, rng, f"{key}.{name}") for name, item in value.items()}


def _choices(given: Mapping[str, Any], key: str) -> tuple[list[Any], list[float]]:
    choices = given["choose"]
    if not isinstance(choices, list | tuple) or not choices or given.keys() - {"choose", "weights"}:
        raise KeyProblem(key, "`choose` takes a list of values, and only `weights` may stand beside it")
    weights = _numbers(given.get("weights", [1] * len(choices)))
    if len(weights) != len(choices) or min(weights) <= 0:
        raise KeyProblem(key, f"`weights` should be {len(choices)} numbers above 0, one for each choice")
    return list(choices), weights


def _range(given: Mapping[str, Any], kind: str, key: str) -> list[float]:
    ends = _numbers(given[kind])
    if len(given) > 1 or len(ends) != 2 or ends[0] > ends[1]:
        raise KeyProblem(key, f"should be {{{kind}: [low, high]}}, not {given!r:.60}")
    if kind == "log_uniform" and ends[0] <= 0:
        raise KeyProblem(key, f"`log_uniform` needs ends above 0, not {ends}")
    return ends


def _numbers(given: Any) -> list[float]:
    """Empty unless `given` is a list of finite numbers. YAML reads 1e-3 as text."""
    try:
        numbers = [float(item) for item in given] if isinstance(given, list | tuple) else []
    except (TypeError, ValueError):
        return []
    return numbers if all(map(isfinite, numbers)) else []


def _put(settings: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = key.split(".")
    holder: Any = settings
    try:
        for name in parents:
            holder = holder[int(name)] if isinstance(holder, list) else holder.setdefault(name, {})
        holder[int(last) if isinstance(holder, list) else last] = value
    except (AttributeError, IndexError, TypeError, ValueError):
        raise KeyProblem(key, "has no place in the value that an earlier key gives to its parent") from None


def _rounded(value: Any, default: Any) -> Any:
    if isinstance(value, dict) and isinstance(default, dict):
        return {name: _rounded(item, default.get(name)) for name, item in value.items()}
    return round(value) if isinstance(value, _Drawn) and isinstance(default, int) else value
