"""Appendix B's gradients, for a stack of networks that each read several streams.

Memories are rows here, so W and V are the transposes of the paper's. The code uses only calls that NumPy
and PyTorch spell alike, and runs on the arrays of either. Networks never share a sum, so a network's
result does not depend on the rest of its stack.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

Array = Any  # of NumPy or of PyTorch


class Backend(NamedTuple):
    xp: Any  # the module `numpy` or `torch`
    matmul: Callable[..., Any]


class Weights(NamedTuple):
    """Equation (26), for N networks with B bins, H units and K states."""

    W: Array  # (N, B, H)
    V: Array  # (N, H, H)
    U: Array  # (N, K, H)
    b: Array  # (N, 1, H)
    e: Array  # (N, K, 1)


class Unrolled:
    """Work space for chunks of up to `steps` steps, and the memory that is carried between them."""

    def __init__(
        self, backend: Backend, weights: Weights, gradients: Weights, steps: int, streams: int
    ) -> None:
        xp = backend.xp
        self.backend, self.weights, self.gradients = backend, weights, gradients
        networks, bins, hidden = weights.W.shape
        like = {"dtype": weights.W.dtype, "device": weights.W.device}
        self.bin_numbers = xp.arange(bins, device=weights.W.device)
        self.state_numbers = xp.arange(weights.U.shape[1], device=weights.W.device)[:, None]
        self.inputs = xp.zeros((networks, steps * streams, bins), **like)
        self.memory = xp.zeros((networks, steps + 1, streams, hidden), **like)
        self.error = xp.zeros((networks, steps, streams, hidden), **like)
        self.carried, self.slope = xp.zeros((2, networks, streams, hidden), **like)
        self.transposed = xp.zeros((networks, hidden, hidden), **like)
        # Slicing inside the loops would cost as much as their elementwise arithmetic.
        self.memory_at = [self.memory[:, t] for t in range(steps + 1)]
        self.error_at = [self.error[:, t] for t in range(steps)]

    def forget(self) -> None:
        self.memory[:, 0] = 0

    def backpropagate(self, symbols: Array, labels: Array) -> Array:
        """Read a chunk, both of shape (N, steps, streams), fill the gradients and return the (N,) losses.

        The loss is equation (31), averaged over the streams.
        """
        (xp, matmul), weights, gradients = self.backend, self.weights, self.gradients
        networks, steps, streams = symbols.shape
        rows = (networks, steps * streams, -1)
        inputs = self.inputs[:, : steps * streams]
        inputs[...] = symbols.reshape(rows) == self.bin_numbers
        before, after = self.memory[:, :steps].reshape(rows), self.memory[:, 1 : steps + 1].reshape(rows)
        error = self.error[:, :steps].reshape(rows)

        # A one-hot row sums to 1, so the bias can ride on W.
        matmul(inputs, weights.W + weights.b, out=after)
        self._forward(steps)

        # Outputs are (N, K, rows), which puts the long axis innermost.
        outputs = weights.U @ after.mT + weights.e  # (28)
        outputs -= xp.amax(outputs, 1)[:, None]
        odds = xp.exp(outputs)
        total = odds.sum(1)
        wanted = (labels.reshape(networks, 1, -1) == self.state_numbers) * xp.ones_like(odds)  # (29)
        loss = (xp.log(total) - (outputs * wanted).sum(1)).sum(1) / streams  # (30), (31)
        surprise = (odds / total[:, None] - wanted) / streams  # (32)
        gradients.U[...] = surprise @ after  # (33)
        gradients.e[..., 0] = surprise.sum(2)  # (34)

        matmul(surprise.mT, weights.U, out=error)  # (35), first term
        self._backward(steps)
        matmul(inputs.mT, error, out=gradients.W)  # (39)
        matmul(before.mT, error, out=gradients.V)  # (40)
        gradients.b[:, 0] = gradients.W.sum(1)  # (41), again because the inputs are one-hot
        self.memory[:, 0] = self.memory[:, steps]
        return loss

    def _forward(self, steps: int) -> None:
        (xp, matmul), recurrent, carried = self.backend, self.weights.V, self.carried
        for previous, memory in zip(self.memory_at[:steps], self.memory_at[1:], strict=False):
            matmul(previous, recurrent, out=carried)
            carried += memory
            xp.tanh(carried, out=memory)  # (27)

    def _backward(self, steps: int) -> None:
        (xp, matmul), carried, slope = self.backend, self.carried, self.slope
        self.transposed[...] = self.weights.V.mT  # The product is quickest along contiguous rows.
        carried[...] = 0
        for t in reversed(range(steps)):
            error, memory = self.error_at[t], self.memory_at[t + 1]
            carried += error  # (35)
            xp.multiply(memory, memory, out=slope)
            slope *= carried
            xp.subtract(carried, slope, out=error)  # (38)
            if t:
                matmul(error, self.transposed, out=carried)  # (36)
