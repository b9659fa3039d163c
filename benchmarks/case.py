"""What a speed benchmark is. A module `speed_*.py` lists its cases in `CASES`.

A contender is a function that prepares its input, importing what it needs, and returns the work to time.
Each contender runs in a process of its own, on one thread. The work may return `Units(n)`, such as the
number of EM iterations that it made, and is then timed per unit. Or it may return `Seconds(s)`, a time that
it took itself, such as the CPU time of a command.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

Contender = Callable[[], Callable[[], object]]


class Units(float):
    pass


class Seconds(float):
    pass


@dataclass(frozen=True)
class Case:
    feature: str
    size: str
    ours: Contender
    peers: dict[str, Contender] = field(default_factory=dict)
    floor: Contender | None = None
    interface: str = "API"
    warm_up: bool = True  # run once untimed first; turn off for long work that compiles nothing
