"""`oracle`: the switching model given the true matrix and volatility, and fitted on the true states."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.errors import InputError
from marketmood.core.observations import Observations
from marketmood.regimes import markov
from marketmood.regimes.method import Fit, Parameters, Sample
from marketmood.regimes.roles import Role
from marketmood.regimes.switching import symptoms
from marketmood.regimes.switching.forms import sentiment_forms
from marketmood.regimes.switching.full_fit import common_scaling, fit_full, joined_series
from marketmood.regimes.switching.inference import SwitchingInference
from marketmood.regimes.switching.options import OracleOptions, SwitchingOptions
from marketmood.regimes.switching.parameters import parameters_of
from marketmood.regimes.switching.search import settle, with_each_dof
from marketmood.regimes.switching.series import Series, carried
from marketmood.regimes.switching.starts import FIRST_DOF
from marketmood.regimes.switching.steps import Solution

_LEAST_VOLATILITY = 0.05  # against the typical one
_RECOGNISED = 8  # opening prices by which the fitted series is known again


class Oracle(OracleOptions, SwitchingInference):
    role: ClassVar[Role] = "oracle"

    def fit(self, sample: Sample) -> Fit:
        assert sample.labels is not None
        transition = (
            _counted(sample.labels, sample.states) if sample.transition is None else sample.transition
        )
        # The volatility form's states are the volatility, so that truth would leave it nothing to find.
        truth = sample.columns.get("volatility", sample.volatility) if self.form != "volatility" else None
        known: Parameters = {}
        if truth is not None:
            if not (np.isfinite(truth).all() and truth.min() >= 0 and np.median(truth) > 0):
                raise InputError("volatility should be finite, never negative, and mostly above 0")
            known["typical_volatility"] = np.median(truth)
            if "volatility" not in sample.columns:
                known |= {"fitted_volatility": truth, "fitted_opening": carried(sample.prices[:_RECOGNISED])}
        sample = replace(
            sample, volatility=None if truth is None else _relative(truth[: len(sample.prices)], known)
        )
        fitted = self._emissions(sample)
        parameters = (
            fitted.parameters | known | {"transition": transition, "start": markov.stationary(transition)}
        )
        if "draw_weights" in parameters and parameters["substeps"] == 1:
            parameters["draws_transition"] = transition[..., None] * np.ones(len(parameters["draw_weights"]))
        return Fit(parameters, fitted.converged, fitted.iterations)

    def known_volatility(self, parameters: Parameters, seen: Observations) -> Floats | None:
        if "typical_volatility" not in parameters:
            return None
        if "volatility" in seen.columns:
            return _relative(seen.columns["volatility"], parameters)
        fitted, opening = parameters.get("fitted_volatility", ()), carried(seen.prices[:_RECOGNISED])
        if len(seen) <= len(fitted) and np.allclose(
            opening, parameters["fitted_opening"][: len(opening)], 1e-3, 0
        ):
            return _relative(fitted[: len(seen)], parameters)
        raise InputError(
            "this oracle was given the true volatility, and needs it for these prices too; "
            "pass a frame with the columns price and volatility"
        )

    def _emissions(self, sample: Sample) -> Fit:
        assert sample.labels is not None
        options = SwitchingOptions.parse(self.model_dump())
        if self.form != "sentiment":
            return fit_full([sample], options)
        scaling = common_scaling([sample], options)
        series = joined_series([sample], [scaling])._replace(labels=sample.labels[1:].astype(np.int64))
        # A state that the labels lack takes its level from the prior, which continues the others' spacing.
        states, counted = sample.states, _counted(sample.labels, sample.states)
        starts = [
            Solution(form, np.zeros(states), 0.0, np.ones(states), counted, FIRST_DOF)
            for form in sentiment_forms(self.levels, self.noise)
        ]
        best = settle(series, with_each_dof(settle(series, starts, options)[0]), options)[0]
        # The full model takes state 0 to be the most bullish, and the plain one follows any labels.
        if self.signals or (best.drift[0] > best.drift[-1] and _needs_more(series, best, sample)):
            return fit_full([sample], options, best)
        return Fit(parameters_of(best, scaling, np.arange(states)), best.converged, best.iterations)


def _needs_more(series: Series, best: Solution, sample: Sample) -> bool:
    residuals = (series.move + best.reversion * series.level - best.drift[series.labels])[
        series.inverse_noise > 0
    ]
    gaps = np.isnan(sample.prices).any() or symptoms.idle_share(series.move)
    return bool(
        gaps
        or symptoms.overshoots(residuals / best.scale.mean())
        or symptoms.clustering(residuals)
        or symptoms.lags(residuals, best.reversion)
    )


def _relative(volatility: Floats, parameters: Parameters) -> Floats:
    return np.maximum(np.nan_to_num(volatility / parameters["typical_volatility"], nan=1), _LEAST_VOLATILITY)


def _counted(labels: Ints, states: int) -> Floats:
    """Counted moves, with one more spread over each row so that no move is impossible."""
    counts = np.bincount(labels[:-1] * states + labels[1:], minlength=states**2).reshape(states, states)
    return (counts + 1 / states) / (counts.sum(axis=1, keepdims=True) + 1)
