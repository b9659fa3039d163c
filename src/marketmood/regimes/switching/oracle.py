"""`oracle`: the switching model given the true matrix, with its emissions fitted on the true states."""

from typing import ClassVar

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.regimes.method import Fit, Sample
from marketmood.regimes.roles import Role
from marketmood.regimes.switching.forms import sentiment_forms
from marketmood.regimes.switching.inference import SwitchingInference, parameters_of
from marketmood.regimes.switching.options import OracleOptions, SwitchingOptions
from marketmood.regimes.switching.search import settle, with_each_dof
from marketmood.regimes.switching.series import Scaling, training_series
from marketmood.regimes.switching.starts import FIRST_DOF
from marketmood.regimes.switching.steps import Solution


class Oracle(OracleOptions, SwitchingInference):
    role: ClassVar[Role] = "oracle"

    def fit(self, sample: Sample) -> Fit:
        assert sample.labels is not None
        states, limits = sample.states, SwitchingOptions()
        scaling = Scaling.measure(sample.prices, self.noise_memory)
        series = training_series(sample.prices, scaling)._replace(labels=sample.labels[1:].astype(np.int64))
        counted = _counted(sample.labels, states)
        # A state that the labels lack takes its level from the prior, which continues the others' spacing.
        starts = [
            Solution(form, np.zeros(states), 0.0, np.ones(states), counted, FIRST_DOF)
            for form in sentiment_forms(self.levels, self.noise)
        ]
        best = settle(series, with_each_dof(settle(series, starts, limits)), limits)
        best = best._replace(transition=counted if sample.transition is None else sample.transition)
        return Fit(parameters_of(best, scaling, np.arange(states)), best.converged, best.iterations)


def _counted(labels: Ints, states: int) -> Floats:
    """Counted moves, with one more spread over each row so that no move is impossible."""
    counts = np.bincount(labels[:-1] * states + labels[1:], minlength=states**2).reshape(states, states)
    return (counts + 1 / states) / (counts.sum(axis=1, keepdims=True) + 1)
