"""Random numbers without calls or branches, so that loops over particles vectorise.

numba's generators are library calls, which take one number at a time.
"""

import math

import numpy as np
from numpy import uint64

from marketmood.core.compiled import kernel
from marketmood.core.numerics.lane_math import log

# Regrouping sums lets them vectorise. The order is fixed at compilation, so results still repeat exactly.
FAST = {"contract", "reassoc", "nnan", "nsz"}
# Power series, highest term first.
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
