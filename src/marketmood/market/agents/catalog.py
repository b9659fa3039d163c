"""The agents by name, and the checks on a user's own that need no compiler."""

import builtins
import dis
from dataclasses import dataclass
from inspect import signature
from types import FunctionType
from typing import Any

from marketmood.core.errors import InputError
from marketmood.core.registry import Listing, Registry
from marketmood.market.agents.agent import Agent, code_of, methods_of, names_in, reached_functions
from marketmood.market.agents.built_in import Chartist, Fundamentalist, Maker, SentimentTrader

_GROUP_KEYS = {"share", "kind", "agent", "file", "use", "sentiment", "volatility", "participation"}


@dataclass(frozen=True)
class AgentListing(Listing):
    follows: frozenset[str] = frozenset()  # the group's processes that the agent's code reads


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
        _check_names(function)
    names = {"sentiment" if name == "buy_chance" else name for one in functions for name in names_in(one)}
    return AgentListing(target, kind, frozenset({"participation", *names & {"sentiment", "volatility"}}))


def _check_names(function: FunctionType) -> None:
    for step in (step for code in code_of(function.__code__) for step in dis.get_instructions(code)):
        if step.opname in ("STORE_ATTR", "STORE_GLOBAL"):
            problem = f"an agent cannot set '{step.argval}'; it trades by orders, and remembers in me.notes"
        elif step.opname == "LOAD_GLOBAL" and step.argval not in function.__globals__ | vars(builtins):
            problem = f"'{step.argval}' is not defined"
        else:
            continue
        line = step.positions and step.positions.lineno
        raise InputError(f"{function.__code__.co_filename}, line {line}: {problem}")


_BUILT_IN: dict[str, type[Agent]] = {
    "sentiment": SentimentTrader,
    "fundamentalist": Fundamentalist,
    "chartist": Chartist,
    "maker": Maker,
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
