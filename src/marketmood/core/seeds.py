"""Random streams that depend on what they are for, never on shards, job order or the clock."""

from zlib import crc32

import numpy as np

from marketmood.core.errors import InputError


def stream(seed: int, *identity: int | str) -> np.random.Generator:
    """The generator for one purpose, such as `stream(seed, replicate, "orders")`."""
    key = tuple(crc32(part.encode()) if isinstance(part, str) else part for part in identity)
    for number in (seed, *key):
        if not isinstance(number, int | np.integer) or number < 0:
            raise InputError(f"a seed or replicate should be a whole number from 0 up, not {number!r}")
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)))
