"""Following a Snakemake run: one line of progress, then the cause of a failure or where the results are."""

import csv
import ctypes
import re
import signal
import subprocess
import sys
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from threading import Event

import click

from marketmood.cli.progress import progress
from marketmood.pipeline.folder import MANIFEST, Manifest

_PR_SET_PDEATHSIG = 1
_STEPS_DONE = re.compile(r"(\d+) of (\d+) steps")
_TOTAL = re.compile(r"total\s+(\d+)$")
_FAILED_LOG = re.compile(r"\s*log: (.+) \(check log file")


def follow(command: list[str], extra: list[str], folder: Path) -> int:
    """Run the command, and return its exit code."""
    before, interrupted = _published_at(folder), Event()
    with subprocess.Popen(
        [*command, *extra],
        stdout=None if extra else subprocess.PIPE,
        stderr=None if extra else subprocess.STDOUT,
        text=True,
        errors="replace",
        preexec_fn=_die_with_parent,
    ) as process:
        # Ctrl-C reaches Snakemake by itself; a plain `kill` should too.
        signal.signal(signal.SIGINT, lambda *_: interrupted.set())
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        cause = _watch(process.stdout, folder) if process.stdout else ""
    if process.returncode:
        stopped = "Interrupted. Finished jobs are kept, and the same command carries on."
        click.echo(stopped if interrupted.is_set() else cause, err=True)
        return 1
    published = _published_at(folder) != before
    if published or not extra:
        _announce(folder, published)
    return 0


def _die_with_parent() -> None:
    """Otherwise `kill -9` of this command would leave Snakemake running, and holding the folder."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _watch(lines: Iterable[str], folder: Path) -> str:
    """Show progress, and return the best account of what went wrong, in case anything did."""
    last: deque[str] = deque(maxlen=12)
    logs = []
    with ExitStack() as bar:
        show = None
        for line in map(str.rstrip, lines):
            last.append(line)
            if show is None and (total := _TOTAL.match(line)):
                show = bar.enter_context(progress(f"Running {total[1]} jobs"))
            elif show and (steps := _STEPS_DONE.match(line)):
                show(int(steps[1]) / int(steps[2]))
            elif line.startswith("Warning: "):
                click.echo(line, err=True)
            elif failed := _FAILED_LOG.match(line):
                logs.append(folder / failed[1])
    if logs and logs[0].is_file() and (said := logs[0].read_text(errors="replace").strip()):
        return "\n".join([*said.splitlines()[-20:], f"That is from {logs[0]}. Finished jobs are kept."])
    return next((line for line in last if line.startswith("Error: ")), "\n".join(last))


def _published_at(folder: Path) -> int | None:
    return (folder / MANIFEST).stat().st_mtime_ns if (folder / MANIFEST).is_file() else None


def _announce(folder: Path, published: bool) -> None:
    files = Manifest.read(folder).files
    if "tables/fits.csv" in files:
        with (folder / "tables/fits.csv").open(encoding="utf-8", newline="") as fits:
            failures = Counter(row["method"] for row in csv.DictReader(fits) if row["status"] == "failed")
        for method, count in failures.items():
            click.echo(f"Warning: {method} failed on {count:,} fits; tables/fits.csv says why", err=True)
    kinds = Counter(Path(name).suffix for name in files)
    contents = f"report.html, {kinds['.png']} figures and {kinds['.csv']} tables"
    click.echo(f"{'Done' if published else 'Nothing to do'}. Results are in {folder.resolve()}: {contents}")
