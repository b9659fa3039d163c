"""How many cores the numerical libraries, and the commands' own threads, may use."""

import os

# The matrices here are too small to gain from more, and one thread makes every sum add up in the same order.
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")}
ONE_THREAD |= {"VECLIB_MAXIMUM_THREADS": "1", "ARROW_IO_THREADS": "1"}
# Arrow's allocator would start a thread, and a process with threads is not safe to fork.
ONE_THREAD["JE_ARROW_MALLOC_CONF"] = "background_thread:false"

# Each thread holds a copy of the series' working arrays.
_MOST_THREADS = 4


def command_threads() -> int:
    """The cores that this process was allotted, which under a scheduler are fewer than the machine's."""
    allotted = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allotted or 1, _MOST_THREADS)
