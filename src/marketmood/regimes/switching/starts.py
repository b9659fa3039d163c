"""Where EM starts. Starts come from the data and use no random numbers, so a fit depends on no seed."""

from collections.abc import Iterator, Sequence

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.numerics.lanes import LANES
from marketmood.regimes.switching.forms import VOLATILITY, Form, even_steps
from marketmood.regimes.switching.series import Series
from marketmood.regimes.switching.steps import Solution

FIRST_DOF = 7
# Steps averaged to see a state through the noise, for states from fleeting to long-lived.
_DRIFT_WINDOWS = (1, 4, 16, 256)
_SIZE_WINDOWS = (6, 32)


def sticky(states: int, leave: float) -> Floats:
    if states == 1:
        return np.ones((1, 1))
    transition = np.full((states, states), leave / (states - 1))
    np.fill_diagonal(transition, 1 - leave)
    return transition


def sentiment_starts(series: Series, states: int, form: Form, restarts: int) -> Iterator[Solution]:
    """Drifts that span the smoothed returns, under reversions from slow to fast."""
    count = -(-restarts // LANES) * LANES // len(_DRIFT_WINDOWS)
    for window in _DRIFT_WINDOWS:
        move, level = _averages(series, window)
        # The reversion at which the spread of levels alone would explain the spread of the drift.
        natural = np.sqrt(max(move.var() - 0.8 / window, 0.01) / max(level.var(), 1.0))
        if window == _DRIFT_WINDOWS[-1]:
            # In long-lived states the price has come to rest, so there is no drift to go by.
            natural = 4 / window
        transition, scale = sticky(states, 0.5 / window), 0.8 if window > 1 else 0.5
        reversions = np.minimum(natural * 0.15 * 16 ** (np.arange(count) / (count - 1)), 0.5)
        low, high = _range(move + reversions[:, None] * level)
        drifts = ((high + low) / 2 + 0.4 * (high - low) * even_steps(states)[:, None]).T
        for reversion, drift in zip(reversions, drifts, strict=True):
            yield Solution(form, drift, reversion, np.full(states, scale), transition, FIRST_DOF)


def rearrangements(series: Series, best: Solution, forms: Sequence[Form]) -> Iterator[Solution]:
    """Ways out of the optima that EM cannot leave: all levels one gap off, or two states on one level."""
    states = len(best.drift)
    drift = np.sort(best.drift)[::-1]
    move, level = _averages(series, 8)
    pushes = np.sort(move + best.reversion * level)[::-1]
    fresh = afresh(best)
    gap = (drift[0] - drift[-1]) / (states - 1)
    for form in forms:
        yield best._replace(form=form)
        if form.centred:
            widest = np.abs(drift).max()
            drifts = [factor * widest * even_steps(states) for factor in (0.6, 1, 1.6)]
            # Among many states, a reversion that is too slow is made up for by switching with the level.
            yield fresh._replace(
                form=form, drift=1.1 * widest * even_steps(states), reversion=1.5 * best.reversion
            )
        elif form.even:
            drifts = [drift + gap, drift - gap]
            drifts += [drift[0] + 2 * (drift - drift[0]), drift[-1] + 2 * (drift - drift[-1])]
        else:
            drifts = [pushes[((np.arange(states) + 0.5) / states * len(pushes)).astype(int)]]
            drifts += _moved_states(drift, best.visits[np.argsort(-best.drift)], pushes)
        yield from (fresh._replace(form=form, drift=each) for each in drifts)


def afresh(best: Solution) -> Solution:
    """With nothing that ties a state's matrix row or scale to its place, so that the drifts can be moved."""
    states, leave = len(best.drift), float(np.clip(1 - best.transition.diagonal().mean(), 0.001, 0.6))
    return best._replace(transition=sticky(states, leave), scale=np.full(states, best.scale.mean()))


def idle(best: Solution, form: Form) -> Solution:
    """For a series that never leaves the middle state."""
    states = len(best.drift)
    drift, scale = form.gap * (states - 1) * even_steps(states), np.full(states, 0.8)
    return best._replace(form=form, drift=drift, scale=scale, transition=sticky(states, 1e-4))


def volatility_starts(series: Series, states: int, restarts: int) -> Iterator[Solution]:
    """Scales that span the size of returns over short and long windows."""
    moves = series.moves
    centre = float(np.median(moves)) if len(moves) else 0.0
    sizes = series._replace(move=np.abs(series.move - centre))
    count = -(-restarts // (2 * LANES)) * LANES // len(_SIZE_WINDOWS)
    for window in _SIZE_WINDOWS:
        low, high = np.log(np.maximum(_range(_averages(sizes, window)[0]), 0.1))
        for i, stretch in enumerate(np.linspace(0.25, 0.55, count)):
            scale = np.exp((high + low) / 2 - stretch * (high - low + 0.1) * even_steps(states))
            transition = sticky(states, 0.4 / window)
            yield Solution(VOLATILITY, np.full(states, centre), 0.0, scale, transition, (7, 13)[i % 2])


def _moved_states(drift: Floats, visits: Floats, pushes: Floats) -> list[Floats]:
    """Take away the state that is least missed, and put it where it may be needed."""
    gaps = -np.diff(drift)
    nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    rest = np.delete(drift, np.argmin(visits * nearest**2))
    misses = pushes[:, None] - rest
    owner = np.abs(misses).argmin(axis=1)
    widest = np.bincount(owner, np.abs(misses).min(axis=1) ** 2, len(rest)).argmax()
    places = [pushes[0], pushes[-1], rest[widest] + 0.5, rest[widest] - 0.5]
    return [np.sort(np.append(rest, place))[::-1] for place in places]


def _averages(series: Series, window: int) -> tuple[Floats, Floats]:
    """Means of the moves and of the levels over windows that do not overlap."""
    seen = series.inverse_noise > 0
    move, level = series.move[seen], series.level[seen]
    if not len(move):
        return np.zeros(1), np.zeros(1)
    window = max(1, min(window, len(move) // 8))
    whole = len(move) // window * window
    shares = np.full(window, 1 / window)
    return move[:whole].reshape(-1, window) @ shares, level[:whole].reshape(-1, window) @ shares


def _range(values: Floats) -> Floats:
    """The lowest and highest along the last axis, without outliers."""
    margin = values.shape[-1] // 40
    return np.sort(values)[..., [margin, -1 - margin]].T
