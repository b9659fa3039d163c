"""From one or more series of observations to a fit of the full model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.observations import Observations
from marketmood.regimes.method import Fit, Sample
from marketmood.regimes.switching import guesses, modes, symptoms
from marketmood.regimes.switching import recursions as at
from marketmood.regimes.switching.averaging import Average, average, finish
from marketmood.regimes.switching.climbing import Climber
from marketmood.regimes.switching.options import SwitchingOptions
from marketmood.regimes.switching.parameters import full_parameters
from marketmood.regimes.switching.prior import Structure
from marketmood.regimes.switching.rows import Columns, rows_of, subdivided, thinned
from marketmood.regimes.switching.series import Scaling, Series, filled, training_series
from marketmood.regimes.switching.steps import Solution

MOST_STATES_WITH_COVARIATES = 8
_SEARCH_ROWS, _FINAL_ROWS = 10_240, 102_400
_FEW_GAPS = 0.05


def fit_full(samples: Sequence[Sample], options: SwitchingOptions, plain: Solution | None = None) -> Fit:
    """`plain` is the EM fit of a single sample, if there is one.

    A sample's labels are taken as known, and its volatility as a known factor on the noise and the pull.
    """
    states, columns = (
        samples[0].states,
        _columns([s.observations for s in samples], samples[0].states, options),
    )
    scaling = common_scaling(samples, options)
    own = len(samples) > 1 and options.form == "sentiment" and _apart(samples, scaling)
    scalings = _from_first_prices(samples, scaling) if own else [scaling] * len(samples)
    span = max(len(sample.prices) for sample in samples)
    rows = np.concatenate(
        [
            rows_of(s.observations, each, columns, span, s.volatility)
            for s, each in zip(samples, scalings, strict=True)
        ]
    )
    if samples[0].labels is not None:
        rows[:, at.LABEL] = np.concatenate([sample.labels for sample in samples])
    searcher, structure = Climber(thinned(rows, _SEARCH_ROWS)), _structure(rows, scaling, states, options)
    series = joined_series(samples, scalings).thinned(_SEARCH_ROWS)
    if options.form == "sentiment":
        first = modes.sentiment_peak(searcher, structure, series, options, plain)
        if not options.covariates:
            searcher, first = modes.with_lags(searcher, first)
            first = modes.with_changing_levels(searcher, first)
    else:
        first = modes.volatility_peak(searcher, structure, series, options)
    rows = subdivided(thinned(rows, _FINAL_ROWS), first.structure.substeps, len(options.signals))
    found = average(searcher, modes.with_rivals(searcher, first, options), rows, options)
    best = found.best
    parameters, errors = full_parameters(found, scaling, columns), searcher.errors(best)
    misfit = options.form == "sentiment" and bool(symptoms.misfit(errors, parameters["momentum"]))
    parameters |= {"own_reference": own, "span": span, "tempering": _tempering(best.structure, misfit)}
    verdict = symptoms.verdict(options.form, found.gain, errors, parameters["momentum"])
    return Fit(parameters, best.mode.converged, best.mode.iterations, verdict)


def refine(seen: Observations, plain: Solution, scaling: Scaling, options: SwitchingOptions) -> Fit:
    """The single best fit with the covariates, from a fit of the plain model without them."""
    columns = _columns([seen], len(plain.drift), options)
    rows = rows_of(seen, scaling, columns, len(seen))
    structure = replace(_structure(rows, scaling, len(plain.drift), options), levels="free", dof=plain.dof)
    peak = finish(
        Climber(thinned(rows, _FINAL_ROWS)), structure, guesses.plain_values(structure, plain), options
    )
    found = Average(peak, peak.draw, np.ones(1), peak.draw.transition[..., 0], np.inf)
    return Fit(full_parameters(found, scaling, columns), peak.mode.converged, peak.mode.iterations)


def common_scaling(samples: Sequence[Sample], options: SwitchingOptions) -> Scaling:
    unscaled = Scaling(0.0, 1.0, 1.0, 0.0)
    moves = joined_series(samples, [unscaled] * len(samples)).moves
    reference = np.median([each.reference for each in _from_first_prices(samples, unscaled)])
    gaps = np.mean(np.concatenate([np.isnan(sample.prices) for sample in samples]))
    # Slow changes in the noise can be tracked only in a series with few gaps, and with no faster changes.
    steady = (
        options.form == "sentiment" and gaps < _FEW_GAPS and not symptoms.clustering(moves[-_FINAL_ROWS:])
    )
    return Scaling.of_moves(moves, reference, options.noise_memory if steady else 0)


def joined_series(samples: Sequence[Sample], scalings: Sequence[Scaling]) -> Series:
    parts = [
        training_series(filled(sample.prices), scaling, sample.volatility)
        for sample, scaling in zip(samples, scalings, strict=True)
    ]
    return Series(*map(np.concatenate, zip(*parts, strict=True)))


def _tempering(structure: Structure, misfit: bool) -> float:
    """The power that the probabilities are raised to, to allow for the model itself being wrong.

    These parts only approximate the markets that need them. The powers gave about the least log loss on
    simulated markets with fundamentalists, chartists and makers.
    """
    if misfit:
        return 0.3
    if structure.changing:
        return 0.4
    return 0.6 if structure.momentum or structure.substeps > 1 else 1.0


def _structure(rows: Floats, scaling: Scaling, states: int, options: SwitchingOptions) -> Structure:
    level, sentiment = rows[rows[:, at.ERROR_VARIANCE] == 0, at.LEVEL], options.form == "sentiment"
    exit_sd = min(1 / np.sqrt(options.shrinkage), 3) if sentiment else 0.8
    chains = (states, 1) if sentiment else (1, states)
    steps = len(rows) // int(np.count_nonzero(rows[:, at.KIND] == at.FIRST))
    return Structure(options.form, *chains, level.mean(), level.std() + 1, scaling.unit, steps, exit_sd)


def _columns(seen: Sequence[Observations], states: int, options: SwitchingOptions) -> Columns:
    if options.covariates and states > MOST_STATES_WITH_COVARIATES:
        raise InputError(f"covariates can drive at most {MOST_STATES_WITH_COVARIATES} states, not {states}")
    return Columns.measure(seen, options.signals, options.covariates)


def _from_first_prices(samples: Sequence[Sample], scaling: Scaling) -> list[Scaling]:
    return [scaling.from_first_price(sample.prices) for sample in samples]


def _apart(samples: Sequence[Sample], scaling: Scaling) -> bool:
    """Whether the series' levels are better measured from each one's first price than from a common one."""
    own = _from_first_prices(samples, scaling)
    if np.ptp([each.reference for each in own]) < 6 * scaling.unit:
        return False
    apart, together = joined_series(samples, own), joined_series(samples, [scaling] * len(own))
    needs = symptoms.clustering(apart.moves) > 0, symptoms.error_variance(apart.moves)
    fits = [guesses.rough_fit(series, samples[0].states, "sentiment", *needs) for series in (apart, together)]
    return fits[0].evidence > fits[1].evidence
