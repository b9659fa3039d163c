"""`switching`: the Markov-switching error-correction model, fitted without labels.

A series with clear states and steady noise needs only the plain model, which EM fits in milliseconds. Any
other gets the full model: with a volatility chain, errors in the price, gaps, signals and covariates as
needed, and averaged over its posterior.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.observations import Observations
from marketmood.regimes.method import Fit, Sample
from marketmood.regimes.switching import full_fit, symptoms
from marketmood.regimes.switching.draws import Draws
from marketmood.regimes.switching.forms import SHARED
from marketmood.regimes.switching.inference import SwitchingInference
from marketmood.regimes.switching.labels import LOG_SCALE_NOISE, other_placings
from marketmood.regimes.switching.modes import CLEAR_GAIN
from marketmood.regimes.switching.options import SwitchingOptions
from marketmood.regimes.switching.parameters import parameters_of, plain_draw, stored
from marketmood.regimes.switching.plain import forecast_errors
from marketmood.regimes.switching.prior import MOST_STATES_WITH_MATRIX
from marketmood.regimes.switching.search import SAMPLE_ROWS, finalists, labellings, search
from marketmood.regimes.switching.series import Scaling, Series, training_series
from marketmood.regimes.switching.steps import Solution

_MILD_CLUSTERING = 0.11
_LEAST_REVERSION = 1e-4  # with less, the states may only have caught the sign of each trend


class Switching(SwitchingOptions, SwitchingInference):
    def wanted_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.signals, *self.covariates)))

    def fit(self, sample: Sample) -> Fit:
        if self.wanted_columns() or np.isnan(sample.prices).any() or self.form == "participation":
            return self.fit_pooled([sample])
        scaling = self.scaling(sample.prices)
        series = training_series(sample.prices, scaling)
        fit_plain = self._fit_sentiment if self.form == "sentiment" else self._fit_volatility
        return fit_plain(sample, series, scaling)

    def fit_pooled(self, samples: Sequence[Sample]) -> Fit:
        return full_fit.fit_full(samples, self)

    def scaling(self, prices: Floats) -> Scaling:
        # In the other forms, changes in the noise are the states' job.
        return Scaling.measure(prices, self.noise_memory if self.form == "sentiment" else 0)

    def ordered(self, best: Solution, scaling: Scaling) -> Fit:
        order = np.argsort(-best.drift if self.form == "sentiment" else best.scale, kind="stable")
        return Fit(parameters_of(best, scaling, order), best.converged, best.iterations)

    def refine(self, seen: Observations, plain: Solution, scaling: Scaling) -> Fit:
        return full_fit.refine(seen, plain, scaling, self)

    def _fit_sentiment(self, sample: Sample, series: Series, scaling: Scaling) -> Fit:
        """The plain model, unless the series or that fit shows a need for more."""
        moves = series.thinned(SAMPLE_ROWS).moves
        gain, clustering = symptoms.least_gain(moves), symptoms.clustering(moves)
        # Where the states are plain to see, their own scales may account for a mild clustering.
        if clustering > (_MILD_CLUSTERING if gain > CLEAR_GAIN else 0) or symptoms.error_variance(moves):
            return self.fit_pooled([sample])
        ranked = finalists(series, sample.states, self)
        fitted = self.ordered(ranked[0], scaling)
        errors = forecast_errors(fitted.parameters, sample.prices[:SAMPLE_ROWS])
        if gain < CLEAR_GAIN:
            # With scales of their own, the states could pass off volatility as their gain.
            gain = self._gain(series, next((one for one in ranked if one.form.pooling == SHARED), ranked[0]))
        if (
            gain < CLEAR_GAIN
            or symptoms.overlap(ranked[0].drift, ranked[0].scale)
            or ranked[0].reversion < _LEAST_REVERSION
            or (clustering and symptoms.clustering(errors, least=0.02))
            or symptoms.overshoots(errors)
            or symptoms.ages(errors, series)
            or symptoms.lags(errors, ranked[0].reversion)
        ):
            return full_fit.fit_full([sample], self, ranked[0])
        solutions, weights = labellings(series, ranked, gain, self)
        fits = [fitted if each is ranked[0] else self.ordered(each, scaling) for each in solutions]
        parameters = fits[0].parameters
        if len(fits) > 1:
            parameters = parameters | stored(
                Draws.joined([plain_draw(one.parameters) for one in fits]), weights
            )
        return replace(fits[0], parameters=parameters, verdict=symptoms.verdict(self.form, gain, errors))

    def _fit_volatility(self, sample: Sample, series: Series, scaling: Scaling) -> Fit:
        """The plain model, unless sentiment or errors disturb the returns, or the labels are in doubt."""
        moves = series.thinned(SAMPLE_ROWS).moves
        if sample.states > 1 and (symptoms.trends(moves) or symptoms.error_variance(moves, least=0.15)):
            return self.fit_pooled([sample])
        best = search(series, sample.states, self)
        order = np.argsort(best.scale)
        spare = other_placings(-np.log(best.scale[order]), best.visits[order], LOG_SCALE_NOISE)
        if spare and sample.states <= MOST_STATES_WITH_MATRIX:
            return self.fit_pooled([sample])
        verdict = symptoms.verdict(self.form, self._gain(series, best), np.empty(0))
        return replace(self.ordered(best, scaling), verdict=verdict)

    def _gain(self, series: Series, best: Solution) -> float:
        return best.evidence - search(series, 1, self).evidence if len(best.drift) > 1 else np.inf
