"""Random numbers and elementary functions without calls or branches, so that loops over particles vectorise.

numba's `log`, `exp` and generators are library calls, which take one number at a time.
"""

import math

import numpy as np
from numpy import uint64

from marketmood.compiled import kernel

# Regrouping sums lets them vectorise. The order is fixed at compilation, so results still repeat exactly.
FAST = {"contract", "reassoc", "nnan", "nsz"}
_LOG_2 = math.log(2)
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
# Power series, highest term first.
_ATANH = tuple(2 / k for k in range(15, 0, -2))
_EXP = tuple(1 / math.factorial(k) for k in range(11, -1, -1))
_SINE = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(15, 0, -2))


@kernel(inline="always")
def next_word(a: uint64, b: uint64, c: uint64, counter: uint64) -> tuple[uint64, uint64, uint64, uint64]:
    """One step of Doty-Humphrey's SFC64, as in NumPy: 64 random bits, then the new state."""
    word = a + b + counter
    return word, b ^ (b >> uint64(11)), c + (c << uint64(3)), ((c << uint64(24)) | (c >> uint64(40))) + word


@kernel(fastmath={"contract"}, forceinline=True)
def _series(terms: tuple[float, ...], x: float) -> float:
    total = terms[0]
    for k in range(1, len(terms)):
        total = total * x + terms[k]
    return total


@kernel(fastmath={"contract"}, forceinline=True)
def log(x: float) -> float:
    """For positive, normal x; the error is below 1e-13."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    return exponent * _LOG_2 + ratio * _series(_ATANH, ratio * ratio)


@kernel(fastmath={"contract"}, forceinline=True)
def exp(x: float) -> float:
    """For x up to 700, with a relative error below 1e-13. Anything below -600 counts as -600."""
    x = x if x > -600.0 else -600.0
    exponent = np.floor(x * (1 / _LOG_2) + 0.5)
    power = np.int64((np.int64(exponent) + 1023) << 52).view(np.float64)
    return power * _series(_EXP, x - exponent * _LOG_2)


@kernel(fastmath={"contract"}, forceinline=True)
def normal_pair(word: uint64) -> tuple[float, float]:
    """Two independent standard normals, by Box and Muller's method."""
    radius = math.sqrt(-2 * log((np.int64(word >> uint64(32)) + 0.5) * 2.0**-32))
    # The angle covers half a circle, where the cosine is positive, and one more bit picks the half.
    angle = ((np.int64(word & uint64(2**31 - 1)) + 0.5) * 2.0**-31 - 0.5) * math.pi
    sine = angle * _series(_SINE, angle * angle)
    cosine = math.sqrt(abs(1 - sine * sine))
    return radius * sine, radius * (cosine if word & uint64(2**31) else -cosine)


@kernel(inline="always")
def count_bits(word: uint64) -> int:
    word -= (word >> uint64(1)) & uint64(0x5555555555555555)
    word = (word & uint64(0x3333333333333333)) + ((word >> uint64(2)) & uint64(0x3333333333333333))
    word = (word + (word >> uint64(4))) & uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * uint64(0x0101010101010101)) >> uint64(56)))
