"""Training the pretrained network on shards of simulated markets."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from pytorch_lightning import Callback, LightningModule, Trainer
from torch.utils.data import DataLoader

from marketmood.core.archive import Archive, Contents
from marketmood.core.errors import InputError
from marketmood.core.seeds import stream
from marketmood.regimes.model_file import pack
from marketmood.regimes.neural.options import Accelerator
from marketmood.regimes.neural.pretrained.batches import Batches
from marketmood.regimes.neural.pretrained.markets import Labelled, markets_in
from marketmood.regimes.neural.pretrained.network import Network
from marketmood.regimes.neural.pretrained.novelty import fit_novelty
from marketmood.regimes.neural.pretrained.options import FEWEST_MARKETS, Pretraining, Training
from marketmood.regimes.neural.training import train, working_device

REPORTS = 20


def pretrain(shards: list[Path], options: Pretraining, seed: int) -> Contents:
    """The members of a weights file, from shards that `simulate_markets` made."""
    markets = []
    for path in shards:
        with Archive(path) as shard:
            markets += markets_in(shard, options.markets)
    if len(markets) < FEWEST_MARKETS:
        raise InputError(
            f"prior: only {len(markets)} of {options.markets} markets traded and were long enough to train on"
        )
    return weights_file(trained_network(markets, options.training, seed), markets, options, seed)


class Progress(Callback):
    """Prints the mean loss a few times, for the job's log."""

    def __init__(self, updates: int) -> None:
        self.updates = updates
        self.losses: list[torch.Tensor] = []

    def on_train_batch_end(self, trainer: Trainer, network: LightningModule, outputs: Any, *_: Any) -> None:
        self.losses.append(outputs["loss"])
        if len(self.losses) * REPORTS >= self.updates:
            loss = torch.stack(self.losses).mean()
            print(f"update {trainer.global_step:,} of {self.updates:,}: loss {loss:.4f}", flush=True)
            self.losses.clear()


def trained_network(markets: Sequence[Labelled], options: Training, seed: int) -> Network:
    # PyTorch's CPU kernels for all shapes of batch would not fit in their default cache of 1,024.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(stream(seed, "first weights").integers(1 << 62)))
        network = Network(options).float()
    batches = DataLoader(Batches(markets, options, seed), batch_size=None)
    train(
        network,
        batches,
        options.accelerator,
        precision=_precision(options.accelerator),
        gradient_clip_val=1.0,
        callbacks=[Progress(options.updates)],
    )
    return network


def _precision(accelerator: Accelerator) -> str:
    """A CPU that multiplies bfloat16 natively trains half as fast again, with nearly the same gradients."""
    native = working_device(accelerator) == "cpu" and get_host_cpu_features().get("avx512bf16")
    return "bf16-mixed" if native else "32-true"


def weights_file(network: Network, markets: Sequence[Labelled], options: Pretraining, seed: int) -> Contents:
    """Half precision halves the file, and changes no probability by more than about 0.001."""
    weights = {
        name: one.cpu().numpy().T.astype(np.float16, "C") for name, one in network.state_dict().items()
    }
    if not all(np.isfinite(one).all() for one in weights.values()):
        raise InputError("training.learning_rate: the weights diverged; lower it")
    states = np.unique([market.states for market in markets])
    novelty = fit_novelty([market.log_prices for market in markets])
    header = {"method": "pretrained", "pretraining": options.model_dump(mode="json"), "seed": seed}
    about = {"trained_states": states, "sharpening": options.training.sharpening}
    return pack(header, {**weights, **novelty._asdict(), **about}, "")
