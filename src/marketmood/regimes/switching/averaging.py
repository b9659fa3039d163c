"""From the modes of the full model's posterior to the weighted draws that its probabilities average over.

If the states are clear, the only doubt is in their labels, and each labelling keeps its best mode. If not,
every mode is weighted by its evidence, and replaced by draws around it. The chance that there are no states
at all pulls the probabilities toward equal shares.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.switching import recursions as at
from marketmood.regimes.switching.climbing import Climber, Peak, best_peak
from marketmood.regimes.switching.draws import Draws
from marketmood.regimes.switching.labels import Labelled, by_labelling, weights_of
from marketmood.regimes.switching.modes import CLEAR_GAIN, one_state_peak, random_walk_peak
from marketmood.regimes.switching.options import SwitchingOptions
from marketmood.regimes.switching.prior import MOST_STATES_WITH_MATRIX, Structure, Values

_MOST_SAMPLED_ROWS = 20_480
_FLEETING = 0.6  # a chance of staying
_NO_STATES_LOG_ODDS = -4.0  # low, since the user has asked for states


class Average(NamedTuple):
    best: Peak
    draws: Draws
    weights: Floats
    transition: Floats  # the centre of its posterior
    gain: float  # in log evidence, over one state or a random walk


def average(searcher: Climber, peaks: list[Peak], rows: Floats, options: SwitchingOptions) -> Average:
    """The peaks were found on the searcher's sample of the rows."""
    gain, none = _gain(searcher, best_peak(peaks))
    clear, weights = gain > CLEAR_GAIN or len(rows) > _MOST_SAMPLED_ROWS, np.ones(1)
    if len(peaks) > 1:
        labelled = [
            Labelled(p.positions[0], searcher.visits(p), p.structure.levels, p.evidence) for p in peaks
        ]
        kept, weights = by_labelling(labelled, gain, merge_forms=clear)
        peaks = [peaks[i] for i in kept]
    climber = Climber(rows)
    peaks = [finish(climber, peak.structure, peak.values, options) for peak in peaks]
    draws = Draws.joined([peak.draw for peak in peaks])
    if not clear:
        draws, weights = climber.sampled(peaks, weights)
    # A mean of logarithms, so that a few draws with fleeting states do not swamp the small entries.
    transition = np.exp(np.log(draws.transition + 1e-300) @ weights)
    transition /= transition.sum(axis=1, keepdims=True)
    if options.form == "sentiment" and gain < CLEAR_GAIN / 2:
        walk = random_walk_peak(searcher, none)
        if transition.diagonal().mean() < _FLEETING:
            # Fleeting states can stand in for lighter tails, so the walk may choose its own.
            walk = searcher.with_best_tails(walk)
        gain = min(gain, gain + none.evidence - walk.evidence)
    if share := weights_of([0, _NO_STATES_LOG_ODDS - gain])[1]:
        draws = Draws.joined([draws, _all_alike(none.draw, draws)])
        weights = np.append(weights * (1 - share), share)
    return Average(peaks[0], draws, weights, transition, gain)


def finish(climber: Climber, structure: Structure, start: Values, options: SwitchingOptions) -> Peak:
    """The last climb, with a full matrix and any covariates."""
    covariates = len(options.covariates)
    full = structure.states <= MOST_STATES_WITH_MATRIX or bool(covariates)
    structure = replace(structure, full_matrix=full, covariates=covariates)
    # Users read the covariates' effects, so those are worth more steps.
    tolerance = options.tolerance * min(len(climber.rows), 2000) * (0.5 if covariates else 10)
    return replace(climber, tolerance=tolerance).climb(structure, [start], options.iterations)


def _gain(climber: Climber, best: Peak) -> tuple[float, Peak]:
    """The log evidence for the states, and the peak with only one."""
    if best.structure.states == 1:
        return np.inf, best
    none = one_state_peak(climber, best)
    gain = best.evidence - none.evidence
    if gain < 0 and best.structure.signals:
        # That a signal is useless is no evidence against the states.
        gain = max(gain, _gain(climber, climber.climb(replace(best.structure, signals=0), [best.values]))[0])
    return gain, none


def _all_alike(one: Draws, like: Draws) -> Draws:
    """The model with one state, as states that do not differ, and so are always equally likely."""
    states = len(like.transition)
    table = np.tile(one.table, (1, states, 1))
    table[at.START] /= states
    return Draws(table, np.full((states, states, 1), 1 / states), one.second, 0 * like.effects[..., :1])
