"""The pretrained network. inference.py runs the same layers without PyTorch.

Most layers read patches of eight steps, which makes them cheap and their memory long. A summary of the series
tells them what kind of market it is. A small LSTM then reads the steps of each patch, given that context.

    shared:     steps -> patches -> forward LSTM
    causal:     shared -> summary so far -> forward LSTM -> decoder
    hindsight:  shared -> backward LSTM -> summary -> forward LSTM -> backward LSTM -> decoder
"""

from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from marketmood.regimes.neural.pretrained.features import FEATURES, PATCH
from marketmood.regimes.neural.pretrained.options import Training
from marketmood.regimes.neural.pretrained.prior import MOST_STATES
from marketmood.regimes.neural.pretrained.soap import Soap

STEP_UNITS = 32
DECODED = 4  # Neighbouring labels are much alike, so training decodes one patch in this many.
WEIGHT_DECAY = 0.02
WARM_UP = 100  # updates over which the learning rate rises
COOL_DOWN = 0.5  # the last share of the updates, over which it falls to zero


class Recurrent(nn.Module):
    """Adds an LSTM's output to its input, which has the shape (patches, series, units)."""

    def __init__(self, units: int, backward: bool = False) -> None:
        super().__init__()
        self.lstm, self.backward = nn.LSTM(units, units), backward
        with torch.no_grad():  # Start with memories of one to a hundred patches.
            admit, keep, _, _ = self.lstm.get_parameter("bias_hh_l0").chunk(4)
            keep.copy_(torch.linspace(0, 4.5, units))
            admit.copy_(-keep / 2)

    def forward(self, patches: Tensor) -> Tensor:
        if self.backward:
            return patches + self.lstm(patches.flip(0))[0].flip(0)
        return patches + self.lstm(patches)[0]


class Summary(nn.Module):
    """Scales and shifts each patch by means and maxima over the series, or over the patches so far."""

    def __init__(self, units: int, running: bool) -> None:
        super().__init__()
        self.running = running
        self.measure = nn.Linear(units, units)
        self.mix = nn.Linear(units, units)
        self.adjust = nn.Linear(units, 2 * units)

    def forward(self, patches: Tensor) -> Tensor:
        averaged, maximised = self.measure(patches).relu().chunk(2, -1)
        if self.running:
            counts = torch.arange(1, len(patches) + 1, device=patches.device)[:, None, None]
            pooled = averaged.cumsum(0) / counts, maximised.cummax(0).values
        else:
            pooled = averaged.mean(0), maximised.amax(0)
        gain, shift = self.adjust(self.mix(torch.cat(pooled, -1)).relu()).chunk(2, -1)
        return torch.addcmul(shift, patches, 1 + gain.tanh())


class Decoder(nn.Module):
    """Scores of the states at each step of a patch, from (PATCH, patches, units) and each patch's context."""

    def __init__(self, units: int, both_ways: bool) -> None:
        super().__init__()
        self.context = nn.Linear(units, units)
        self.adjust = nn.Linear(units, 2 * STEP_UNITS)
        self.lstm = nn.LSTM(STEP_UNITS, STEP_UNITS, bidirectional=both_ways)
        self.head = nn.Linear(STEP_UNITS * (1 + both_ways), MOST_STATES)
        self.prior = nn.Linear(units, MOST_STATES)

    def forward(self, steps: Tensor, context: Tensor) -> Tensor:
        context = context + self.context(context).relu()
        gain, shift = self.adjust(context).chunk(2, -1)
        return self.head(self.lstm(torch.addcmul(shift, steps, 1 + gain))[0]) + self.prior(context)


class Network(LightningModule):
    def __init__(self, options: Training) -> None:
        super().__init__()
        self.options, units = options, options.hidden
        self.step = nn.Linear(FEATURES, STEP_UNITS)
        self.patch = nn.Linear(PATCH * STEP_UNITS, units)
        self.shared = Recurrent(units)
        self.causal = nn.Sequential(Summary(units, running=True), Recurrent(units))
        self.hindsight = nn.Sequential(
            Recurrent(units, backward=True),
            Summary(units, running=False),
            Recurrent(units),
            Recurrent(units, backward=True),
        )
        self.detail = nn.Linear(FEATURES, STEP_UNITS)
        self.causal_decoder = Decoder(units, both_ways=False)
        self.hindsight_decoder = Decoder(units, both_ways=True)

    def forward(self, features: Tensor, decoded: slice = slice(None)) -> Tensor:
        """The causal and hindsight scores of the `decoded` patches of (patches, series, PATCH, FEATURES)."""
        shared = self.shared(self.patch(self.step(features).relu().flatten(2)))
        # A causal step may know only the patches before its own.
        earlier = pad(self.causal(shared), (0, 0, 0, 0, 1, 0))[:-1]
        chosen = features[decoded]
        steps = self.detail(chosen.flatten(0, 1).transpose(0, 1))
        scores = [
            self.causal_decoder(steps, earlier[decoded].flatten(0, 1)),
            self.hindsight_decoder(steps, self.hindsight(shared)[decoded].flatten(0, 1)),
        ]
        return torch.stack(scores).transpose(1, 2).unflatten(1, chosen.shape[:2])

    def training_step(self, batch: tuple[Tensor, Tensor, Tensor], number: int) -> Tensor:
        features, labels, states = batch
        decoded = slice(number % min(DECODED, len(features)), None, DECODED)
        absent = torch.arange(MOST_STATES, device=self.device) >= states[:, None, None]
        scores = self(features, decoded).masked_fill(absent, -1e4)
        return cross_entropy(scores.movedim(-1, 1), labels[decoded].expand(2, -1, -1, -1))

    def configure_optimizers(self) -> Any:
        optimiser = Soap(self.parameters(), self.options.learning_rate, WEIGHT_DECAY)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser,
            lambda done: min((done + 1) / WARM_UP, 1, (1 - done / self.options.updates) / COOL_DOWN),
        )
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
