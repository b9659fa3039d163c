"""Following a Snakemake run: one line of progress, then the cause of a failure or where the results are."""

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
from marketmood.core.archive import read_member
from marketmood.study.launch import die_with_parent
from marketmood.study.manifest import PUBLISHED, Manifest
from marketmood.study.runner import DAMAGED

_LAST_OUTPUT = f"{PUBLISHED}/publish/all.zip"
_STEPS_DONE = re.compile(r"(\d+) of (\d+) steps")
_TOTAL = re.compile(r"total\s+(\d+)$")
_FAILED_LOG = re.compile(r"\s*log: (.+) \(check log file")


def follow(command: list[str], extra: list[str], folder: Path, retries: int = 3) -> int:
    """Run the command, and return its exit code."""
    before, copies, interrupted = _finished_at(folder), _edited_copies(folder), Event()
    with subprocess.Popen(
        [*command, *extra],
        stdout=None if extra else subprocess.PIPE,
        stderr=None if extra else subprocess.STDOUT,
        text=True,
        errors="replace",
        # Otherwise `kill -9` of this command would leave Snakemake running, and holding the folder.
        preexec_fn=die_with_parent if sys.platform == "linux" else None,
    ) as process:
        # Ctrl-C reaches Snakemake by itself; a plain `kill` should too.
        signal.signal(signal.SIGINT, lambda *_: interrupted.set())
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        cause = _watch(process.stdout, folder) if process.stdout else ""
    for copy in sorted(_edited_copies(folder) - copies):
        click.echo(f"Warning: a result was edited, and is made again; your version is now {copy}", err=True)
    if process.returncode and DAMAGED in cause and retries and not interrupted.is_set():
        return follow(command, extra, folder, retries - 1)
    if process.returncode:
        stopped = "Interrupted. Finished jobs are kept, and the same command carries on."
        click.echo(stopped if interrupted.is_set() else cause, err=True)
        return 1
    if (ran := _finished_at(folder) != before) or not extra:
        _announce(folder, ran)
    return 0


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
            elif failed := _FAILED_LOG.match(line):
                logs.append(folder / failed[1])
    if logs and logs[0].is_file() and (log := logs[0].read_text(errors="replace")):
        # A log opens with what the job is about, and a blank line ends its list of params and inputs.
        said = log.partition("\n\n")[2].strip().splitlines()[-20:]
        where = f"{log.splitlines()[0]}. Its log is {logs[0]}. Finished jobs are kept."
        return "\n".join([*said, where] if said else [log.strip(), where])
    return next((line for line in last if line.startswith("Error: ")), "\n".join(last))


def _finished_at(folder: Path) -> int | None:
    return (folder / _LAST_OUTPUT).stat().st_mtime_ns if (folder / _LAST_OUTPUT).is_file() else None


def _edited_copies(folder: Path) -> set[Path]:
    return {path for place in ("", "*/", "prices/*/*/") for path in folder.glob(f"{place}*.edited-*")}


def _announce(folder: Path, ran: bool) -> None:
    for warning in read_member(folder / _LAST_OUTPUT, "warnings.json"):
        click.echo(f"Warning: {warning}", err=True)
    files = [Path(name) for name in Manifest.read(folder).files]
    counts = Counter(place for place, _ in {(file.parts[0], file.stem) for file in files})
    contents = f"report.html, {counts['figures']} figures and {counts['tables']} tables"
    click.echo(f"{'Done' if ran else 'Nothing to do'}. Results are in {folder.resolve()}: {contents}")
