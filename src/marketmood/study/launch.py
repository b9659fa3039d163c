"""The command of every rule: `python launch.py CODE OUTPUT`.

It runs as a script, so that a conda environment needs only the dependencies, and not this package.
"""

import os
import socket
import sys

WORKER_VARIABLE = "MARKETMOOD_WORKER"


def die_with_parent() -> None:
    """Have Linux kill this process when the one that started it ends, even by `kill -9`."""
    import ctypes
    import signal

    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)


def _hand_to_worker(address: str, code: str, output: str) -> int:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [os.fsencode(f"{code} {output}")], [sys.stderr.fileno()])
        if status := connection.recv(1):
            return status[0]
    print("Error: the job was killed, perhaps for lack of memory; lower shard_size", file=sys.stderr)
    return 1


def _run_here(code: str, output: str) -> int:
    from importlib.util import module_from_spec, spec_from_file_location
    from pathlib import Path

    if sys.platform == "linux":
        die_with_parent()
    # Loaded by place: adding its parent to the path would expose the host's other packages too.
    spec = spec_from_file_location("marketmood", Path(__file__).resolve().parents[1] / "__init__.py")
    assert spec is not None
    sys.modules["marketmood"] = module_from_spec(spec)
    assert spec.loader is not None
    spec.loader.exec_module(sys.modules["marketmood"])
    from marketmood.core.threads import ONE_THREAD
    from marketmood.study.runner import run_job

    os.environ.update(ONE_THREAD)  # No numerical library is loaded yet.
    return run_job(code, Path(output))


if __name__ == "__main__":
    worker = os.environ.get(WORKER_VARIABLE)
    sys.exit(_hand_to_worker(worker, *sys.argv[1:]) if worker else _run_here(*sys.argv[1:]))
