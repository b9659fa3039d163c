"""The search for the best switching model with a given number of states.

Short rounds of EM on a sample of the series weed out the starts, try rearrangements of the winner and pick
the tails. The last round runs the finalists, in each allowed form, on the whole series until they settle.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.switching.forms import sentiment_forms
from marketmood.regimes.switching.labels import Labelled, by_labelling, other_placings
from marketmood.regimes.switching.options import SwitchingOptions
from marketmood.regimes.switching.series import Series
from marketmood.regimes.switching.starts import (
    afresh,
    idle,
    rearrangements,
    sentiment_starts,
    volatility_starts,
)
from marketmood.regimes.switching.steps import DOFS, Solution, improve

SAMPLE_ROWS = 8192
_FIRST_ROUND, _ROUND = 6, 10  # EM steps in the short rounds


def search(series: Series, states: int, options: SwitchingOptions) -> Solution:
    return finalists(series, states, options)[0]


def finalists(series: Series, states: int, options: SwitchingOptions) -> list[Solution]:
    """Best first."""
    sample = series.thinned(SAMPLE_ROWS)

    def short_round(solutions: Iterable[Solution], iterations: int = _ROUND) -> list[Solution]:
        return improve(sample, list(solutions), iterations, 10 * options.tolerance, options.shrinkage)

    if options.form == "volatility":
        ranked = short_round(volatility_starts(sample, states, options.restarts), 2 * _ROUND)
        return settle(series, with_each_dof(ranked[0]), options)

    forms = sentiment_forms(options.levels, options.noise)
    plain = [form for form in forms if form.pooling == forms[0].pooling]
    ranked = short_round(sentiment_starts(sample, states, plain[-1], options.restarts), _FIRST_ROUND)
    # Each pass can put one more state in its place.
    for _ in range(states - 1):
        before = ranked[0]
        ranked = short_round(rearrangements(sample, before, plain))
        if ranked[0].log_likelihood < before.log_likelihood + 5:
            break
    # Under one shared scale, differences between the states' noise would pass for heavy tails.
    loosest = ranked[0]._replace(form=ranked[0].form._replace(pooling=forms[-1].pooling))
    dof = short_round(with_each_dof(loosest), 3)[0].dof
    leaders = [
        next((each for each in ranked if each.form == form), ranked[0]._replace(form=form)) for form in plain
    ]
    last = [
        each._replace(form=each.form._replace(pooling=pooling))
        for pooling in dict.fromkeys(form.pooling for form in forms)
        for each in leaders
    ]
    last += [ranked[0]._replace(form=plain[0]), idle(ranked[0], plain[0])]
    return settle(series, [with_dof(each, dof) for each in last], options)


def labellings(
    series: Series, ranked: list[Solution], gain: float, options: SwitchingOptions
) -> tuple[list[Solution], Floats]:
    """The best solution for each likely way of labelling the states, and the probability of that way."""
    best = ranked[0]
    if placings := other_placings(*_falling(best), best.scale.mean()):
        forms = [
            form._replace(pooling=best.form.pooling) for form in sentiment_forms(options.levels, "shared")
        ]
        starts = [afresh(best)._replace(form=form, drift=each) for each in placings for form in forms[-2:]]
        ranked = ranked + settle(series, starts, options)
    kept, weights = by_labelling([Labelled(*_falling(one), one.form, one.evidence) for one in ranked], gain)
    return [ranked[i] for i in kept], weights


def _falling(solution: Solution) -> tuple[Floats, Floats]:
    order = np.argsort(-solution.drift)
    return solution.drift[order], solution.visits[order]


def settle(series: Series, starts: Sequence[Solution], options: SwitchingOptions) -> list[Solution]:
    """Best first, once EM has converged or reached its limit."""
    fresh = [each._replace(iterations=0) for each in starts]
    return improve(series, fresh, options.iterations, options.tolerance, options.shrinkage)


def with_each_dof(solution: Solution) -> list[Solution]:
    return [with_dof(solution, dof) for dof in DOFS]


def with_dof(solution: Solution, dof: int) -> Solution:
    """Other tails, with scales that keep the bulk of the noise about as wide."""
    return solution._replace(dof=dof, scale=solution.scale * np.exp(0.8 / solution.dof - 0.8 / dof))
