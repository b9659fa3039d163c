"""The paper's recurrent network (appendix B), reading the price's bin as a one-hot vector x.

    m[t] = tanh(x[t] W + m[t-1] V + b)        P(state at t) = softmax(U m[t] + e)

It learns by backpropagation through chunks of `unroll` steps, with the memory m carried between them.
"""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from marketmood.core.arrays import Floats
from marketmood.regimes.method import Fit, Method, Parameters, Sample
from marketmood.regimes.neural.inference import rnn_probabilities
from marketmood.regimes.neural.options import PaperRnnOptions
from marketmood.regimes.price_bins import binned, edge_range
from marketmood.regimes.roles import Role


class PaperRnn(PaperRnnOptions, Method):
    role: ClassVar[Role] = "supervised"

    def fit(self, sample: Sample) -> Fit:
        return self.fit_many([sample])[0]

    def fit_many(self, samples: Sequence[Sample]) -> list[Fit]:
        # Imported here, so that a saved model runs without PyTorch.
        from marketmood.regimes.neural.rnn_training import fit_stack, stack_size
        from marketmood.regimes.neural.training import in_groups

        return [
            fit for stack in in_groups(samples, partial(stack_size, self)) for fit in fit_stack(self, stack)
        ]

    def price_range(self, parameters: Parameters) -> tuple[float, float] | None:
        return edge_range(parameters["edges"])

    def filter(self, parameters: Parameters, prices: Floats) -> Floats:
        W, V, U, b, e = (parameters[name] for name in "WVUbe")
        return rnn_probabilities(binned(prices, parameters["edges"]), W + b, V, U, e[:, 0].copy())
