import os
import random
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.accelerators import CUDAAccelerator

import marketmood as mm
from marketmood.core.errors import MachineError
from marketmood.regimes.neural.training import settled, train

PRICES, LABELS = 100 + np.sin(np.arange(200) / 5), np.arange(200) // 20 % 3
both_networks = pytest.mark.parametrize("name", ["paper_rnn", "lstm"])


def fit(name, **options):
    return mm.fit(PRICES, name, labels=LABELS, **{"hidden": 8, "epochs": 2, **options})


def process_state():
    return (
        random.getstate(),
        np.random.get_state()[1].tobytes(),  # noqa: NPY002
        torch.get_rng_state().tolist(),
        torch.get_num_threads(),
        float(np.float32(1e-30) * np.float32(1e-10)),
        [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)],
        dict(os.environ),
    )


@both_networks
def test_training_inside_a_slurm_job_leaves_no_trace(name, tmp_path, monkeypatch, capfd):
    wanted = fit(name).filter(PRICES)
    slurm = {"NTASKS": "4", "NTASKS_PER_NODE": "4", "JOB_NAME": "sweep", "PROCID": "2", "JOB_ID": "9"}
    for key, value in slurm.items():
        monkeypatch.setenv(f"SLURM_{key}", value)
    monkeypatch.setenv("PL_GLOBAL_SEED", "5")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hpc_ckpt_1.ckpt").write_text("another job's checkpoint")
    before = process_state()
    np.testing.assert_array_equal(fit(name).filter(PRICES), wanted)
    assert process_state() == before
    assert [path.name for path in tmp_path.iterdir()] == ["hpc_ckpt_1.ckpt"]
    assert capfd.readouterr() == ("", "")


@both_networks
def test_the_callers_pytorch_settings_change_nothing(name):
    wanted, threads = fit(name, hidden=64).filter(PRICES), torch.get_num_threads()
    torch.set_num_threads(2)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad():
            np.testing.assert_array_equal(fit(name, hidden=64).filter(PRICES), wanted)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
        torch.set_default_dtype(torch.float32)


@both_networks
@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has CUDA")
def test_a_missing_accelerator_is_named(name):
    with pytest.raises(mm.InputError, match="no 'cuda' device"):
        fit(name, accelerator="cuda")


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has CUDA")
def test_a_gpu_that_is_counted_but_cannot_start_is_the_machines_fault(monkeypatch):
    monkeypatch.setattr(CUDAAccelerator, "is_available", lambda: True)
    with pytest.raises(MachineError, match="'cuda' device cannot start"):
        fit("lstm", accelerator="gpu")
    assert fit("lstm", accelerator="auto").diagnostics.iterations == 2


@both_networks
def test_training_on_the_cpu_does_not_start_cuda(name, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_rng_state_all", lambda: pytest.fail("CUDA was started"))
    assert fit(name).diagnostics.iterations == 2


@both_networks
def test_prices_in_another_unit_are_converted_or_refused(name):
    model = fit(name)
    np.testing.assert_allclose(model.filter(10 * PRICES), model.filter(PRICES), atol=1e-4)
    with pytest.raises(mm.InputError, match="unit"):
        model.filter(10 * PRICES[::-1])


def test_training_that_would_not_fit_in_memory_is_refused():
    with pytest.raises(mm.InputError, match="the limit is 1"):
        fit("lstm", hidden=512, unroll=10_000, streams=1_000)


@pytest.mark.parametrize(
    ("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_a_signal_stops_training_as_a_failure(number, raised):
    class Interrupted(LightningModule):
        def configure_optimizers(self):
            return torch.optim.SGD([torch.zeros(1)])

        def training_step(self, batch):
            if number == signal.SIGINT:  # A job in the background ignores the signal itself.
                raise KeyboardInterrupt
            signal.raise_signal(number)

    with pytest.raises(raised) as caught:
        train(Interrupted(), range(3), "cpu")
    assert getattr(caught.value, "code", 1)


def test_converged_means_that_the_loss_has_settled():
    assert settled([3, 2, 1, 1.01, 1, 1], 0.02)
    assert not settled([3, 2, 1, 0.9, 0.8, 0.7], 0.02)
    assert not settled([1, 1, 1, 1, 2, 2], 0.02)
    assert not settled([1, 1], 0.02)


def test_saved_networks_run_without_pytorch(tmp_path):
    for name in ("paper_rnn", "lstm"):
        fit(name).save(tmp_path / name)
    script = (
        "import sys, marketmood as mm\n"
        "shapes = [mm.load(name).filter([100, 101]).shape for name in ('paper_rnn', 'lstm')]\n"
        "shapes.append(mm.fit(range(50, 80), 'pretrained').smooth([100, 101]).shape)\n"
        "print(shapes, 'torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output == "[(2, 3), (2, 3), (2, 3)] False\n"
