"""Running whole commands in a scratch folder."""

import atexit
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.case import Seconds

MARKETMOOD = [sys.executable, "-m", "marketmood"]


def scratch() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="marketmood-bench-"))
    atexit.register(shutil.rmtree, folder)
    return folder


def run(*command: object, cold: bool = False, fails: bool = False) -> Seconds:
    """Returns the CPU time of the command and all that it started. `cold` gives it an empty compile cache."""
    env = os.environ | ({"NUMBA_CACHE_DIR": str(scratch())} if cold else {})
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=env)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if bool(done.returncode) != fails:
        raise RuntimeError(done.stdout + done.stderr)
    return Seconds(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
