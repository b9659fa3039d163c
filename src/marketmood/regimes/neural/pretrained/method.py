"""One network, trained on a wide prior of simulated markets, that reads any series without labels.

A fit copies the weights into the model, so a saved model never depends on the file that they came from.
"""

from collections.abc import Sequence

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError
from marketmood.core.observations import Observations
from marketmood.core.paths import users_path
from marketmood.regimes.method import Fit, Parameters, Sample, SignalMethod
from marketmood.regimes.neural.options import PretrainedOptions
from marketmood.regimes.neural.pretrained.inference import probabilities
from marketmood.regimes.neural.pretrained.novelty import Novelty
from marketmood.regimes.neural.pretrained.weights import SHIPPED, read_weights


class Pretrained(PretrainedOptions, SignalMethod):
    def fit(self, sample: Sample) -> Fit:
        return self.fit_pooled([sample])

    def fit_pooled(self, samples: Sequence[Sample]) -> Fit:
        weights, states = read_weights(users_path(self.weights or SHIPPED)), samples[0].states
        if states > 1 and states not in (trained := weights["trained_states"].tolist()):
            raise InputError(
                f"pretrained: these weights read {' or '.join(map(str, trained))} states, not {states}; "
                "switching takes any number"
            )
        novelty = Novelty(*(weights[name] for name in Novelty._fields))
        verdicts = (novelty.verdict(np.log(sample.prices)) for sample in samples)
        return Fit({**weights, "states": states}, verdict=next(filter(None, verdicts), ""))

    def filter(self, parameters: Parameters, seen: Observations) -> Floats:
        return _read(parameters, seen, hindsight=False)

    def smooth(self, parameters: Parameters, seen: Observations) -> Floats:
        return _read(parameters, seen, hindsight=True)


def _read(parameters: Parameters, seen: Observations, hindsight: bool) -> Floats:
    states = int(parameters["states"])
    return (
        probabilities(parameters, seen.prices, states, hindsight) if states > 1 else np.ones((len(seen), 1))
    )
