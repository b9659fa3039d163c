"""exp and log of a float or of eight lanes, good to about 1e-14. The C library's cannot take lanes."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import register_jitable

from marketmood.core.numerics.lanes import LANES, intrinsic, split_exponent, where_above

FUSED = {"contract"}  # the only liberty that kernels take with arithmetic: fused multiply-adds
LOG_2 = math.log(2)
_ROOT_2 = math.sqrt(2)
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(17, 0, -2))
# Adding this rounds to a whole number, and leaves that number's biased exponent in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023


@intrinsic
def _low_bits_as_exponent(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = ir.IntType(64) if value == types.float64 else ir.VectorType(ir.IntType(64), LANES)
        shifted = builder.shl(builder.bitcast(arguments[0], whole), whole(52))
        return builder.bitcast(shifted, arguments[0].type)

    return value(value), generate


@intrinsic
def any_above(typing: Any, value: Any, bound: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(value, bound), generate


@register_jitable(fastmath=FUSED, forceinline=True)
def exp(x: Any) -> Any:
    """For x up to 700. It never gives less than exp(-400), so that a filter's belief cannot vanish."""
    x = where_above(x, -400.0, x, -400.0)
    rounded = x * (1 / LOG_2) + _ROUNDER
    rest = x - (rounded - _ROUNDER) * LOG_2
    series = rest * _EXP_SERIES[0] + _EXP_SERIES[1]
    for term in _EXP_SERIES[2:]:
        series = series * rest + term
    return series * _low_bits_as_exponent(rounded)


@register_jitable(fastmath=FUSED, forceinline=True, error_model="numpy")
def log(x: Any) -> Any:
    """For x above 0. It gives about -709 for 0."""
    mantissa, exponent = split_exponent(x)
    ratio = (mantissa - _ROOT_2) / (mantissa + _ROOT_2)
    square = ratio * ratio
    series = square * _ATANH_SERIES[0] + _ATANH_SERIES[1]
    for term in _ATANH_SERIES[2:]:
        series = series * square + term
    return series * ratio + (exponent + 0.5) * LOG_2


@register_jitable(forceinline=True)
def maximum(a: Any, b: Any) -> Any:
    return where_above(a - b, 0.0, a, b)


@register_jitable(forceinline=True)
def clip(x: Any, low: float, high: float) -> Any:
    return where_above(x, high, high, where_above(x, low, x, low))
