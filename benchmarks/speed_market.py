"""Per market step. The floor is the random draws alone: a gap, a limit and a fraction for each trader."""

from collections.abc import Callable
from functools import partial

from benchmarks.case import Case, Units

# The plain version takes the same time at every step, so a long run is timed on its start.
MOST_PLAIN_STEPS = 20_000


def ours(agents: int, steps: int) -> Callable[[], Units]:
    import marketmood as mm

    return lambda: Units(len(mm.simulate({"agents": agents, "steps": steps}, seed=11).prices))


def plain(agents: int, steps: int) -> Callable[[], Units]:
    import numpy as np

    from benchmarks.plain_market import random_states, simulate

    rng = np.random.default_rng(11)
    steps = min(steps, MOST_PLAIN_STEPS)
    return lambda: Units(len(simulate(random_states(steps, (0.95, 0.98), rng), agents, rng)))


def draws(agents: int, steps: int) -> Callable[[], Units]:
    import numpy as np

    rng, buffer = np.random.Generator(np.random.SFC64(11)), np.empty(100_000)

    def work() -> Units:
        for draw in (rng.standard_exponential, rng.standard_normal, rng.random):
            draw(out=buffer)
        return Units(len(buffer) / (agents / 10))

    return work


CASES = [
    Case(
        "simulate",
        f"{agents:,} agents, {steps:,} steps",
        partial(ours, agents, steps),
        {"NumPy": partial(plain, agents, steps)},
        partial(draws, agents, steps),
    )
    for agents, steps in (
        (100, 300),
        (100, 1_000_000),
        (1000, 1000),
        (1000, 1_000_000),
        (10_000, 2000),
        (100_000, 300),
    )
]
