"""Training the LSTM with Adam, carrying its memory from one chunk of the streams to the next."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, Dataset

from marketmood.regimes.method import Fit, Sample
from marketmood.regimes.neural.lstm_features import Pressure, fit_pressure, training_streams
from marketmood.regimes.neural.options import LstmOptions
from marketmood.regimes.neural.training import MAX_TRAINING_BYTES, check_memory, settled, train

# Networks that train together share Lightning's fixed costs. More than this would not fit in the cache.
MAX_GROUP = 10


class Chunks(Dataset[tuple[Tensor, Tensor]]):
    """For each update, features (networks, unroll, streams, F) and labels (networks, unroll, streams)."""

    def __init__(
        self, options: LstmOptions, samples: Sequence[Sample], pressures: Sequence[Pressure]
    ) -> None:
        shape = (options.epochs * options.updates * options.unroll, options.streams)
        redrawn = round(options.augment * options.streams)
        streams = [
            training_streams(pressure, sample.prices, np.asarray(sample.labels), shape, redrawn, sample.rng)
            for sample, pressure in zip(samples, pressures, strict=True)
        ]
        self.features, self.labels = (
            torch.from_numpy(np.stack(part)).split(options.unroll, dim=1)
            for part in zip(*streams, strict=True)
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, update: int) -> tuple[Tensor, Tensor]:
        return self.features[update], self.labels[update]


class Classifier(nn.Module):
    def __init__(self, hidden: int, states: int, rng: np.random.Generator) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            self.lstm = nn.LSTM(states + 1, hidden, dtype=torch.float32)
            self.head = nn.Linear(hidden, states, dtype=torch.float32)
            for weights in self.parameters():
                weights.copy_(torch.from_numpy(rng.uniform(-1, 1, weights.shape) / hidden**0.5))
        self.memory: tuple[Tensor, ...] | None = None

    def loss(self, features: Tensor, labels: Tensor) -> Tensor:
        outputs, memory = self.lstm(features, self.memory)
        self.memory = tuple(part.detach() for part in memory)
        # States go on the middle axis, where PyTorch's softmax runs along the long one.
        scores = torch.addmm(self.head.bias[:, None], self.head.weight, outputs.flatten(0, 1).T)
        return cross_entropy(scores[None], labels.reshape(1, -1))

    def arrays(self) -> dict[str, np.ndarray]:
        inputs, recurrent, *biases, head, bias = (each.detach().cpu().numpy() for each in self.parameters())
        gates = np.ascontiguousarray(np.vstack([inputs.T, recurrent.T, sum(biases)]))
        return {"gates": gates, "head": head, "bias": bias}


class Classifiers(LightningModule):
    """One network for each sample. They share no weights, so each ends as it would alone."""

    def __init__(self, options: LstmOptions, samples: Sequence[Sample]) -> None:
        super().__init__()
        self.options = options
        self.networks: Any = nn.ModuleList(Classifier(options.hidden, one.states, one.rng) for one in samples)
        self.losses: list[Tensor] = []  # by update, each (networks,)

    def training_step(self, batch: tuple[Tensor, Tensor], update: int) -> Tensor:
        losses = torch.stack(
            [network.loss(*chunk) for network, *chunk in zip(self.networks, *batch, strict=True)]
        )
        self.losses.append(losses.detach())
        return losses.sum()

    def configure_optimizers(self) -> Any:
        optimiser = torch.optim.Adam(self.parameters(), self.options.learning_rate, (0.8, 0.95), fused=True)
        updates = self.options.epochs * self.options.updates
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda done: 1 - done / updates)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


def group_size(options: LstmOptions, sample: Sample) -> int:
    rows = options.unroll * options.streams
    size = rows * (64 * options.hidden + options.epochs * options.updates * (12 * sample.states + 64))
    check_memory("lstm", size)
    return min(MAX_GROUP, MAX_TRAINING_BYTES // size)


def fit_group(options: LstmOptions, samples: Sequence[Sample]) -> list[Fit]:
    pressures = [fit_pressure(sample.prices, np.asarray(sample.labels), sample.states) for sample in samples]
    chunks = Chunks(options, samples, pressures)
    group = Classifiers(options, samples)
    train(group, DataLoader(chunks, batch_size=None), options.accelerator)
    del (
        chunks.features,
        chunks.labels,
    )  # The Trainer, which holds them, lives until a full garbage collection.
    curves = torch.stack(group.losses, 1).unflatten(1, (options.epochs, -1)).mean(2).tolist()
    return [
        Fit(pressure._asdict() | network.arrays(), settled(curve, options.tolerance), options.epochs)
        for pressure, network, curve in zip(pressures, group.networks, curves, strict=True)
    ]
