"""Training the LSTM with Adam, carrying its memory from one chunk of the streams to the next."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from marketmood.regimes.method import Fit, Sample
from marketmood.regimes.neural.lstm_features import Pressure, training_streams
from marketmood.regimes.neural.options import LstmOptions
from marketmood.regimes.neural.training import Learner, check_memory, train


class Classifier(Learner):
    features: torch.Tensor  # (length, streams, F)
    labels: torch.Tensor  # (length, streams)

    def __init__(self, options: LstmOptions, sample: Sample, pressure: Pressure) -> None:
        super().__init__(options.epochs, options.updates)
        assert sample.labels is not None
        self.options = options
        shape = (options.epochs * options.updates * options.unroll, options.streams)
        work = 64 * options.unroll * options.streams * options.hidden
        check_memory("lstm", work + shape[0] * shape[1] * (12 * sample.states + 64))
        redrawn = round(options.augment * options.streams)
        features, labels = training_streams(
            pressure, sample.prices, sample.labels, shape, redrawn, sample.rng
        )
        self.register_buffer("features", torch.from_numpy(features))
        self.register_buffer("labels", torch.from_numpy(labels))

        with torch.random.fork_rng(devices=[]), torch.no_grad():
            self.lstm = torch.nn.LSTM(features.shape[2], options.hidden, dtype=torch.float32)
            self.head = torch.nn.Linear(options.hidden, sample.states, dtype=torch.float32)
            for weights in self.parameters():
                weights.copy_(
                    torch.from_numpy(sample.rng.uniform(-1, 1, weights.shape) / options.hidden**0.5)
                )
        self.memory: tuple[torch.Tensor, ...] | None = None

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), betas=(0.8, 0.95), fused=True)

    def on_train_end(self) -> None:
        super().on_train_end()
        del self.features, self.labels

    def backpropagate(self, epoch: int, update: int) -> torch.Tensor:
        step = epoch * self.updates + update
        optimiser = self.trainer.optimizers[0]
        optimiser.param_groups[0]["lr"] = self.options.learning_rate * (
            1 - step / (self.epochs * self.updates)
        )
        optimiser.zero_grad()
        chunk = slice(step * self.options.unroll, (step + 1) * self.options.unroll)
        outputs, memory = self.lstm(self.features[chunk], self.memory)
        self.memory = tuple(part.detach() for part in memory)
        # States go on the middle axis, where PyTorch's softmax runs along the long one.
        scores = torch.addmm(self.head.bias[:, None], self.head.weight, outputs.flatten(0, 1).T)
        loss = cross_entropy(scores[None], self.labels[chunk].reshape(1, -1))
        loss.backward()
        return loss.detach() / self.updates


def fit_classifier(options: LstmOptions, sample: Sample, pressure: Pressure) -> Fit:
    network = Classifier(options, sample, pressure)
    (converged,) = train(network, options)
    inputs, recurrent, *biases, head, bias = (each.detach().cpu().numpy() for each in network.parameters())
    gates = np.ascontiguousarray(np.vstack([inputs.T, recurrent.T, sum(biases)]))
    return Fit({**pressure._asdict(), "gates": gates, "head": head, "bias": bias}, converged, options.epochs)
