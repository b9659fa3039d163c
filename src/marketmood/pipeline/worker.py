"""A warm process that local jobs are forked from, so that a run pays for each import once.

A job's launcher hands over its output path and log through a socket in a private folder, and waits for the
exit code. The fork ends when its launcher does, and the worker when Snakemake does.
"""

import atexit
import gc
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from marketmood.core.threads import ONE_THREAD
from marketmood.pipeline.task import Task
from marketmood.stages.launch import WORKER_VARIABLE
from marketmood.stages.runner import run_job


def start_worker() -> None:
    if sys.platform != "linux":
        return  # Elsewhere, system libraries are not safe to fork; jobs then start afresh.
    address = Path(tempfile.mkdtemp(prefix="marketmood-"), "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(str(address))
        except OSError:  # such as a temporary folder whose name is too long for a socket
            address.parent.rmdir()
            return
        listener.listen(1024)
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | ONE_THREAD,
        )
    os.environ[WORKER_VARIABLE] = str(address)
    atexit.register(worker.communicate)


def _serve(listener: socket.socket) -> None:
    # Standard input is a pipe from Snakemake, and reads as ready once that process is gone.
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        with connection:
            request, logs, _, _ = socket.recv_fds(connection, 1 << 16, 1)
            if logs:
                output = Path(os.fsdecode(request))
                _import_ahead(output)
                if os.fork() == 0:
                    listener.close()
                    _be_the_job(connection, output, logs[0])
                os.close(logs[0])
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _import_ahead(output: Path) -> None:
    # Whatever fails here fails again in the job, which reports it.
    with suppress(Exception):
        task = Task.thaw(output.parent)
        task.check_unchanged()
        known = len(sys.modules)
        for name in task.imports:
            with suppress(ImportError):
                import_module(name)
        if len(sys.modules) > known:
            if numba := sys.modules.get("numba"):
                numba.core.registry.cpu_target.target_context.refresh()
            gc.freeze()  # Keeps the collector in each fork from copying all these pages.


def _be_the_job(connection: socket.socket, output: Path, log: int) -> None:
    def end_with_launcher() -> None:
        with suppress(OSError):
            connection.recv(1)
        os._exit(1)

    code = 1
    try:
        gc.enable()
        os.dup2(log, 1)
        os.dup2(log, 2)
        threading.Thread(target=end_with_launcher, daemon=True).start()
        code = run_job(output)
        sys.stdout.flush()
        sys.stderr.flush()
        connection.sendall(bytes([code]))
    finally:
        os._exit(code)


if __name__ == "__main__":
    gc.disable()  # Imports make next to no garbage, and collecting slows them by a third.
    server = socket.socket(fileno=int(sys.argv[1]))
    with suppress(KeyboardInterrupt):
        _serve(server)
    shutil.rmtree(Path(server.getsockname()).parent, ignore_errors=True)
    server.close()
    with suppress(ChildProcessError, KeyboardInterrupt):
        while os.wait():
            pass
    os._exit(0)  # Unloading the libraries would take a second.
