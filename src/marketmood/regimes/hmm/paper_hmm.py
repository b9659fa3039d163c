"""The paper's hidden Markov model (appendix A): each state emits the price's bin with fixed probabilities.

Baum-Welch leaves the states in no particular order. They are sorted by their mean bin, highest first, and
"as_fitted" keeps the labels that they had before.
"""

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.seeds import stream
from marketmood.regimes.hmm import baum_welch
from marketmood.regimes.hmm.baum_welch import PSEUDO_COUNT, Candidate, HiddenMarkov, normalised
from marketmood.regimes.hmm.options import PaperHmmOptions
from marketmood.regimes.method import Fit, Parameters, Sample
from marketmood.regimes.price_bins import bin_edges, binned, edge_range


class PaperHmm(PaperHmmOptions, HiddenMarkov):
    def fit(self, sample: Sample) -> Fit:
        # Imported here, so that a saved model runs without scikit-learn.
        from hmmlearn.hmm import CategoricalHMM

        edges = bin_edges(sample.prices, self.bins)
        symbols = binned(sample.prices, edges)
        emissions = _Symbols(baum_welch.excerpt(symbols), self.bins)
        best = baum_welch.screen(self._starts(sample.states), emissions, self)
        # Any labelling of a random start is as likely as any other. The seed chooses that and nothing else.
        best = best.reordered(sample.rng.permutation(sample.states))

        model = CategoricalHMM(sample.states, n_features=self.bins, emissionprob_prior=1 + PSEUDO_COUNT)
        model.emissionprob_ = best.emission.T
        result = baum_welch.finish(model, best, symbols, self)
        order = np.argsort(-model.emissionprob_ @ np.arange(self.bins), kind="stable")
        fitted = Candidate(model.startprob_, model.transmat_, model.emissionprob_.T).reordered(order)
        parameters = {
            "transition": fitted.transition,
            "emission": fitted.emission.T.copy(),
            "edges": edges,
            "as_fitted": order,
            "log_likelihood": result.log_likelihood,
        }
        return Fit(parameters, result.converged, result.iterations)

    def emission(self, parameters: Parameters, prices: Floats) -> Floats:
        return parameters["emission"].T.take(binned(prices, parameters["edges"]), axis=0)

    def price_range(self, parameters: Parameters) -> tuple[float, float] | None:
        return edge_range(parameters["edges"])

    def _starts(self, states: int) -> Candidate:
        """Each state begins as a bump over the bins. The optima differ in where the states' bands meet."""
        rng = stream(0, "paper_hmm starts")
        centres = (np.arange(states)[:, None] + rng.uniform(-0.3, 1.3, (self.starts, states)).T) / states
        distance = ((np.arange(self.bins) + 0.5) / self.bins)[:, None, None] - centres
        bumps = np.exp(-0.5 * (distance * states / 0.4) ** 2) + 0.01
        return baum_welch.starts_from(normalised(bumps, 0), np.full(self.starts, 0.9))


class _Symbols:
    def __init__(self, symbols: Ints, bins: int) -> None:
        from scipy.sparse import csr_array

        steps = len(symbols)
        self.symbols = symbols
        self.tally = csr_array((np.ones(steps), (symbols, np.arange(steps))), shape=(bins, steps))

    def densities(self, parameters: Floats) -> Floats:
        return parameters.take(self.symbols, axis=0)

    def refit(self, posterior: Floats) -> Floats:
        counts = self.tally @ posterior.reshape(len(posterior), -1)
        return normalised(counts.reshape(-1, *posterior.shape[1:]), 0)
