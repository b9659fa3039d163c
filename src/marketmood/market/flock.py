"""Flocking after Vicsek and others (1995).

Agents move at a fixed speed in a square whose edges wrap around. At each step each takes the mean heading of
those within a distance of 1, itself included, and turns by an angle drawn from [-noise / 2, noise / 2].
"""

import math

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.compiled import kernel
from marketmood.market.mood_options import Flocking

_WARM_UP = 300


def mean_headings(options: Flocking, steps: int, rng: np.random.Generator) -> Floats:
    """(T, 2): the mean cosine and sine of the headings. The length of a row is the flock's order."""
    # Order is lost much sooner than it is found, so the flock starts aligned.
    headings = np.full(options.agents, rng.uniform(0, 2 * math.pi))
    places = rng.uniform(0, options.side, (options.agents, 2))
    return fly(options, places, headings, _WARM_UP + steps, rng)[_WARM_UP:]


def fly(options: Flocking, places: Floats, headings: Floats, steps: int, rng: np.random.Generator) -> Floats:
    flock, side = np.column_stack([places, np.cos(headings), np.sin(headings)]), options.side
    # Cells are at least 1 wide, so neighbours lie in adjoining cells. Under three across, all cells adjoin.
    across = min(int(side), math.isqrt(4 * options.agents))
    across = across if across >= 3 else 1
    means, starts = np.zeros((steps, 2)), np.empty(across**2 + 2, np.int64)
    _fly(flock, np.empty_like(flock), starts, across, side, options.speed, options.noise, means, rng)
    return means


@kernel(_nrt=False, fastmath={"reassoc", "nsz"})
def _fly(
    flock: Floats,
    by_cell: Floats,
    starts: np.ndarray,
    across: int,
    side: float,
    speed: float,
    noise: float,
    means: Floats,
    rng: np.random.Generator,
) -> None:
    """A row of `flock` is x, y, and the cosine and sine of the heading."""
    agents, around = len(flock), min(across - 1, 1)
    for step in range(len(means)):
        _sort_by_cell(flock, by_cell, starts, across, side)
        for agent in range(agents):
            x, y = by_cell[agent, 0], by_cell[agent, 1]
            column, row = _cell(x, across, side), _cell(y, across, side)
            east = north = 0.0
            for i in range(column - around, column + around + 1):
                for j in range(row - around, row + around + 1):
                    cell = _wrapped(i, across) * across + _wrapped(j, across)
                    for other in range(np.uint64(starts[cell]), np.uint64(starts[cell + 1])):
                        dx, dy = abs(by_cell[other, 0] - x), abs(by_cell[other, 1] - y)
                        dx, dy = min(dx, side - dx), min(dy, side - dy)
                        near = dx * dx + dy * dy <= 1
                        east += near * by_cell[other, 2]
                        north += near * by_cell[other, 3]
            heading = math.atan2(north, east) + noise * (rng.random() - 0.5)
            east, north = math.cos(heading), math.sin(heading)
            flock[agent, 0], flock[agent, 1] = (x + speed * east) % side, (y + speed * north) % side
            flock[agent, 2], flock[agent, 3] = east, north
            means[step, 0] += east / agents
            means[step, 1] += north / agents


@kernel(_nrt=False)
def _sort_by_cell(flock: Floats, by_cell: Floats, starts: np.ndarray, across: int, side: float) -> None:
    """A counting sort, after which cell c has the rows from starts[c] up to starts[c + 1]."""
    for cell in range(len(starts)):
        starts[cell] = 0
    for agent in range(len(flock)):
        starts[_cell(flock[agent, 0], across, side) * across + _cell(flock[agent, 1], across, side) + 2] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    for agent in range(len(flock)):
        slot = _cell(flock[agent, 0], across, side) * across + _cell(flock[agent, 1], across, side) + 1
        for part in range(4):
            by_cell[starts[slot], part] = flock[agent, part]
        starts[slot] += 1


@kernel(forceinline=True)
def _cell(position: float, across: int, side: float) -> int:
    return min(int(position / side * across), across - 1)


@kernel(forceinline=True)
def _wrapped(cell: int, across: int) -> int:
    return cell + across * ((cell < 0) - (cell >= across))
