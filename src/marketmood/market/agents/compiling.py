"""Each agent is compiled alone, and the exchange calls it by its address.

So the exchange is compiled once, whatever the mix of agents, and a user's agent compiles in about a second.
"""

from functools import cache
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, register_jitable

from marketmood.core.compiled import kernel
from marketmood.core.errors import InputError
from marketmood.market.agents.agent import Agent
from marketmood.market.agents.built_in import SentimentTrader
from marketmood.market.agents.mistakes import compile_error
from marketmood.market.agents.reading import outside_values, reached_functions
from marketmood.market.agents.records import INLINED, dtype_of, record_type
from marketmood.market.agents.views import MarketView, Trader

_register = cache(register_jitable(**INLINED))
_frozen_values: dict[FunctionType, dict[str, Any]] = {}


def act_address(kind: type[Agent]) -> int:
    if not _is_built_in(kind):
        for function in reached_functions(kind):
            _check_unchanged(function)
    compiled = _compiled(kind)
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def _is_built_in(kind: type[Agent]) -> bool:
    return kind.__module__ == SentimentTrader.__module__


def _check_unchanged(function: FunctionType) -> None:
    """numba freezes the globals that a function uses, so in a notebook a later value would go unseen."""
    values = {
        step.argval: value.tobytes() if isinstance(value, np.ndarray) else value
        for step, value in outside_values(function)
    }
    for name, frozen in _frozen_values.setdefault(function, values).items():
        if values.get(name) is not frozen and values.get(name) != frozen:
            raise InputError(
                f"'{name}' has changed since {function.__qualname__} was compiled; run that definition "
                "again, or make the value an option of the agent"
            )


@cache
def _compiled(kind: type[Agent]) -> Any:
    act, *called = reached_functions(kind)
    for function in called:
        _register(function)
    if _is_built_in(kind):
        dispatcher: Any = kernel(_nrt=False)(act)
    else:
        # Never cached, since it may read any global of the user's.
        dispatcher = numba.njit(error_model="numpy", boundscheck=True)(act)
    arguments = (*map(record_type, (kind, MarketView, Trader)), numba.typeof(np.random.default_rng(0)))
    try:
        dispatcher.compile(arguments)
    except Exception as error:
        raise compile_error(kind, error) from None
    compiled = dispatcher.overloads[arguments]
    if compiled.signature.return_type != numba.none:
        raise compile_error(kind, ValueError("act should return nothing; trade with me.buy and me.sell"))
    return compiled


def packed_options(agent: Agent) -> np.ndarray:
    """The record that the compiled `act` gets as `self`."""
    packed = np.zeros(1, dtype_of(type(agent)))
    for name, value in agent:
        packed[name] = value
    return packed


@intrinsic
def call_act(_: Any, address: Any, options: Any, market: Any, me: Any, rng: Any) -> Any:
    """In compiled code, call the `act` at an address, with the address of its options."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        types, convention = (numba.types.voidptr, *signature.args[2:]), context.call_conv
        function = builder.inttoptr(
            values[0], ir.PointerType(convention.get_function_type(numba.none, types))
        )
        arguments = (builder.inttoptr(values[1], context.get_value_type(types[0])), *values[2:])
        status, _ = convention.call_function(builder, function, numba.none, types, arguments)
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return numba.none(address, options, market, me, rng), generate
