"""The Lightning loop that trains both networks: quiet, on one thread, and with no trace in the process."""

import logging
import os
import signal
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.accelerators import Accelerator, CUDAAccelerator, MPSAccelerator
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException
from pytorch_lightning.utilities.seed import isolate_rng
from threadpoolctl import ThreadpoolController

from marketmood.core.errors import InputError, MachineError
from marketmood.regimes.neural.options import NetworkOptions

_GPUS: dict[str, list[type[Accelerator]]] = {
    "cuda": [CUDAAccelerator],
    "mps": [MPSAccelerator],
    "gpu": [CUDAAccelerator, MPSAccelerator],
}
MAX_TRAINING_BYTES = 1 << 30


class Learner(LightningModule):
    """One or more networks that take `updates` steps in each epoch, all at once."""

    losses: torch.Tensor  # (epochs, networks): the mean loss per time step

    def __init__(self, epochs: int, updates: int, networks: int = 1) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.epochs, self.updates = epochs, updates
        self.register_buffer("losses", torch.zeros(epochs, networks))

    def backpropagate(self, epoch: int, update: int) -> torch.Tensor:
        """Set the gradients, and return each network's share of the epoch's mean loss."""
        raise NotImplementedError

    def on_train_end(self) -> None:
        # A Trainer refers to itself, so what it holds would wait for the next full garbage collection.
        self.trainer.optimizers[0].state.clear()
        self.zero_grad()

    def training_step(self, step: int, *_: Any) -> None:
        epoch, update = divmod(step, self.updates)
        self.losses[epoch] += self.backpropagate(epoch, update)
        self.trainer.optimizers[0].step()


def train(learner: Learner, options: NetworkOptions) -> list[bool]:
    """Run every epoch, and tell for each network whether its loss had settled by the end."""
    if options.accelerator in _GPUS and not any(gpu.is_available() for gpu in _GPUS[options.accelerator]):
        raise MachineError(f"accelerator: PyTorch finds no '{options.accelerator}' device here; use 'cpu'")
    with _contained():
        trainer = Trainer(
            accelerator=options.accelerator,
            devices=1,
            max_epochs=1,  # All steps form one Lightning epoch, which saves setting up each of ours.
            barebones=True,
            plugins=[LightningEnvironment()],
            default_root_dir=os.devnull,  # Under SLURM it would resume any checkpoint that lies here.
        )
        try:
            trainer.fit(learner, range(learner.epochs * learner.updates))
        except SIGTERMException:  # Lightning would exit with status 0.
            raise SystemExit(128 + signal.SIGTERM) from None
        except SystemExit:
            if trainer.interrupted:  # Lightning would end a notebook's kernel on Ctrl-C.
                raise KeyboardInterrupt from None
            raise
    curves = learner.losses.T.tolist()
    return [settled(curve, options.tolerance) for curve in curves]


def settled(losses: list[float], tolerance: float) -> bool:
    """Whether the last third of the epochs had about the same mean loss as the third before it."""
    third = len(losses) // 3
    return third > 0 and abs(sum(losses[-third:]) - sum(losses[-2 * third : -third])) < third * tolerance


def check_memory(name: str, size: int) -> None:
    if size > MAX_TRAINING_BYTES:
        raise InputError(
            f"{name}: training would take {size / 2**30:.1f} GiB, and the limit is "
            f"{MAX_TRAINING_BYTES >> 30}; lower unroll, streams or hidden"
        )


@contextmanager
def _contained() -> Iterator[None]:
    with ExitStack() as undo:
        # Lightning reseeds the global generators if the caller ever used `seed_everything`.
        undo.enter_context(isolate_rng(include_cuda=torch.cuda.is_initialized()))
        undo.enter_context(warnings.catch_warnings(action="ignore"))
        for name in ("pytorch_lightning", "lightning_fabric"):
            logger = logging.getLogger(name)
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        # More threads do not help products this small, and would let the core count change the rounding.
        undo.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        undo.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        # Gradients fade through saturated units into subnormal numbers, which are slow to multiply.
        undo.callback(torch.set_flush_denormal, bool(np.float32(1e-30) * np.float32(1e-10) == 0))
        torch.set_flush_denormal(True)
        undo.enter_context(torch.enable_grad())
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
