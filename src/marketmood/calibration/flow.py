"""The network of neural posterior estimation: a zuko flow over prior scores, given a series' summaries."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import torch
import zuko
from pytorch_lightning import LightningModule
from torch import Tensor, nn

from marketmood.calibration.problem import Progress
from marketmood.calibration.training_set import WINDOW
from marketmood.regimes.neural.training import train

_BATCH = 256
_EPOCHS, _MOST_UPDATES = 70, 20_000
_WIDTH, _CONTEXT = 192, 48
_READER_WIDTH, _HEADS = 32, 24


class WindowReader(nn.Module):
    """Learned summaries. Each head attends to one kind of window, and gives their mean and their count."""

    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.Sequential(
            nn.Linear(WINDOW, _READER_WIDTH), nn.Tanh(), nn.Linear(_READER_WIDTH, _HEADS)
        )

    def forward(self, windows: Tensor) -> Tensor:
        # The gain lets heads grow sharp enough for rare windows within a short training.
        weights = torch.exp(4 * self.attention(2 * windows).clamp(-10, 5)).transpose(-1, -2)
        totals = weights.sum(dim=-1, keepdim=True) + 1
        return torch.cat([2 * (weights @ windows) / totals, 0.3 * totals.log()], dim=-1).flatten(-2)


class PosteriorFlow(LightningModule):
    def __init__(self, free: int, features: int, windows: int) -> None:
        """The last `windows` times WINDOW features are windows, which one small network reads and pools."""
        super().__init__()
        self.summaries = features - windows * WINDOW
        self.reader = WindowReader() if windows else None
        self.embedding = nn.Sequential(
            nn.Linear(self.summaries + (WINDOW + 1) * _HEADS * bool(windows), _WIDTH),
            nn.SiLU(),
            nn.Dropout(0.1),
            nn.Linear(_WIDTH, _WIDTH),
            nn.SiLU(),
            nn.Linear(_WIDTH, _CONTEXT + 2 * free),
        )
        self.splines = zuko.flows.NSF(
            free, _CONTEXT, bins=6, transforms=2, hidden_features=(64, 64), activation=nn.SiLU
        )
        self.free, self.updates = free, 1

    def log_density(self, scores: Tensor, features: Tensor) -> Tensor:
        """The embedding centres and scales the scores, so that the splines need only give their shape."""
        centre, log_scale, shape = self._given(features)
        return shape.log_prob((scores - centre) * torch.exp(-log_scale)) - log_scale.sum(dim=-1)

    def transformed(self, noise: Tensor, features: Tensor) -> Tensor:
        """Posterior scores from standard normal noise."""
        centre, log_scale, shape = self._given(features)
        return centre + torch.exp(log_scale) * shape.transform.inv(noise)

    def training_step(self, batch: tuple[Tensor, Tensor], *_: Any) -> Tensor:
        return -self.log_density(*batch).mean()

    def configure_optimizers(self) -> Any:
        optimiser = torch.optim.AdamW(self.parameters(), weight_decay=0.3, foreach=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, self.updates, pct_start=0.1)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def _given(self, features: Tensor) -> tuple[Tensor, Tensor, Any]:
        if self.reader:
            read = self.reader(features[..., self.summaries :].unflatten(-1, (-1, WINDOW)))
            features = torch.cat([features[..., : self.summaries], read], dim=-1)
        centre, log_scale, context = self.embedding(features).split([self.free, self.free, _CONTEXT], dim=-1)
        return centre, log_scale.clamp(-9, 2), self.splines(context)


def trained_flow(
    fitted: tuple[Tensor, Tensor],
    held_out: tuple[Tensor, Tensor],
    windows: int,
    rng: np.random.Generator,
    progress: Progress,
) -> PosteriorFlow:
    """Each pair is (scores, features). The weights of the epoch that did best on `held_out` are kept."""
    count = len(fitted[0])
    batches = -(-count // _BATCH)
    epochs = max(1, min(_EPOCHS, _MOST_UPDATES // batches))
    best: dict[str, Any] = {"log_density": -np.inf}

    def keep_if_best() -> None:
        with torch.no_grad():
            log_density = float(flow.eval().log_density(*held_out).mean())
        if log_density > best["log_density"] or "weights" not in best:
            best.update(log_density=log_density, weights=deepcopy(flow.state_dict()))

    def every_batch() -> Iterator[tuple[Tensor, Tensor]]:
        for epoch in range(epochs):
            # Dropout's noise would leave the posterior too wide, so the last epochs go without it.
            # A network that also reads windows would overfit in that time, so it keeps it.
            flow.train(epoch < 0.85 * epochs or windows > 0)
            for rows in np.array_split(rng.permutation(count), batches):
                yield fitted[0][rows], fitted[1][rows]
            keep_if_best()
            progress((epoch + 1) / epochs)

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**63)))
        flow = PosteriorFlow(fitted[0].shape[1], fitted[1].shape[1], windows)
        flow.updates = epochs * batches
        train(flow, every_batch(), "cpu", gradient_clip_val=5.0)
    flow.load_state_dict(best["weights"])
    return flow.eval()
