"""The agents by name, and the checks on a user's own that need no compiler."""

from dataclasses import dataclass
from inspect import signature
from typing import Any

from marketmood.core.errors import InputError
from marketmood.core.registry import Listing, Registry
from marketmood.market.agents import built_in
from marketmood.market.agents.agent import Agent
from marketmood.market.agents.reading import attributes_in, check_function, methods_of, reached_functions

_GROUP_KEYS = {"share", "kind", "agent", "file", "use", "sentiment", "volatility", "participation"}
_READS = {"sentiment": "sentiment", "buy_chance": "sentiment", "volatility": "volatility", "notes": "notes"}


@dataclass(frozen=True)
class AgentListing(Listing):
    reads: frozenset[str] = frozenset()  # what the agent's code reads: its group's processes, and its notes


def _describe(target: str, kind: Any) -> AgentListing:
    if "act" not in methods_of(kind):
        raise InputError(f"{kind.__name__}.act should be a plain method, with no decorator; runs compile it")
    start = kind.act.__code__
    if len(signature(kind.act).parameters) != 4:
        place = f"{start.co_filename}, line {start.co_firstlineno}"
        raise InputError(f"{place}: act should take (self, market, me, rng)")
    for name, field in kind.model_fields.items():
        if name in _GROUP_KEYS or field.annotation not in (int, float, bool):
            problem = "is a key of every group" if name in _GROUP_KEYS else "should be a float, int or bool"
            raise InputError(f"{start.co_filename}: the option {kind.__name__}.{name} {problem}")
    functions = reached_functions(kind)
    for function in functions:
        check_function(function)
    read = {_READS[name] for function in functions for name in attributes_in(function) & _READS.keys()}
    return AgentListing(target, kind, frozenset({"participation", *read}))


_BUILT_IN: dict[str, type[Agent]] = {
    "sentiment": built_in.SentimentTrader,
    "fundamentalist": built_in.Fundamentalist,
    "chartist": built_in.Chartist,
    "maker": built_in.Maker,
}
AGENTS = Registry(
    "agent",
    f"{Agent.__module__}:Agent",
    _describe,
    {name: _describe(f"{kind.__module__}:{kind.__name__}", kind) for name, kind in _BUILT_IN.items()},
)


def listing_of(given: Any) -> tuple[str | None, AgentListing]:
    """The built-in name, if it is one, and the listing of a name or a class."""
    name, kind = AGENTS.load(given)
    return (name, AGENTS[name]) if isinstance(given, str) else (None, _describe(f":{name}", kind))
