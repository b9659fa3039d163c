"""Training the paper's network with Adagrad, equations (42) and (43), several replicates at a time."""

from collections.abc import Sequence
from math import prod

import numpy as np
import torch
from pytorch_lightning import LightningModule

from marketmood.core.arrays import Ints
from marketmood.core.numerics import small_products
from marketmood.regimes.method import Fit, Sample
from marketmood.regimes.neural.options import PaperRnnOptions
from marketmood.regimes.neural.rnn_gradients import Array, Backend, Unrolled, Weights
from marketmood.regimes.neural.training import check_memory, settled, train
from marketmood.regimes.price_bins import bin_edges, binned

# A stack shares the cost of each call. It pays while the recurrent matrices, which every step reads whole,
# stay in a core's own cache.
CACHE_BYTES = 700_000
STACK_BYTES = 1 << 28
MAX_STACK = 32
VECTOR = 64  # floats; whole vectors per network keep it out of the optimiser's differently rounded tail loop


class Stack(LightningModule):
    """Networks that train side by side. Their gradients are written out, so no loss is returned."""

    losses: torch.Tensor  # (epochs, N): the mean loss per time step
    flat: torch.Tensor  # (N, P): each network's weights, end to end
    symbols: torch.Tensor  # (N, length, streams), as are the labels
    labels: torch.Tensor

    def __init__(self, options: PaperRnnOptions, samples: Sequence[Sample]) -> None:
        places = stream_places(len(samples[0].prices), options)
        super().__init__()
        self.automatic_optimization = False
        self.options, self.updates = options, -(-len(places) // options.unroll)
        self.register_buffer("losses", torch.zeros(options.epochs, len(samples)))
        self.edges = [bin_edges(sample.prices, options.bins) for sample in samples]
        symbols = [binned(sample.prices, edges) for sample, edges in zip(samples, self.edges, strict=True)]
        labels = [np.asarray(sample.labels) for sample in samples]
        for name, series in (("symbols", symbols), ("labels", labels)):
            self.register_buffer(name, torch.from_numpy(np.stack([one[places] for one in series])))

        bins, hidden, states = options.bins, options.hidden, samples[0].states
        self.shapes = [(bins, hidden), (hidden, hidden), (states, hidden), (1, hidden), (states, 1)]
        size = sum(map(prod, self.shapes))
        flat = torch.zeros(len(samples), size + -size % VECTOR, dtype=torch.float32)
        self.flat = torch.nn.Parameter(flat, requires_grad=False)
        for matrices in self.weights()[:3]:
            for matrix, sample in zip(matrices, samples, strict=True):
                matrix[...] = options.weight_scale * sample.rng.standard_normal(matrix.shape, np.float32)

    def weights(self) -> Weights:
        return self._split(self.flat.detach().cpu().numpy())

    def configure_optimizers(self) -> torch.optim.Optimizer:
        # PyTorch's fused Adagrad is not written for every device.
        fused = self.device.type == "cpu"
        return torch.optim.Adagrad([self.flat], lr=self.options.learning_rate, eps=1e-8, fused=fused)

    def on_train_start(self) -> None:
        self.flat.grad = torch.zeros_like(self.flat)
        backend = backend_for(self.device)
        xp = backend.xp
        flat, gradient = xp.asarray(self.flat.detach()), xp.asarray(self.flat.grad)
        self.series = xp.asarray(self.symbols), xp.asarray(self.labels)
        _, length, streams = self.symbols.shape
        steps = min(length, self.options.unroll)
        self.unrolled = Unrolled(backend, self._split(flat), self._split(gradient), steps, streams)

    def on_train_end(self) -> None:
        del self.unrolled, self.series, self.symbols, self.labels

    def training_step(self, step: int) -> None:
        epoch, update = divmod(step, self.updates)
        if update == 0:
            self.unrolled.forget()
        chunk = slice(update * self.options.unroll, (update + 1) * self.options.unroll)
        loss = self.unrolled.backpropagate(*(series[:, chunk] for series in self.series))
        assert self.flat.grad is not None
        # Over a long unroll an exploding gradient can overflow, and clipping alone would keep its NaN.
        self.flat.grad.nan_to_num_(0).clamp_(-self.options.clip, self.options.clip)
        self.losses[epoch] += torch.as_tensor(loss / self.symbols.shape[1])
        self.trainer.optimizers[0].step()

    def _split(self, flat: Array) -> Weights:
        ends = np.cumsum([prod(shape) for shape in self.shapes]).tolist()
        parts = zip([0, *ends], ends, self.shapes, strict=False)
        return Weights(*(flat[:, start:end].reshape(len(flat), *shape) for start, end, shape in parts))


def backend_for(device: torch.device) -> Backend:
    """On the CPU, NumPy works on the tensors' own memory: it is quicker and rounds alike in any stack."""
    return Backend(np, small_products.matmul) if device.type == "cpu" else Backend(torch, torch.matmul)


def stream_places(steps: int, options: PaperRnnOptions) -> Ints:
    """(length, streams): the time that each stream reads at each step. Together they cover the series."""
    streams = max(1, min(options.streams, steps // options.unroll))
    length = -(-steps // streams)
    return np.arange(length)[:, None] + np.linspace(0, steps - length, streams).round().astype(np.int64)


def stack_size(options: PaperRnnOptions, sample: Sample) -> int:
    length, streams = stream_places(len(sample.prices), options).shape
    rows = min(length, options.unroll) * streams
    work = 4 * rows * (2 * options.hidden + 2 * options.bins + 6 * sample.states)
    size = work + 16 * options.hidden * (options.hidden + options.bins) + 32 * len(sample.prices)
    check_memory("paper_rnn", size)
    cached = CACHE_BYTES // (4 * options.hidden**2) if options.accelerator in ("cpu", "auto") else MAX_STACK
    return max(1, min(cached, STACK_BYTES // size, MAX_STACK))


def fit_stack(options: PaperRnnOptions, samples: Sequence[Sample]) -> list[Fit]:
    stack = Stack(options, samples)
    train(stack, range(options.epochs * stack.updates), options.accelerator)
    converged = [settled(curve, options.tolerance) for curve in stack.losses.T.tolist()]
    weights = stack.weights()._asdict()
    return [
        Fit({"edges": edges} | {name: all_[n].copy() for name, all_ in weights.items()}, done, options.epochs)
        for n, (edges, done) in enumerate(zip(stack.edges, converged, strict=True))
    ]
