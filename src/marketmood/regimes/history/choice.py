"""The form and the number of states that suit a series, with "no regimes" as a candidate.

Each form is judged by its gain in log evidence over one state, beyond what the baseline explains: plain
autocorrelation and daily or weekly cycles. States count as regimes only if they persist: a mixture that is
drawn afresh each step merely describes the tails of a random walk.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.dates import dates_of
from marketmood.core.observations import Observations
from marketmood.regimes.baseline.autocorrelation import regress
from marketmood.regimes.baseline.model import Baseline, adjusted, cycle_factors, learn_baseline
from marketmood.regimes.baseline.session import session_factors
from marketmood.regimes.method import Fit
from marketmood.regimes.switching.method import Switching
from marketmood.regimes.switching.search import search
from marketmood.regimes.switching.series import Scaling, Series, training_series
from marketmood.regimes.switching.steps import Solution, improve

MOST_STATES = 5
_CHOICE_ROWS = 32_768  # longer series are sampled
_MARGINS = {"volatility": 6.0, "sentiment": 9.0}  # log evidence that regimes need over none
_MEMORY_MARGIN = 3.0
_LEAST_CLUSTERING = 3.0  # a z score
_SESSION_COST = 6.0  # in log evidence, for the length, phase and depth of a session that is fitted
_LEAST_STAY = 0.5
_MIXTURE_STEPS = 6
_JUMP = 6.0  # in the scaling's unit: no smaller move is capped
_NEIGHBOURS = 10  # moves on each side that a jump is judged against


class Trial(NamedTuple):
    form: str
    states: int
    gain: float  # in log evidence, over one state
    persistent: bool
    linear_gain: float  # what plain autocorrelation gains over that same state

    @property
    def lead(self) -> float:
        return self.gain - self.linear_gain


class Choice(NamedTuple):
    method: Switching
    states: int
    fit: Fit
    trials: list[Trial]


def choose(
    prices: Floats | Observations,
    form: str = "auto",
    states: int | None = None,
    sampled: bool = False,
    covariates: Sequence[str] = (),
) -> Choice:
    """Choose what is not given, and fit it: on all prices, or if `sampled` on a bounded sample of them.

    Given `Observations`, a volatility model is fitted to adjusted returns, and has the baseline among its
    parameters. Given an array, it is fitted to the returns as they are. The `covariates` have no say in the
    choice; they join the chosen model, if it has regimes.
    """
    seen = prices if isinstance(prices, Observations) else Observations(prices)
    baseline = learn_baseline(seen)
    trials: list[Trial] = []
    best, bar, solutions = None, -np.inf, {}
    for name in ("volatility", "sentiment") if form == "auto" else (form,):
        # Sentiment needs clear evidence, even with the states given, and more than volatility has.
        if states is None or trials:
            bar = max(bar, _MARGINS[name], *(trial.lead for trial in trials))
        for trial, solution in _trials(name, seen, baseline, states, bar if sampled else -np.inf):
            solutions[name, trial.states] = solution
            trials.append(trial)
            if trial.lead > bar and (trial.persistent or states):
                best, bar = trial, _to_beat(trial.lead)
            elif best and trial.gain < bar / 2:
                break
    method = Switching.parse({"form": best.form if best else "volatility" if form == "auto" else form})
    count = best.states if best else 1
    kept = baseline.parameters if method.form == "volatility" and seen is prices else {}
    values, scaling = _training_prices(adjusted(kept, seen).prices, method)
    winner = solutions.get((method.form, count))
    as_tried = method.form == "volatility" and kept is baseline.parameters
    if winner is None or not as_tried or (len(values) > _CHOICE_ROWS and not sampled):
        series = training_series(values, scaling)
        winner = search(series.thinned(_CHOICE_ROWS) if sampled else series, count, method)
    if covariates and count > 1:
        method = Switching.parse({"form": method.form, "covariates": covariates})
        fit = method.refine(replace(seen, prices=values), winner, scaling)
    else:
        fit = method.ordered(winner, scaling)
    return Choice(method, count, replace(fit, parameters=fit.parameters | kept), trials)


def _training_prices(prices: Floats, method: Switching) -> tuple[Floats, Scaling]:
    scaling = method.scaling(prices[~np.isnan(prices)])
    return _with_jumps_capped(prices, scaling) if method.form == "volatility" else prices, scaling


def _with_jumps_capped(prices: Floats, scaling: Scaling) -> Floats:
    """A lone jump is cut to five times the third largest move around it, so that it counts as a tail event.

    At full size it would get a state of its own. One visit says nothing of that state's lifetime, which would
    then be that of the others: weeks of moves as large as the jump.
    """
    series = training_series(prices, scaling)
    rows = np.flatnonzero(series.inverse_noise)
    sizes = np.abs(series.move[rows])
    large = np.flatnonzero(sizes > _JUMP)
    around = np.pad(sizes, _NEIGHBOURS)[large[:, None] + np.arange(2 * _NEIGHBOURS + 1)]
    caps = np.maximum(5 * np.sort(around)[:, -4], _JUMP)  # the jump itself is the largest
    jumps, cuts = series.move[rows[large]], np.zeros(len(prices))
    cuts[rows[large] + 1] = jumps.clip(-caps, caps) - jumps
    return prices * np.exp(scaling.unit * cuts.cumsum())


def _to_beat(gain: float) -> float:
    """A larger model must add a hundredth, or a long series would buy a state for every small misfit."""
    return gain + max(1.0, 0.01 * gain)


def _trials(
    form: str, seen: Observations, baseline: Baseline, states: int | None, hopeless: float
) -> Iterator[tuple[Trial, Solution]]:
    """More and more states, until one more gains nothing. A `hopeless` gain is tested no further."""
    if states == 1:
        return
    # With a noise of their own, sentiment states could pass off volatility as their gain.
    method = Switching.parse({"form": form, "noise": "shared"})
    prices = (adjusted(baseline.parameters, seen) if form == "volatility" else seen).prices
    series = training_series(*_training_prices(prices, method))
    if form == "sentiment":
        series = series._replace(
            inverse_noise=series.inverse_noise / cycle_factors(baseline.parameters, seen)[1:]
        )
    series = series.thinned(_CHOICE_ROWS)
    one_state, previous = search(series, 1, method).evidence, -np.inf
    linear_gain = cache(lambda: _linear_gain(series, one_state, method) if form == "sentiment" else 0.0)
    timeless = form == "volatility" and dates_of(seen.index) is None
    session_gain = cache(lambda: _session_gain(series, one_state, method) if timeless else -np.inf)
    possible = form == "sentiment" or baseline.clustering > _LEAST_CLUSTERING
    for count in [states] if states else range(2, MOST_STATES + 1):
        fitted = search(series, count, method)
        gain = fitted.evidence - one_state
        rival = linear_gain() if gain > hopeless else 0.0
        plausible = possible and gain - rival > hopeless and gain > session_gain()
        persistent = plausible and _persists(series, fitted, method)
        yield Trial(form, count, gain, persistent, rival), fitted
        if gain < max(_to_beat(previous), 0):
            return
        previous = gain


def _linear_gain(series: Series, one_state: float, method: Switching) -> float:
    """The rival pays nothing for its few weights, since it only approximates the best linear forecast."""
    line = regress(series.move, series.inverse_noise, series.level)
    if not line.weights.any():
        return 0.0
    return max(search(series._replace(move=line.residuals), 1, method).evidence - one_state, 0.0)


def _session_gain(series: Series, one_state: float, method: Switching) -> float:
    """What one state gains if its noise follows the U shape of a trading session."""
    if (factors := session_factors(series.move)) is None:
        return -np.inf
    cyclic = series._replace(inverse_noise=series.inverse_noise / factors)
    return search(cyclic, 1, method).evidence - one_state - _SESSION_COST


def _persists(series: Series, fitted: Solution, method: Switching) -> bool:
    """Whether the chain beats the same states drawn afresh each step, by well over Schwarz's penalty."""
    states, memoryless = len(fitted.drift), fitted
    for _ in range(_MIXTURE_STEPS):
        shares = (memoryless.visits + 0.1) / (memoryless.visits + 0.1).sum()
        memoryless = memoryless._replace(transition=np.tile(shares, (states, 1)))
        memoryless = improve(series, [memoryless], 1, 0, method.shrinkage)[0]
    penalty = 0.5 * (states - 1) ** 2 * np.log(1 + series.observed)
    lasting = fitted.visits @ fitted.transition.diagonal() > _LEAST_STAY * series.observed
    return bool(lasting and fitted.log_likelihood - memoryless.log_likelihood > penalty + _MEMORY_MARGIN)
