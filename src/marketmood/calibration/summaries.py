"""The summary statistics that an estimator sees of a series. Those of prices do not depend on their unit."""

from typing import Any

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.returns.nine_moments import autocorrelation, nine_moments

_SIZE_LEVELS = np.array([0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.995, 1])
_LEVELS = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
_SPANS = (2, 5, 20, 60, 200, 600)


def path_of(series: Floats, prices: bool) -> Floats:
    """For prices, 100 times the log of their ratio to the first, whose differences are percent returns."""
    return 100 * np.log(series / series[0]) if prices else series


def summarise(series: Floats, prices: bool) -> Floats:
    """About a hundred numbers, on the size, memory and asymmetry of moves, and on the level."""
    path = path_of(series, prices)
    moves = np.diff(path)
    with np.errstate(all="ignore"):
        size = np.abs(moves)
        unit = size.mean()
        # Moves in units of their neighbours' size show a slow drift or pull that storms would drown.
        steady = (moves - moves.mean()) / (mean_around(size, np.arange(len(size)), 10, 10) + 0.05 * unit)
        parts = [
            nine_moments(moves),
            np.log([unit, moves.std() / unit, np.mean((moves * moves) ** 2) / moves.var() ** 2]),
            _quantiles(size, _SIZE_LEVELS) / unit,
            [np.mean(size == 0), moves.mean(), moves.mean() / unit],
            _volatility(size / unit),
            _memory(moves - moves.mean()),
            _memory(steady - steady.mean()),
            _leverage(moves / unit, np.log(size / unit + 0.2)),
            _level(path, unit),
            [] if prices else _phase_portrait(path),
        ]
    return np.nan_to_num(np.concatenate(parts), nan=0, posinf=0, neginf=0)


def mean_around(values: Floats, steps: Ints, before: Any, after: Any) -> Floats:
    """The mean from `before` steps earlier to `after` steps later, as far as the series reaches."""
    totals = np.append(0, np.cumsum(values))
    first, end = np.maximum(steps - before, 0), np.minimum(steps + after + 1, len(values))
    return (totals[end] - totals[first]) / (end - first)


def detrended(path: Floats) -> tuple[float, Floats]:
    """The least-squares slope per step, and what is left around that line."""
    time = np.arange(len(path)) - (len(path) - 1) / 2
    slope = float(time @ path / (time @ time))
    return slope, path - path.mean() - slope * time


def _quantiles(values: Floats, levels: Floats) -> Floats:
    return np.sort(values)[(levels * (len(values) - 1)).astype(int)]


def _blocks(values: Floats, span: int) -> Floats:
    """Sums over blocks of `span` steps, or shorter ones if that leaves fewer than four."""
    span = min(span, len(values) // 4)
    return values[: len(values) // span * span].reshape(-1, span).sum(axis=1) / span


def _volatility(size: Floats) -> list[float]:
    logs = np.log(size + 0.2)
    logs -= logs.mean()
    found = [autocorrelation(logs, range(lag, lag + 2)) for lag in (1, 3, 7, 15)]
    for span in (5, 25, 100):
        levels = np.log(_blocks(size, span) + 0.01)
        centred = levels - levels.mean()
        found += [levels.std(), np.mean(centred * centred * centred) / levels.std() ** 3]
        found += [*_quantiles(levels, _LEVELS[[1, 3, 5]])]
        found += [autocorrelation(centred, range(lag, lag + 1)) for lag in (1, 2, 4, 8)]
    return found


def _memory(centred: Floats) -> list[float]:
    """Autocorrelations, variance ratios, and how unevenly the variance is spread over the spans."""
    totals = np.cumsum(centred)
    found = [autocorrelation(centred, range(lag, lag + 1)) for lag in (1, 2, 3)]
    for span in _SPANS:
        span = min(span, len(centred) // 2)
        squares = (totals[span:] - totals[:-span]) ** 2
        found.append(np.log(squares.mean() / (span * centred.var())))
        found.append(np.log(squares @ squares / len(squares) / squares.mean() ** 2))
    return found


def _leverage(moves: Floats, log_size: Floats) -> list[float]:
    """How the last moves, summed over each span, go with the size of the next."""
    totals, found = np.append(0, np.cumsum(moves - moves.mean())), []
    for span in (1, 5, 20, 60):
        span = min(span, len(moves) // 2)
        change, after = totals[span:-1] - totals[: -span - 1], log_size[span:] - log_size.mean()
        found += [
            change @ after / np.sqrt((change @ change) * (after @ after)),
            change @ after / (change @ change),
        ]
    return found


def _level(path: Floats, unit: float) -> Floats:
    """The trend, the spread about it, the first steps, and a polynomial autoregression after Wood (2010)."""
    slope, rest = detrended(path)
    scaled = (path - path.mean()) / path.std()
    last, second, third = scaled[2:-1], scaled[1:-2], scaled[:-3]
    terms = np.array(
        [np.ones(len(last)), last, second, third, last * last, last * second, last * last * last]
    )
    weights = np.linalg.solve(terms @ terms.T + 1e-6 * np.eye(len(terms)), np.nan_to_num(terms @ scaled[3:]))
    error = (scaled[3:] - weights @ terms).std() * path.std()
    spreads = np.log([path.std(), rest.std(), rest.std() / unit, error])
    trend = [path.mean(), slope, path[: len(path) // 10].mean()]
    return np.concatenate(
        [trend, spreads, _quantiles(path, _LEVELS), _quantiles(rest, _LEVELS), weights, path[:4]]
    )


def _phase_portrait(path: Floats) -> Floats:
    """The next move at each level, after a rise and after a fall, and the steps into both extremes.

    A price wanders, so its level says little of the next move. Other series often return to the same states.
    """
    moves = np.diff(path)
    level, last, after = path[1:-1], moves[:-1], moves[1:]
    centres = np.linspace(path.min(), path.max(), 5)[:, None]
    near = np.exp(-(((level - centres) / (centres[1] - centres[0])) ** 2))
    weights = np.vstack([near * (last > 0), near * (last <= 0)])
    totals = weights.sum(axis=1)
    approaches = [
        path[np.maximum(extreme - np.arange(1, 4), 0)] - path[extreme]
        for extreme in (path.argmax(), path.argmin())
    ]
    means = [weights @ values / (totals + 0.1) for values in (after, np.abs(after), last)]
    return np.concatenate(
        [np.log(totals / len(level) + 1e-3), *means, *approaches, _quantiles(moves, _LEVELS)]
    )
