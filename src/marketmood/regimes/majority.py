"""The score to beat: always answer with the most common true state of the fitted prices."""

from typing import ClassVar

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.regimes.method import Fit, Method, Parameters, Sample
from marketmood.regimes.roles import Role


class Majority(Method):
    role: ClassVar[Role] = "oracle"

    def fit(self, sample: Sample) -> Fit:
        assert sample.labels is not None
        # One extra count each keeps the log loss finite on a state that was never seen.
        counts = np.bincount(sample.labels, minlength=sample.states) + 1
        return Fit({"frequencies": counts / counts.sum()})

    def filter(self, parameters: Parameters, prices: Floats) -> Floats:
        return np.tile(parameters["frequencies"], (len(prices), 1))

    def smooth(self, parameters: Parameters, prices: Floats) -> Floats:
        """The same as `filter`; overridden so that both modes have this reference."""
        return self.filter(parameters, prices)
