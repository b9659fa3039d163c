"""Reading an agent's code: what it calls and uses, and the mistakes that show without compiling it."""

import builtins
import dis
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from marketmood.core.errors import InputError
from marketmood.core.settings import Settings

# numba has its own versions of these packages' functions.
_COMPILED_BY_NUMBA = ("numpy", "numba", "random")
_UNSEEDED = ("random", "numpy.random")


def methods_of(kind: type) -> dict[str, FunctionType]:
    """The plain methods of a class, without those of the settings' machinery."""
    own = [base for base in reversed(kind.__mro__) if base not in Settings.__mro__]
    return {
        name: member
        for base in own
        for name, member in vars(base).items()
        if isinstance(member, FunctionType) and not name.startswith(("__", "model_"))
    }


def reached_functions(kind: type) -> list[FunctionType]:
    """`act`, and the methods and functions that it calls, directly or not."""
    methods = methods_of(kind)
    found = [methods["act"]]
    for function in found:
        own = [methods[name] for name in sorted(attributes_in(function) & methods.keys())]
        for used in (*own, *(value for _, value in outside_values(function))):
            called = getattr(used, "py_func", used)
            ours = (
                isinstance(called, FunctionType)
                and str(called.__module__).split(".")[0] not in _COMPILED_BY_NUMBA
            )
            if ours and called not in found:
                found.append(called)
    return found


def attributes_in(function: FunctionType) -> set[str]:
    return {step.argval for step in _instructions(function.__code__) if _loads_attribute(step)}


def outside_values(function: FunctionType) -> Iterator[tuple[dis.Instruction, Any]]:
    """What the function takes from its globals and closure, and from the modules among them."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    closure, value = {name: cell.cell_contents for name, cell in cells}, None
    for step in _instructions(function.__code__):
        if step.opname == "LOAD_GLOBAL":
            if step.argval not in function.__globals__ and not hasattr(builtins, step.argval):
                raise _mistake(function, step, f"'{step.argval}' is not defined")
            value = function.__globals__.get(step.argval)
        elif step.opname == "LOAD_DEREF":
            value = closure.get(step.argval)
        else:
            inside = _loads_attribute(step) and isinstance(value, ModuleType)
            value = getattr(value, step.argval, None) if inside else None
        if value is not None:
            yield step, value


def check_function(function: FunctionType) -> None:
    for step in _instructions(function.__code__):
        if step.opname in ("STORE_ATTR", "STORE_GLOBAL"):
            problem = f"an agent cannot set '{step.argval}'; it trades by orders, and remembers in me.notes"
            raise _mistake(function, step, problem)
    for step, value in outside_values(function):
        owner = type(getattr(value, "__self__", None)).__module__
        home = (
            value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or owner
        )
        if home.startswith(_UNSEEDED):
            raise _mistake(function, step, "draw random numbers from rng, or runs will not repeat")


def _mistake(function: FunctionType, step: dis.Instruction, problem: str) -> InputError:
    line = step.positions and step.positions.lineno
    return InputError(f"{function.__code__.co_filename}, line {line}: {problem}")


def _loads_attribute(step: dis.Instruction) -> bool:
    return step.opname in ("LOAD_ATTR", "LOAD_METHOD")


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Those of a function, and of the functions inside it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
