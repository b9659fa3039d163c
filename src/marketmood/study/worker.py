"""A warm process that local jobs are forked from, so that a run pays for each import once.

A job's launcher hands over its command and log through a socket in a private folder, and waits for the exit
code. The system kills the fork when its launcher ends. When Snakemake ends, however it ends, the worker
kills every fork and removes the run's temporary folders.
"""

import atexit
import gc
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TextIO

from marketmood.core.threads import ONE_THREAD
from marketmood.study.launch import WORKER_VARIABLE
from marketmood.study.runner import run_job
from marketmood.study.task import Task

# Jobs free and allocate the same arrays again and again. By default, glibc hands them back to the system.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}
_jobs: set[int] = set()
_started = False


def start_worker(snakemakes_folder: Path) -> None:
    global _started
    # Elsewhere, system libraries are not safe to fork; jobs then start afresh.
    if _started or sys.platform != "linux":
        return
    _started, folder = True, Path(tempfile.mkdtemp(prefix="marketmood-"))
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(folder / "socket"))
        except OSError:  # such as a temporary folder whose name is too long for a socket
            folder.rmdir()
            return
        listener.listen(1024)
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno()), folder, snakemakes_folder],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=_KEEP_MEMORY | os.environ | ONE_THREAD | {"TMPDIR": str(folder)},
            start_new_session=True,  # It must outlive a kill of the whole command, to clean up.
        )
    os.environ[WORKER_VARIABLE] = str(folder / "socket")
    atexit.register(worker.communicate)


def _signal_when_closed(descriptor: int, receiver: int, number: int) -> None:
    """A signal needs no thread, and so also reaches a process that is deep in compiled code."""
    import fcntl

    fcntl.fcntl(descriptor, fcntl.F_SETOWN, receiver)
    fcntl.fcntl(descriptor, fcntl.F_SETSIG, number)
    fcntl.fcntl(descriptor, fcntl.F_SETFL, fcntl.fcntl(descriptor, fcntl.F_GETFL) | os.O_ASYNC)
    if select.select([descriptor], [], [], 0)[0]:
        os.kill(receiver, number)


def _serve(listener: socket.socket, late_imports: TextIO) -> None:
    while True:
        connection, _ = listener.accept()
        with connection:
            request, logs, _, _ = socket.recv_fds(connection, 1 << 16, 1)
            if logs:
                code, _, output = os.fsdecode(request).partition(" ")
                built_in = _import_ahead(Path(output), late_imports)
                if (job := os.fork()) == 0:
                    listener.close()
                    _be_the_job(
                        connection, code, Path(output), logs[0], late_imports.name if built_in else ""
                    )
                _jobs.add(job)
                os.close(logs[0])
        _jobs.difference_update([job for job in _jobs if os.waitpid(job, os.WNOHANG)[0]])


def _import_ahead(output: Path, late_imports: TextIO) -> bool:
    """Load what the job names, and what earlier jobs loaded as they ran. True if it runs no user's code."""
    # Whatever fails here fails again in the job, which reports it.
    with suppress(Exception):
        task = Task.thaw(output.parent)
        task.check_unchanged()
        known = len(sys.modules)
        for name in [*task.imports, *late_imports.read().split()]:
            with suppress(ImportError):
                import_module(name)
        if len(sys.modules) > known:
            if numba := sys.modules.get("numba"):
                numba.core.registry.cpu_target.target_context.refresh()
            gc.freeze()  # Keeps the collector in each fork from copying all these pages.
        return not task.plugins
    return False


def _be_the_job(connection: socket.socket, code: str, output: Path, log: int, late_imports: str) -> None:
    status, known = 1, set(sys.modules)
    try:
        os.setpgid(0, 0)  # The group takes in any process that a plug-in starts.
        _signal_when_closed(connection.fileno(), -os.getpid(), signal.SIGKILL)
        gc.enable()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(log, 1)
        os.dup2(log, 2)
        status = run_job(code, output)
        if late_imports:
            with suppress(OSError), Path(late_imports).open("a") as names:
                names.write("".join(f"{name}\n" for name in sys.modules if name not in known))
        sys.stdout.flush()
        sys.stderr.flush()
        connection.sendall(bytes([status]))
    finally:
        os._exit(status)


def _shut_down(*_: object) -> None:
    signal.signal(signal.SIGIO, signal.SIG_IGN)
    for job in _jobs:
        for kill in (os.kill, os.killpg):
            with suppress(OSError):
                kill(job, signal.SIGKILL)
        with suppress(OSError):
            os.waitpid(job, 0)
    for folder in sys.argv[2:]:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)  # Unloading the libraries would take a second.


if __name__ == "__main__":
    gc.disable()  # Imports make next to no garbage, and collecting slows them by a third.
    # Standard input is a pipe from Snakemake, and closes once that process is gone.
    signal.signal(signal.SIGIO, _shut_down)
    _signal_when_closed(0, os.getpid(), signal.SIGIO)
    with Path(sys.argv[2], "late-imports").open("w+") as imported:
        _serve(socket.socket(fileno=int(sys.argv[1])), imported)
