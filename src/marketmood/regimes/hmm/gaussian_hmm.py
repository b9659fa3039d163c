"""The usual tool for regimes: each state emits Gaussian returns with its own mean and variance.

States are sorted by mean return, highest first. An outlier among the returns is treated as missing,
since a single one would otherwise claim a state for itself.
"""

from functools import cache
from typing import Any

import numpy as np

from marketmood.core.arrays import Floats, percent_returns
from marketmood.core.robust import Spread
from marketmood.core.seeds import stream
from marketmood.regimes.hmm import baum_welch
from marketmood.regimes.hmm.baum_welch import PSEUDO_COUNT, Candidate, HiddenMarkov
from marketmood.regimes.hmm.options import GaussianHmmOptions
from marketmood.regimes.markov import FLOOR
from marketmood.regimes.method import Fit, Parameters, Sample

# Added to each state's sum of squared standardised returns, so that no variance reaches zero.
PSEUDO_SQUARES = 0.01


class GaussianHmm(GaussianHmmOptions, HiddenMarkov):
    def fit(self, sample: Sample) -> Fit:
        returns = percent_returns(sample.prices)
        usual = Spread.of(returns)
        standard = (returns[usual.covers(returns)] - usual.centre) / usual.scale
        excerpt = baum_welch.excerpt(standard)
        best = baum_welch.screen(self._starts(excerpt, sample.states), _Returns(excerpt), self)

        model = _model_class()(sample.states, covars_prior=PSEUDO_SQUARES, means_weight=PSEUDO_COUNT)
        model.means_, model.covars_ = best.emission[..., None]
        result = baum_welch.finish(model, best, standard, self)
        emission = np.stack([model.means_.ravel(), model.covars_.ravel()])
        order = np.argsort(-emission[0], kind="stable")
        fitted = Candidate(model.startprob_, model.transmat_, emission).reordered(order)
        parameters = {
            "transition": fitted.transition,
            "means": usual.centre + usual.scale * fitted.emission[0],
            "variances": usual.scale**2 * fitted.emission[1],
            "usual_return": np.array(usual),
            "log_likelihood": result.log_likelihood - len(standard) * np.log(usual.scale),
        }
        return Fit(parameters, result.converged, result.iterations)

    def emission(self, parameters: Parameters, prices: Floats) -> Floats:
        returns = percent_returns(prices)
        known = Spread(*parameters["usual_return"]).covers(returns)
        # A state at a time, since NumPy is slow along a short last axis. The first price has no return.
        rows = np.zeros((len(prices), len(parameters["means"])))
        for state, moments in enumerate(zip(parameters["means"], parameters["variances"], strict=True)):
            np.multiply(_log_density(returns, *moments), known, out=rows[1:, state])
        return np.exp(rows, out=rows)

    def _starts(self, returns: Floats, states: int) -> Candidate:
        """Most starts spread the means over the returns; every fourth spreads the variances instead."""
        rng = stream(0, "gaussian_hmm starts")
        draws = rng.uniform(size=(self.starts, states + 1)).T
        shares = (np.arange(states)[:, None] + draws[1:]) / states
        by_variance = np.arange(self.starts) % 4 == 3
        means = np.where(by_variance, 0, np.quantile(returns, shares))
        variances = np.where(by_variance, 10 ** (2 * shares - 1.3), 1 / states)
        return baum_welch.starts_from(np.stack([means, variances]), 0.97 - 0.5 * draws[0] ** 2)


def _log_density(returns: Any, mean: Any, variance: Any) -> Floats:
    values = returns - mean
    values *= values
    values *= -0.5 / variance
    values -= 0.5 * np.log(2 * np.pi * variance)
    return values


class _Returns:
    def __init__(self, returns: Floats) -> None:
        self.returns = returns
        self.powers = np.stack([np.ones_like(returns), returns, returns**2])

    def densities(self, parameters: Floats) -> Floats:
        values = _log_density(self.returns[:, None], *parameters.reshape(2, -1))
        return np.exp(values, out=values).reshape(-1, *parameters.shape[1:])

    def refit(self, posterior: Floats) -> Floats:
        weight, total, squares = self.powers @ posterior.reshape(len(posterior), -1)
        weight += PSEUDO_COUNT
        means = total / weight
        variances = (squares - total * means + PSEUDO_SQUARES) / weight
        return np.stack([means, variances]).reshape(2, *posterior.shape[1:])


@cache
def _model_class() -> Any:
    # Imported here, so that a saved model runs without scikit-learn.
    from hmmlearn.hmm import GaussianHMM

    class FlooredGaussianHMM(GaussianHMM):
        """hmmlearn's quick `scaling` passes raise an error on a return that underflows in every state."""

        def _compute_likelihood(self, returns: Floats) -> Floats:
            by_state = _log_density(returns.T, self.means_, self._covars_)
            return np.add(np.exp(by_state).T, FLOOR, order="C")

    return FlooredGaussianHMM
