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
from marketmood.regimes.switching.inference import SwitchingInference
from marketmood.regimes.switching.modes import CLEAR_GAIN
from marketmood.regimes.switching.options import SwitchingOptions
from marketmood.regimes.switching.parameters import parameters_of, plain_draw, stored
from marketmood.regimes.switching.plain import forecast_errors
from marketmood.regimes.switching.search import SAMPLE_ROWS, finalists, labellings, search
from marketmood.regimes.switching.series import Scaling, Series, training_series
from marketmood.regimes.switching.steps import Solution


class Switching(SwitchingOptions, SwitchingInference):
    def wanted_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.signals, *self.covariates)))

    def fit(self, sample: Sample) -> Fit:
        if self.wanted_columns() or np.isnan(sample.prices).any() or self.form == "participation":
            return self.fit_pooled([sample])
        scaling = self.scaling(sample.prices)
        series = training_series(sample.prices, scaling)
        moves = series.thinned(SAMPLE_ROWS).moves
        if self.form == "sentiment":
            if symptoms.clusters(moves, least=0.18) or symptoms.error_variance(moves):
                return self.fit_pooled([sample])
            return self._fit_sentiment(sample, series, scaling)
        if sample.states > 1 and (symptoms.trends(moves) or symptoms.error_variance(moves, least=0.15)):
            return self.fit_pooled([sample])
        best = search(series, sample.states, self)
        verdict = symptoms.verdict(self.form, self._gain(series, best), np.empty(0))
        return replace(self.ordered(best, scaling), verdict=verdict)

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
        """The plain model, unless its fit shows that the series needs more."""
        ranked = finalists(series, sample.states, self)
        fitted = self.ordered(ranked[0], scaling)
        errors = forecast_errors(fitted.parameters, sample.prices[:SAMPLE_ROWS])
        # States gain more than an autoregression does, and its gain costs less to find.
        gain = 1.7 * symptoms.predictability(series.moves[:SAMPLE_ROWS])
        if gain < CLEAR_GAIN:
            gain = self._gain(series, ranked[0])
        # The states' own scales may account for a milder clustering.
        clustered = symptoms.clusters(errors, least=0.02) and symptoms.clusters(series.moves[:SAMPLE_ROWS])
        if gain < CLEAR_GAIN or clustered or symptoms.overshoots(errors):
            return full_fit.fit_full([sample], self, ranked[0])
        solutions, weights = labellings(series, ranked, gain, self)
        fits = [fitted if each is ranked[0] else self.ordered(each, scaling) for each in solutions]
        draws = (
            stored(Draws.joined([plain_draw(one.parameters) for one in fits]), weights) if fits[1:] else {}
        )
        verdict = symptoms.verdict(self.form, gain, errors)
        return replace(fits[0], parameters=fits[0].parameters | draws, verdict=verdict)

    def _gain(self, series: Series, best: Solution) -> float:
        return best.evidence - search(series, 1, self).evidence if len(best.drift) > 1 else np.inf
