"""`path`: volatility as a function of the path so far, read from whole bars where there are any.

The log scale is linear in the logs of exponential averages of moves and ranges, in averages of signed returns
and of unusual volume, and in the surprises of earlier quarters. The weights have a normal prior. It is
centred on the defaults in `prior.py` or, among several series, on what those have in common.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.method import Fit
from marketmood.returns.bars import RANGE, RETURN, TIME, VOLUME
from marketmood.returns.forecaster import NOISE_FLOOR, Filter, Forecaster, Parameters, Train, typical_move
from marketmood.returns.optimising import Climber
from marketmood.returns.options import WindowOptions
from marketmood.returns.path import calendar, prior
from marketmood.returns.path.filter import INPUTS, PathFilter
from marketmood.returns.path.likelihood import HIGH, LOW, NAMES, law_of, log_likelihood

# The prior's standard deviations for a large stock's daily bars, by the start of a weight's name.
_SPREADS = {
    "level": 0.3,
    "event_": 0.15,
    "event": 0.5,
    "drift": 0.02,
    "momentum": 0.012,
    "log_": 0.3,
    "skew": 0.035,
}
_SPREAD = 0.02
_IS_ECHO = np.array([name.endswith(calendar.ECHOES) for name in NAMES])
_RARE = -5.5  # the log odds of an event where nothing foretells one
_WIDENINGS = (3, 9)  # for other series; the evidence picks one


class Sample(NamedTuple):
    """A series as the fit sees it: the steps with a move."""

    fixed: Parameters  # all but the weights
    design: Floats
    moves: Floats
    ranges: Floats

    @property
    def kind(self) -> tuple[str, bool]:
        return self.fixed["inputs"], self.fixed["daily"]


class Posterior(NamedTuple):
    weights: Floats
    information: Floats  # the data's part of the precision
    freedom: float  # the effective number of parameters
    log_evidence: float
    converged: bool
    passes: int


class PathDependent(WindowOptions, Forecaster):
    def fit(self, train: Train) -> Fit:
        sample = sample_of(train.bars[-self.window :])
        centre = train.shared(_common_weights).get(sample.kind, default_weights(sample.fixed["inputs"]))
        found = _best_posterior(sample, centre)
        weights = {
            name: weight
            for name, weight, used in zip(NAMES, found.weights.tolist(), _used(sample), strict=True)
            if used
        }
        return Fit(
            weights
            | sample.fixed
            | {"range_rule": _range_rule(sample, found.weights), "freedom": found.freedom},
            found.converged,
            found.passes,
        )

    def start(self, parameters: Parameters, rng: np.random.Generator) -> Filter:
        return PathFilter(parameters)


def sample_of(bars: Floats) -> Sample:
    returns, times = bars[:, RETURN], bars[:, TIME]
    moved, dated = returns != 0, not np.isnan(times[0])
    step = float(np.median(np.diff(times))) if dated else 1.0
    slots = calendar.slots_in_cycle(step) if dated else 1
    seen, typical = calendar.slots_of(times, slots), typical_move(returns)
    present = {kind: np.mean(~np.isnan(bars[moved, columns[0]])) > 0.2 for kind, columns in INPUTS.items()}
    cycle = np.ones((3, slots))
    for row, sizes in enumerate([np.where(moved, np.abs(returns), np.nan), bars[:, RANGE]]):
        if not row or present["range"]:
            middle = np.nanmedian(sizes)
            cycle[row] = np.exp(
                calendar.cycle(np.log(sizes + 0.3 * middle), seen, slots) * (1.1 if row else 1.3)
            )
            cycle[row] *= np.nanmean(np.minimum(sizes / cycle[row, seen], 15 * max(middle, typical)))
    cycle[2] = calendar.cycle(bars[:, VOLUME], seen, slots)
    fixed: Parameters = {
        "inputs": " ".join(["close", *(kind for kind in INPUTS if present[kind])]),
        "daily": 0.9 <= step < 2,
        "step_days": step,
        "cycle": cycle,
        "next_slot": calendar.successors(seen, slots),
        "first_size": float(np.clip(np.abs(returns / cycle[0, seen])[moved][:30].mean(), 0.2, 5)),
        "min_scale": NOISE_FLOOR * typical,
    }
    design, units, still, steps = PathFilter(fixed).design(bars)
    fixed["still_weights"] = _still_weights(still, ~moved)
    return Sample(fixed, design[moved], (returns / units)[moved], steps[moved, 1])


def default_weights(inputs: str) -> Floats:
    return np.array([prior.WEIGHTS[name][prior.INPUTS.index(inputs)] for name in NAMES])


def posterior(
    sample: Sample, centre: Floats, spreads: Floats, start: Floats, used: np.ndarray | None = None
) -> Posterior:
    """The mode, with Laplace's approximation to the evidence. Weights that are not `used` stay at zero."""
    used = _used(sample) if used is None else used
    low, high, centre = LOW * used, HIGH * used, centre * used
    climber = Climber(
        lambda weights: log_likelihood(weights, sample.design, sample.moves), low, high, centre, spreads**-2
    )
    best = climber.maximise(start)
    information = climber.slopes.T @ climber.slopes * np.outer(used, used)
    gains = np.linalg.eigvalsh(information * np.outer(spreads, spreads))
    evidence = best.log_likelihood * len(sample.moves) - 0.5 * np.log1p(gains).sum()
    return Posterior(
        best.point, information, float((gains / (1 + gains)).sum()), evidence, best.converged, climber.passes
    )


def _best_posterior(sample: Sample, centre: Floats) -> Posterior:
    """The evidence says whether the series has a firm's reporting dates, and how wide the prior should be."""
    centre, used = _for_step(sample, centre), _used(sample)
    forms = [(np.where(np.array(NAMES) == "event", _RARE, centre), used & ~_IS_ECHO)]
    if sample.fixed["daily"]:
        forms.append((centre, used))
    found = [posterior(sample, mean, _spreads(sample, 1), mean, free) for mean, free in forms]
    best, (centre, used) = max(zip(found, forms, strict=True), key=lambda pair: pair[0].log_evidence)
    for widening in _WIDENINGS:
        found.append(posterior(sample, centre, _spreads(sample, widening), best.weights, used))
        if found[-1].log_evidence <= best.log_evidence:
            break
        best = found[-1]
    return best._replace(passes=sum(one.passes for one in found))


def _for_step(sample: Sample, centre: Floats) -> Floats:
    """The drift, in scales, grows with the root of the step's length."""
    return np.where(np.array(NAMES) == "drift", centre * _root_step(sample), centre)


def _root_step(sample: Sample) -> float:
    return 1.0 if sample.fixed["daily"] else min(sample.fixed["step_days"] * 5 / 7, 60) ** 0.5


def _spreads(sample: Sample, widening: float) -> Floats:
    usual = np.array(
        [next((_SPREADS[start] for start in _SPREADS if name.startswith(start)), _SPREAD) for name in NAMES]
    )
    usual[[NAMES.index("drift"), NAMES.index("skew")]] *= max(_root_step(sample), 1)
    return np.minimum(usual * widening, 2.0)


def _used(sample: Sample) -> np.ndarray:
    """Which weights have an input."""
    absent = tuple(kind for kind in INPUTS if kind not in sample.fixed["inputs"])
    if "range" in absent:
        absent += ("gap",)
    return ~(np.array([name.startswith(absent) for name in NAMES]) | (_IS_ECHO & (not sample.fixed["daily"])))


def _common_weights(series: Sequence[Floats]) -> dict[tuple[str, bool], Floats]:
    """For each kind of series, the mean about which their weights scatter. The defaults are its prior."""
    sums: dict[tuple[str, bool], tuple[Floats, Floats, Floats]] = {}
    for bars in series:
        sample = sample_of(bars)
        default, spreads = default_weights(sample.fixed["inputs"]), _spreads(sample, 1)
        centre, wide = _for_step(sample, default), _spreads(sample, _WIDENINGS[0])
        own = posterior(sample, centre, wide, centre)
        # What the series says of the common mean, once its own scatter about it is allowed for.
        gradient = (own.information + np.diag(wide**-2)) @ (own.weights - centre * _used(sample))
        blur = np.linalg.inv(np.eye(len(NAMES)) + own.information * spreads**2)
        _, precision, pull = sums.get(sample.kind, (default, np.diag((1.5 * spreads) ** -2), 0 * default))
        sums[sample.kind] = default, precision + blur @ own.information, pull + blur @ gradient
    learned = np.array(NAMES) != "drift"  # Series move together, so many tell little more of it than one.
    return {
        kind: default + learned * np.linalg.solve(precision, pull)
        for kind, (default, precision, pull) in sums.items()
    }


def _range_rule(sample: Sample, weights: Floats) -> Floats:
    """For simulations: the range's weights on the scale and on the move, and the spread of its log."""
    scale = np.exp(law_of(weights, sample.design).log_scale)
    known = (sample.ranges < 10 * scale) & (np.abs(sample.moves) < 10 * scale)
    if known.sum() < 10:
        return np.array([0.6, 0.4, 0.3])
    ranges, sizes = (sample.ranges / scale)[known], (np.abs(sample.moves) / scale)[known]
    on_move = float(
        np.clip(np.cov(ranges, sizes)[0, 1] / (sizes.var() + 1e-9), 0, 0.8 * ranges.mean() / sizes.mean())
    )
    expected = ranges.mean() + on_move * (sizes - sizes.mean())
    return np.array(
        [ranges.mean() - on_move * sizes.mean(), on_move, min(np.log(ranges / expected).std(), 0.6)]
    )


def _still_weights(shares: Floats, still: np.ndarray) -> Floats:
    """The chance of no move is a weighted mean of the columns of `shares` and of zero, found by EM."""
    if not still.any():
        return np.array([0.0, 0.0, 0.25, 0.25])  # so that the model can follow a price that begins to stick
    chances = np.column_stack([shares, np.zeros(len(still))])
    chances[~still] = 1 - chances[~still]
    weights = np.array([0.1, 0.1, 0.3, 0.4, 0.1])
    for _ in range(40):
        weights = (weights * ((1 / (chances @ weights)) @ chances) + 0.01) / (len(still) + 0.05)
    return weights[:-1]
