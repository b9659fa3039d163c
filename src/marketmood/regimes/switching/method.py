"""`switching`: the Markov-switching error-correction model, fitted by EM from prices alone."""

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.method import Fit, Sample
from marketmood.regimes.switching.inference import SwitchingInference, parameters_of
from marketmood.regimes.switching.options import SwitchingOptions
from marketmood.regimes.switching.search import search
from marketmood.regimes.switching.series import Scaling, training_series
from marketmood.regimes.switching.steps import Solution


class Switching(SwitchingOptions, SwitchingInference):
    def fit(self, sample: Sample) -> Fit:
        scaling = self.scaling(sample.prices)
        return self.ordered(search(training_series(sample.prices, scaling), sample.states, self), scaling)

    def scaling(self, prices: Floats) -> Scaling:
        # In the volatility form, changes in the noise are the states' job.
        return Scaling.measure(prices, self.noise_memory if self.form == "sentiment" else 0)

    def ordered(self, best: Solution, scaling: Scaling) -> Fit:
        order = np.argsort(-best.drift if self.form == "sentiment" else best.scale, kind="stable")
        return Fit(parameters_of(best, scaling, order), best.converged, best.iterations)
