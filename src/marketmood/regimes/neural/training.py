"""The Lightning loop that trains every network: quiet, on one thread, and with no trace in the process."""

import logging
import os
import signal
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import groupby
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.accelerators import CUDAAccelerator, MPSAccelerator
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException
from pytorch_lightning.utilities.seed import isolate_rng
from threadpoolctl import ThreadpoolController

from marketmood.core.errors import InputError, MachineError
from marketmood.regimes.method import Sample
from marketmood.regimes.neural.options import Accelerator

_GPUS = {"cuda": ["cuda"], "mps": ["mps"], "gpu": ["cuda", "mps"], "auto": ["cuda", "mps"], "cpu": []}
MAX_TRAINING_BYTES = 1 << 30


def train(
    network: LightningModule, batches: Iterable[Any], accelerator: Accelerator, **settings: Any
) -> None:
    """Make one update for each of `batches`. Further `settings` go to Lightning's Trainer."""
    device = working_device(accelerator)
    with _contained(device):
        trainer = Trainer(
            accelerator=device,
            devices=1,
            max_epochs=1,  # All updates form one Lightning epoch, which saves setting up each of ours.
            barebones=True,
            plugins=[LightningEnvironment()],
            default_root_dir=os.devnull,  # Under SLURM it would resume any checkpoint that lies here.
            **settings,
        )
        try:
            trainer.fit(network, batches)
        except SIGTERMException:  # Lightning would exit with status 0.
            raise SystemExit(128 + signal.SIGTERM) from None
        except SystemExit:
            if trainer.interrupted:  # Lightning would end a notebook's kernel on Ctrl-C.
                raise KeyboardInterrupt from None
            raise
    # A Trainer refers to itself, so what it holds would wait for the next full garbage collection.
    trainer.optimizers[0].state.clear()
    network.zero_grad()


def working_device(accelerator: Accelerator) -> str:
    """Lightning only counts GPUs, so it would also take one that cannot start, as with an old driver."""
    problem = f"PyTorch finds no '{accelerator}' device here"
    for device in _GPUS[accelerator]:
        if (CUDAAccelerator if device == "cuda" else MPSAccelerator).is_available():
            try:
                torch.ones(1, device=device).sum().item()
            except (RuntimeError, AssertionError) as error:
                problem = f"the '{device}' device cannot start ({str(error).strip():.200})"
            else:
                return device
    if accelerator not in ("cpu", "auto"):
        raise MachineError(f"accelerator: {problem}; use 'cpu'")
    return "cpu"


def in_groups(samples: Sequence[Sample], size: Callable[[Sample], int]) -> Iterator[list[Sample]]:
    """Neighbouring samples of one length and number of states, at most `size` at a time."""
    for _, group in groupby(samples, lambda sample: (len(sample.prices), sample.states)):
        alike = list(group)
        most = size(alike[0])
        yield from (alike[first : first + most] for first in range(0, len(alike), most))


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
def _contained(device: str) -> Iterator[None]:
    with ExitStack() as undo:
        if device != "cuda":  # Lightning and the optimisers start CUDA wherever they find it.
            undo.enter_context(patch.object(torch.cuda, "is_available", return_value=False))
        # Lightning reseeds the global generators if the caller ever used `seed_everything`.
        undo.enter_context(isolate_rng())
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
