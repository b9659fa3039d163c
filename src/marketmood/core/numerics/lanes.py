"""Eight numbers that compiled code treats as one, so that eight models cost little more than one.

`load(a, i, j)` gives a float when `a` has two axes, and the eight values `a[i, j, :]` when it has a third of
length LANES. Both kinds of value take `+ - * /`, so a kernel is written once for one model and for eight.
Lanes never mix: each gives, bit for bit, what it would give alone. Nothing here checks bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from marketmood.core.arrays import Floats

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
# Callers leave out an intrinsic's first parameter, which a type checker cannot know.
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="marketmood.Lanes")


_lanes = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def lane_array(*shape: int) -> Floats:
    """Zeros of the shape (*shape, LANES), aligned so that no load straddles two cache lines."""
    size = math.prod(shape) * LANES
    raw = np.zeros(size + LANES)
    offset = -raw.ctypes.data // raw.itemsize % LANES
    return raw[offset : offset + size].reshape(*shape, LANES)


def _value_type(array: Any) -> Any:
    usable = isinstance(array, types.Array) and array.dtype == types.float64 and array.layout == "C"
    return {2: types.float64, 3: _lanes}.get(array.ndim) if usable else None


def _pointer(context: Any, builder: Any, kind: Any, arguments: Any) -> Any:
    array = context.make_array(kind)(context, builder, arguments[0])
    width = cgutils.unpack_tuple(builder, array.shape)[1]
    data = builder.bitcast(array.data, context.get_value_type(_value_type(kind)).as_pointer())
    return builder.gep(data, [builder.add(builder.mul(arguments[1], width), arguments[2])])


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    if value.type == kind:
        return value
    first = builder.insert_element(kind(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)([0] * LANES))


def _like(kind: Any, element: Any) -> Any:
    return ir.VectorType(element, LANES) if kind == _VECTOR else element


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, array, arguments), align=8)

    kind = _value_type(array)
    return kind and (kind(array, types.intp, types.intp), generate)


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _pointer(context, builder, array, arguments), align=8)
        return context.get_dummy_value()

    kind = _value_type(array)
    return kind and (types.none(array, types.intp, types.intp, kind), generate)


@intrinsic
def constant(typing: Any, array: Any, number: Any) -> Any:
    """`number` as the kind of value that `array` holds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(builder, arguments[1], context.get_value_type(signature.return_type))

    kind = _value_type(array)
    return kind and (kind(array, types.float64), generate)


@intrinsic
def where_above(typing: Any, value: Any, bound: Any, then: Any, otherwise: Any) -> Any:
    """`then if value > bound else otherwise`, lane by lane. `bound` is a float."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right, yes, no = (_spread(builder, each, arguments[0].type) for each in arguments)
        return builder.select(builder.fcmp_ordered(">", left, right), yes, no)

    return value(value, types.float64, then, otherwise), generate


@intrinsic
def split_exponent(typing: Any, value: Any) -> Any:
    """(m, e) with value = m * 2**e and 1 <= m < 2: long products need no logarithm per factor."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        whole = _like(kind, ir.IntType(64))
        bits = builder.bitcast(arguments[0], whole)
        mantissa = builder.or_(builder.and_(bits, whole((1 << 52) - 1)), whole(1023 << 52))
        exponent = builder.sub(builder.lshr(bits, whole(52)), whole(1023))
        parts = [builder.bitcast(mantissa, kind), builder.sitofp(exponent, kind)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(value, 2)(value), generate


def _elementwise(name: str) -> Any:
    def define(typing: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            kind = arguments[0].type
            full_name = f"llvm.{name}.{f'v{LANES}' if kind == _VECTOR else ''}f64"
            function = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(kind, [kind]), full_name
            )
            return builder.call(function, arguments)

        return value(value), generate

    define.__name__ = name
    return intrinsic(define)


log = _elementwise("log")
sqrt = _elementwise("sqrt")


def _arithmetic(operations: tuple[Callable[..., Any], ...], instruction: str) -> None:
    def typer(context: Any) -> Any:
        return lambda a, b: _lanes if _lanes in (a, b) and {a, b} <= {_lanes, types.float64} else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*(_spread(builder, each, _VECTOR) for each in arguments))

    for operation in operations:
        type_callable(operation)(typer)
        for operands in ((_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes)):
            lower_builtin(operation, *operands)(generate)


_arithmetic((operator.add, operator.iadd), "fadd")
_arithmetic((operator.sub, operator.isub), "fsub")
_arithmetic((operator.mul, operator.imul), "fmul")
_arithmetic((operator.truediv, operator.itruediv), "fdiv")
