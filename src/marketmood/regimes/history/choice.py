"""The form and the number of states that suit a series, with "no regimes" as a candidate.

Each form is judged by its gain in log evidence over its own one-state model. States count as regimes only if
they persist: a mixture that is drawn afresh each step merely describes the tails of a random walk.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.method import Fit
from marketmood.regimes.switching.method import Switching
from marketmood.regimes.switching.search import search
from marketmood.regimes.switching.series import Scaling, Series, training_series
from marketmood.regimes.switching.steps import Solution, improve

MOST_STATES = 5
_CHOICE_ROWS = 32_768  # longer series are sampled
_FIRST_MARGIN = 6.0  # log evidence that regimes need over none
_LEAST_STAY = 0.5
_MIXTURE_STEPS = 6
_JUMP = 6.0  # in the scaling's unit: no smaller move is capped
_NEIGHBOURS = 10  # moves on each side that a jump is judged against


class Trial(NamedTuple):
    form: str
    states: int
    gain: float  # in log evidence, over one state
    persistent: bool


class Choice(NamedTuple):
    method: Switching
    states: int
    fit: Fit
    trials: list[Trial]


def choose(prices: Floats, form: str = "auto", states: int | None = None, sampled: bool = False) -> Choice:
    """Choose what is not given, and fit it: on all prices, or if `sampled` on a bounded sample of them."""
    trials: list[Trial] = []
    best, bar = None, _FIRST_MARGIN if states is None else -np.inf
    for name in ("volatility", "sentiment") if form == "auto" else (form,):
        # With a noise of their own, sentiment states could pass off volatility as their gain.
        for trial in _trials(Switching.parse({"form": name, "noise": "shared"}), prices, states):
            trials.append(trial)
            if trial.gain > bar and (trial.persistent or states):
                best, bar = trial, _to_beat(trial.gain)
            elif best and trial.gain < bar / 2:
                break
        # Even with the states given, only clear evidence makes them sentiment.
        bar = max(bar, _FIRST_MARGIN)
    method = Switching.parse({"form": best.form if best else "volatility" if form == "auto" else form})
    count, scaling = best.states if best else 1, method.scaling(prices)
    series = _training(prices, method, scaling)
    winner = search(series.thinned(_CHOICE_ROWS) if sampled else series, count, method)
    return Choice(method, count, method.ordered(winner, scaling), trials)


def _training(prices: Floats, method: Switching, scaling: Scaling) -> Series:
    series = training_series(prices, scaling)
    return _with_jumps_capped(series) if method.form == "volatility" else series


def _with_jumps_capped(series: Series) -> Series:
    """A lone jump is cut to five times the third largest move around it, so that it counts as a tail event.

    At full size it would get a state of its own. One visit says nothing of that state's lifetime, which would
    then be that of the others: weeks of moves as large as the jump.
    """
    rows = np.flatnonzero(series.inverse_noise)
    sizes = np.abs(series.move[rows])
    large = np.flatnonzero(sizes > _JUMP)
    around = np.pad(sizes, _NEIGHBOURS)[large[:, None] + np.arange(2 * _NEIGHBOURS + 1)]
    caps = np.maximum(5 * np.sort(around)[:, -4], _JUMP)  # the jump itself is the largest
    move = series.move.copy()
    move[rows[large]] = move[rows[large]].clip(-caps, caps)
    return series._replace(move=move)


def _to_beat(gain: float) -> float:
    """A larger model must add a hundredth, or a long series would buy a state for every small misfit."""
    return gain + max(1.0, 0.01 * gain)


def _trials(method: Switching, prices: Floats, states: int | None) -> Iterator[Trial]:
    """More and more states, until one more gains nothing."""
    if states == 1:
        return
    series = _training(prices, method, method.scaling(prices)).thinned(_CHOICE_ROWS)
    baseline, previous = search(series, 1, method).evidence, -np.inf
    for count in [states] if states else range(2, MOST_STATES + 1):
        fitted = search(series, count, method)
        gain = fitted.evidence - baseline
        yield Trial(method.form, count, gain, _persists(series, fitted, method))
        if gain < max(_to_beat(previous), 0):
            return
        previous = gain


def _persists(series: Series, fitted: Solution, method: Switching) -> bool:
    """Whether the chain beats the same states drawn afresh each step, by well over Schwarz's penalty."""
    states, memoryless = len(fitted.drift), fitted
    for _ in range(_MIXTURE_STEPS):
        shares = (memoryless.visits + 0.1) / (memoryless.visits + 0.1).sum()
        memoryless = memoryless._replace(transition=np.tile(shares, (states, 1)))
        memoryless = improve(series, [memoryless], 1, 0, method.shrinkage)[0]
    penalty = 0.5 * (states - 1) ** 2 * np.log(1 + series.observed)
    lasting = fitted.visits @ fitted.transition.diagonal() > _LEAST_STAY * series.observed
    return bool(lasting and fitted.log_likelihood - memoryless.log_likelihood > penalty + _FIRST_MARGIN / 2)
