"""The search for the modes of the full model's posterior.

The best start climbs to a mode. Other tails, errors in the price and a volatility chain are tried on it, and
kept if the evidence rises. Then each other spacing and labelling of the levels climbs with those parts.
"""

from dataclasses import replace

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.switching import guesses, symptoms
from marketmood.regimes.switching.climbing import PART_COST, VOLATILITIES, Climber, Peak, best_peak
from marketmood.regimes.switching.labels import other_placings, same_labels
from marketmood.regimes.switching.options import SwitchingOptions
from marketmood.regimes.switching.prior import MOST_STATES_WITH_MATRIX, Levels, Structure, Values
from marketmood.regimes.switching.rows import subdivided
from marketmood.regimes.switching.series import Series
from marketmood.regimes.switching.steps import Solution

CLEAR_GAIN = 100.0  # log evidence over one state, above which the parameters are in little doubt
_HIDDEN_SENTIMENTS = 3
_SUBSTEPS = 4
_FREQUENT = -1.7  # log odds of a switch, which is about one step in six
_FAINT_GAP = -1.1  # log of the gap between drifts over the noise
_CHANGE_GAIN = 4.0  # in log posterior
_LONG_CLIMB = 30
_SPACINGS: dict[str, list[Levels]] = {
    "auto": ["centred", "even", "free"],
    "even": ["centred", "even"],
    "free": ["free"],
}


def sentiment_peak(
    climber: Climber, structure: Structure, series: Series, options: SwitchingOptions, plain: Solution | None
) -> Peak:
    """`series` holds the climber's prices, with any gaps filled. `plain` is its EM fit, if there is one."""
    clustered, error = symptoms.clustering(series.moves) > 0, symptoms.error_variance(series.moves)
    rough = plain
    if rough is None or clustered:
        rough = guesses.rough_fit(series, structure.states, "sentiment", clustered, error)
    structure = replace(
        structure,
        volatilities=VOLATILITIES if clustered else 1,
        price_error=error > 0,
        idle_share=symptoms.idle_share(series.move),
        per_state_noise=options.noise == "per_state",
        # Where switches are frequent, the states that they lead to say as much as the levels do.
        full_matrix=1 < structure.states <= MOST_STATES_WITH_MATRIX and guesses.exit_odds(rough) > _FREQUENT,
    )
    spacings = _spacings(structure, options)
    noise = guesses.noise_values(structure, series, error)
    scale = rough.scale.mean() * np.exp(noise.get("scale", 0.0))
    peaks: list[Peak] = []
    for levels in dict.fromkeys([spacings[0], spacings[0] if rough.form.centred else spacings[-1]]):
        each = replace(structure, levels=levels)
        starts = [guesses.rough_values(each, rough, scale), *guesses.faint_values(scale)]
        peaks.append(climber.climb(each, [noise | start for start in starts], rivals=peaks))
    best = climber.with_needed_parts(best_peak(peaks))
    if best.structure.price_error and best.structure.volatilities > 1:
        # No cleaning of the series copes with both, so EM's levels may have been far off.
        each = replace(best.structure, levels=spacings[0])
        starts = [best.values | start for start in guesses.spanning_values(each, best.pulls[2])]
        best = best_peak([best, climber.climb(each, starts)])
    if options.noise == "auto" and best.structure.volatilities > 1 and best.values.get("gap", 0) > 0:
        each = replace(best.structure, per_state_noise=True)
        best = best_peak([best, climber.climb(each, [best.values], 2)])
    if options.signals:
        each = replace(best.structure, signals=len(options.signals))
        start = best.values | guesses.signal_values(
            climber.rows, climber.forecasts(best).errors, each.signals
        )
        # The states, and not its own past, may be why a signal persists.
        starts = [start, start | {"signal_on_previous": 0.0}]
        best = climber.climb(each, starts, _LONG_CLIMB)
    return best


def volatility_peak(
    climber: Climber, structure: Structure, series: Series, options: SwitchingOptions
) -> Peak:
    """Where sentiment moves the price too, it is the second chain, so that its drift passes for no noise."""
    error, trending = symptoms.error_variance(series.moves), symptoms.trends(series.moves)
    changes = series._replace(move=np.diff(series.move, prepend=0) / np.sqrt(2)) if trending else series
    structure = replace(structure, price_error=error > 0, signals=len(options.signals))
    start = guesses.noise_values(structure, series, error)
    start |= guesses.plain_values(structure, guesses.rough_fit(changes, structure.states, "volatility"))
    if trending:
        structure, pulled = replace(structure, sentiments=_HIDDEN_SENTIMENTS), options.form == "volatility"
        hidden = guesses.rough_fit(series, _HIDDEN_SENTIMENTS, "sentiment", pulled, error)
        start |= guesses.rough_values(
            structure, hidden, np.exp(start["scale"]) if pulled else hidden.scale.mean()
        )
    starts = [start]
    if options.signals and options.form == "participation":
        first_signal = climber.rows[:, -3 * len(options.signals)]
        starts = [start | guess for guess in guesses.activity_values(structure, first_signal)]
    return climber.with_needed_parts(
        best_peak([climber.climb(structure, [each], _LONG_CLIMB) for each in starts])
    )


def with_lags(climber: Climber, peak: Peak) -> tuple[Climber, Peak]:
    """Where a switch takes more than a step to show: momentum, or several steps between two prices."""
    structure, values = peak.structure, peak.values
    # Under a faint sentiment, momentum would explain the states away.
    if values.get("gap", 0) <= 0:
        return climber, peak
    each = replace(structure, momentum=True)
    nearby = [
        values | {"momentum": share, "gap": values["gap"] + np.log1p(-share)}
        for share in np.geomspace(0.03, 0.6, 8)
    ]
    promising = climber.best_of(each, nearby)[1] > peak.mode.log_posterior + 1
    if not promising and not symptoms.lags(climber.errors(peak), peak.pulls[1]):
        return climber, peak
    carried_on = climber.climb(each, nearby, _LONG_CLIMB, [peak])
    if carried_on.evidence > peak.evidence + PART_COST:
        # Without momentum, the states were bent to follow its swings, so the levels start afresh too.
        kept = {name: one for name, one in carried_on.values.items() if name != "sentiment_exit"}
        spans = guesses.spanning_values(each, carried_on.pulls[2])
        starts = [kept | span | {"momentum": share} for share in (0.3, 0.6, 0.9) for span in spans]
        carried_on = best_peak([carried_on, climber.climb(each, starts, _LONG_CLIMB, [carried_on])])
    finer = Climber(subdivided(climber.rows, _SUBSTEPS, structure.signals))
    start = guesses.finer_values(values, _SUBSTEPS)
    found = best_peak(
        [carried_on, finer.climb(replace(structure, substeps=_SUBSTEPS), [start], rivals=[carried_on])]
    )
    if found.evidence < peak.evidence + PART_COST:
        return climber, peak
    climber = climber if found is carried_on else finer
    if structure.volatilities > 1:
        # The volatility chain may only have stood in for the lag.
        found = best_peak([found, climber.climb(replace(found.structure, volatilities=1), [found.values])])
    return climber, climber.with_best_tails(found)


def with_changing_levels(climber: Climber, peak: Peak) -> Peak:
    """Where the levels wander or narrow, as they do among traders who follow a value."""
    # Under a very faint sentiment, the wandering would explain the states away.
    if peak.values.get("gap", -np.inf) < _FAINT_GAP:
        return peak
    each, values = replace(peak.structure, changing=True), peak.values
    found = climber.climb(each, [values], _LONG_CLIMB, [peak], -_CHANGE_GAIN)
    if found.mode.log_posterior < peak.mode.log_posterior + _CHANGE_GAIN:
        return peak
    # Fixed levels read a late, narrow stretch as one long middle state, and a climb seldom leaves that.
    narrowing = values | {"gap": values["gap"] - 0.2, "gap_change": -0.4, "reversion_change": 0.4}
    found = best_peak([found, climber.climb(each, [narrowing], _LONG_CLIMB, [found])])
    return found if found.evidence > peak.evidence + PART_COST else peak


def one_state_peak(climber: Climber, peak: Peak) -> Peak:
    """The same model with a single reported state. Its climb is cut short where it plainly loses."""
    structure, (drift, _, scale) = peak.structure, peak.pulls

    def climb(each: Structure, starts: list[Values]) -> Peak:
        return climber.climb(each, starts, 6, [peak], CLEAR_GAIN)

    if structure.form != "sentiment":
        return climb(replace(structure, volatilities=1), [peak.values])
    starts = [
        peak.values | {"scale": wider, "reversion": peak.values["reversion"] - slower, "offset": 0.0}
        for wider in np.log(np.hypot(scale, drift.std() * np.array([0.0, 0.5, 1, 2])))
        for slower in (0.5, 1.5)
    ]
    loose = climb(replace(structure, sentiments=1, levels="even", momentum=False, changing=False), starts)
    if loose.evidence < peak.evidence - CLEAR_GAIN / 2:
        return loose
    return best_peak(
        [loose, climb(replace(loose.structure, levels="centred"), [loose.values | {"offset": 0.0}])]
    )


def random_walk_peak(climber: Climber, none: Peak) -> Peak:
    """From the peak with one sentiment, that with no pull either."""
    structure = replace(none.structure, random_walk=True, levels="centred")
    return climber.climb(structure, [none.values | {"offset": 0.0}], 4, [none])


def with_rivals(climber: Climber, first: Peak, options: SwitchingOptions) -> list[Peak]:
    """The peak, and those of the other spacings and labellings."""
    peaks, spacings = [first], _spacings(first.structure, options)

    def add(origin: Peak, levels: Levels, positions: Floats) -> None:
        structure = replace(origin.structure, levels=levels)
        peaks.append(
            climber.climb(structure, [guesses.placed_values(origin, structure, positions)], rivals=peaks)
        )

    if first.structure.states == 1:
        return peaks
    for levels in spacings[::-1]:
        if levels != first.structure.levels:
            add(leader := best_peak(peaks), levels, leader.positions[0])
    best = best_peak(peaks)
    (positions, noise), visits = best.positions, climber.visits(best)
    # Where sentiments lie closer than the noise, draws around the modes cover the other labellings.
    if options.form != "sentiment" or np.ptp(positions) > noise * (len(positions) - 1):
        for placing in other_placings(positions, visits, noise):
            if not same_labels(positions, visits, placing):
                add(best, spacings[-1], placing)
    return peaks


def _spacings(structure: Structure, options: SwitchingOptions) -> list[Levels]:
    if structure.form != "sentiment":
        return ["even"]
    return _SPACINGS[options.levels][: 2 if structure.states < 3 else 3]  # any two levels are evenly spaced
