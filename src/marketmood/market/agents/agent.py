"""The base of every agent, built in or a user's. `act` is plain Python until a run compiles it."""

from abc import abstractmethod
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import TYPE_CHECKING

from marketmood.core.settings import Settings
from marketmood.market.agents.views import MarketView, Trader

if TYPE_CHECKING:
    from numpy.random import Generator


class Agent(Settings):
    """Subclass this, declare options as fields that hold numbers, and write `act`."""

    @abstractmethod
    def act(self, market: MarketView, me: Trader, rng: "Generator") -> None:
        """Take one turn, with `me.buy`, `me.sell` and `me.cancel`."""


def methods_of(kind: type) -> dict[str, FunctionType]:
    """The plain methods of a class, without those of the settings' machinery."""
    own = [base for base in reversed(kind.__mro__) if base not in Settings.__mro__]
    return {
        name: member
        for base in own
        for name, member in vars(base).items()
        if isinstance(member, FunctionType) and not name.startswith(("__", "model_"))
    }


def reached_functions(kind: type[Agent]) -> list[FunctionType]:
    """`act`, and the methods and plain functions that it calls, directly or not."""
    methods = methods_of(kind)
    found = [methods["act"]]
    for function in found:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        outside = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
        for name in names_in(function):
            for called in (methods.get(name), getattr(outside.get(name), "py_func", outside.get(name))):
                if isinstance(called, FunctionType) and called not in found:
                    found.append(called)
    return found


def names_in(function: FunctionType) -> set[str]:
    return {name for code in code_of(function.__code__) for name in (*code.co_names, *code.co_freevars)}


def code_of(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_of(constant)
