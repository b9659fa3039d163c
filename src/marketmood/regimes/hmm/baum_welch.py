"""Baum-Welch with restarts: the compiled core screens many starts, and hmmlearn finishes the best."""

import logging
from abc import abstractmethod
from typing import Any, NamedTuple, Protocol

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.numerics.lanes import LANES
from marketmood.regimes import markov
from marketmood.regimes.hmm.options import BaumWelchOptions
from marketmood.regimes.method import Method, Parameters

# Added to every expected count, so that no row is empty and nothing is held impossible.
PSEUDO_COUNT = 1e-6
# A long series is screened on this many stretches of this length, spread evenly over it.
STRETCHES, STRETCH = 20, 1_000
# Screening only has to rank the starts, so it ends once none gains this much log likelihood in an iteration.
ROUGH_GAIN = 0.05


class Emissions(Protocol):
    """How S models of K states, each state with P parameters, emit one series."""

    def densities(self, parameters: Floats) -> Floats:
        """(T, K, S), from (P, K, S) parameters."""

    def refit(self, posterior: Floats) -> Floats:
        """(P, K, S), from the (T, K, S) probabilities of the states."""


class Candidate(NamedTuple):
    """One model or, with a last axis on every array, several."""

    start: Floats  # (K,)
    transition: Floats  # (K, K)
    emission: Floats  # (P, K)

    def pick(self, which: Any) -> "Candidate":
        return Candidate(*(part[..., which] for part in self))

    def reordered(self, order: Ints) -> "Candidate":
        return Candidate(self.start[order], self.transition[np.ix_(order, order)], self.emission[:, order])


class HiddenMarkov(Method):
    """Inference for a method whose parameters hold "transition". Any series starts in any state alike."""

    @abstractmethod
    def emission(self, parameters: Parameters, prices: Floats) -> Floats: ...

    def filter(self, parameters: Parameters, prices: Floats) -> Floats:
        return markov.filtered(*self._chain(parameters, prices))

    def smooth(self, parameters: Parameters, prices: Floats) -> Floats:
        return markov.smoothed(*self._chain(parameters, prices))

    def decode(self, parameters: Parameters, prices: Floats) -> Ints:
        return markov.viterbi(*self._chain(parameters, prices))

    def _chain(self, parameters: Parameters, prices: Floats) -> tuple[Floats, Floats, Floats]:
        transition = parameters["transition"]
        start = np.full(len(transition), 1 / len(transition))
        return start, transition, self.emission(parameters, prices)


def excerpt(series: np.ndarray) -> np.ndarray:
    """The part of a series that starts are screened on."""
    if len(series) <= STRETCHES * STRETCH:
        return series
    firsts = np.linspace(0, len(series) - STRETCH, STRETCHES).astype(np.int64)
    return series[(firsts[:, None] + np.arange(STRETCH)).ravel()]


def starts_from(emission: Floats, stay: Floats) -> Candidate:
    """Models with these (P, K, S) emission parameters and these (S,) chances of holding a state."""
    _, states, count = emission.shape
    start = np.full((states, count), 1 / states)
    return Candidate(start, np.eye(states)[..., None] * stay + (1 - stay) / states, emission)


def screen(starts: Candidate, emissions: Emissions, options: BaumWelchOptions) -> Candidate:
    """The likeliest of the starts after a few iterations."""
    groups = [
        _climb(starts.pick(slice(first, first + LANES)), emissions, options)
        for first in range(0, starts.start.shape[1], LANES)
    ]
    likelihoods, models = max(groups, key=lambda group: group[0].max())
    return models.pick(likelihoods.argmax())


def _climb(models: Candidate, emissions: Emissions, options: BaumWelchOptions) -> tuple[Floats, Candidate]:
    previous = np.array(-np.inf)
    for iteration in range(options.screening + 1):
        found = markov.expectations(models.start, models.transition, emissions.densities(models.emission))
        if iteration == options.screening or (found.log_likelihood - previous).max() < ROUGH_GAIN:
            break
        previous = found.log_likelihood
        start, transition = normalised(found.posterior[0], 0), normalised(found.counts, 1)
        models = Candidate(start, transition, emissions.refit(found.posterior))
    return found.log_likelihood, models


def normalised(counts: Floats, axis: int) -> Floats:
    counts = counts + PSEUDO_COUNT
    return counts / counts.sum(axis, keepdims=True)


class Finish(NamedTuple):
    log_likelihood: float
    converged: bool
    iterations: int


def finish(model: Any, best: Candidate, series: np.ndarray, options: BaumWelchOptions) -> Finish:
    """Run an hmmlearn model, whose emissions are already set, from the best start."""
    model.set_params(init_params="", implementation="scaling", n_iter=options.iterations)
    model.startprob_prior = model.transmat_prior = 1 + PSEUDO_COUNT
    model.startprob_, model.transmat_ = best.start, best.transition
    model.monitor_.n_iter, model.monitor_.tol = options.iterations, options.tolerance
    # hmmlearn logs a warning for a short series, and for a fall in the likelihood as small as the priors.
    logger = logging.getLogger("hmmlearn")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        history = model.fit(series[:, None]).monitor_.history
    finally:
        logger.setLevel(level)
    # Its own `converged` is also true on reaching the limit.
    converged = len(history) > 1 and history[-1] - history[-2] < options.tolerance
    return Finish(history[-1], converged, len(history))
