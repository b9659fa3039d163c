"""Timing one contender in a process of its own, so that its peak memory is its own."""

import json
import resource
import subprocess
import sys
import time
from importlib import import_module
from typing import NamedTuple

from benchmarks.case import Seconds, Units

# Work is repeated, and its best time kept, until it has taken this long.
BUDGET_SECONDS = 0.5


class Measurement(NamedTuple):
    seconds: float
    megabytes: float


def measure(module: str, number: int, contender: str) -> Measurement:
    command = [sys.executable, "-m", "benchmarks.measure", module, str(number), contender]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{module}, case {number}, {contender}:\n{done.stderr}")
    return Measurement(*json.loads(done.stdout.splitlines()[-1]))


def _measure_here(module: str, number: int, contender: str) -> Measurement:
    case = import_module(module).CASES[number]
    work = {"ours": case.ours, "floor": case.floor, **case.peers}[contender]()
    if case.warm_up:
        work()
    best, deadline = float("inf"), time.perf_counter() + BUDGET_SECONDS
    while best == float("inf") or time.perf_counter() < deadline:
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        best = min(
            best,
            result if isinstance(result, Seconds) else seconds / (result if isinstance(result, Units) else 1),
        )
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return Measurement(best, peak / (1e6 if sys.platform == "darwin" else 1e3))


if __name__ == "__main__":
    print(json.dumps(_measure_here(sys.argv[1], int(sys.argv[2]), sys.argv[3])))
