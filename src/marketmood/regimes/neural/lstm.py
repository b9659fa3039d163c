"""A small LSTM that reads the pressure on the price, which shows the state far better than its level does."""

from collections.abc import Sequence
from functools import partial
from math import exp
from typing import ClassVar

from marketmood.core.arrays import Floats
from marketmood.regimes.method import Fit, Method, Parameters, Sample
from marketmood.regimes.neural.inference import lstm_probabilities
from marketmood.regimes.neural.lstm_features import Pressure
from marketmood.regimes.neural.options import LstmOptions
from marketmood.regimes.roles import Role


class Lstm(LstmOptions, Method):
    role: ClassVar[Role] = "supervised"

    def fit(self, sample: Sample) -> Fit:
        return self.fit_many([sample])[0]

    def fit_many(self, samples: Sequence[Sample]) -> list[Fit]:
        # Imported here, so that a saved model runs without PyTorch.
        from marketmood.regimes.neural.lstm_training import fit_group, group_size
        from marketmood.regimes.neural.training import in_groups

        return [
            fit for group in in_groups(samples, partial(group_size, self)) for fit in fit_group(self, group)
        ]

    def price_range(self, parameters: Parameters) -> tuple[float, float]:
        typical = exp(parameters["anchor"] / 100)
        return typical / 1.5, typical * 1.5

    def filter(self, parameters: Parameters, prices: Floats) -> Floats:
        pressure = Pressure(*(parameters[name] for name in Pressure._fields))
        features = pressure.features(pressure.of(prices))
        return lstm_probabilities(features, parameters["gates"], parameters["head"], parameters["bias"])
