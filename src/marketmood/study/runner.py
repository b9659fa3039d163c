"""Running one job from its frozen task, and logging what ran, on what, and for how long."""

import inspect
import json
import platform
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from marketmood.core.archive import write_archive
from marketmood.core.errors import InputError
from marketmood.core.folder import Receipt, replace_files
from marketmood.core.targets import call_typed, load_target
from marketmood.study.manifest import CURRENT, PLANNED
from marketmood.study.reads import noting_reads
from marketmood.study.task import RECEIPT_FILE, SAME_SHARD, WHOLE, Task, mapped, shard_range, thawed

DAMAGED = "was damaged, and has been removed; run the same command again"
_MOST_LOGGED_INPUTS = 20


def run_job(code: str, output: Path) -> int:
    """Write `output`, or print why not. Returns the exit code."""
    started = time.perf_counter()
    try:
        task = Task.thaw(output.parent)
        _log_start(task, code, output.stem)
        _run(task, code, output, output.parents[len(Path(task.folder).parts)])
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    print(f"Finished in {time.perf_counter() - started:.2f} s", file=sys.stderr)
    return 0


def _log_start(task: Task, code: str, shard: str) -> None:
    inputs = task.input_files(shard)
    lines = [
        f"Rule {task.rule}: {task.subject}" + ("" if shard == WHOLE else f", replicates {shard}"),
        f"Started {time.strftime('%Y-%m-%d %H:%M:%S')} on {platform.node()}",
        f"Code: {code}",
        *(f"Param {name}: {json.dumps(value):.2000}" for name, value in task.params.items()),
        *(f"Input: {name}" for name in inputs[:_MOST_LOGGED_INPUTS]),
        *([f"and {len(inputs) - _MOST_LOGGED_INPUTS:,} more inputs"] * (len(inputs) > _MOST_LOGGED_INPUTS)),
    ]
    print("\n".join(lines), end="\n\n", file=sys.stderr, flush=True)


def _run(task: Task, code: str, output: Path, out: Path) -> None:
    earlier = Receipt(None, task.owns)
    try:
        task.check_unchanged()
        function = load_target(code)
        context = {"replicates": shard_range(output.stem), "out": out}
        wanted = inspect.signature(function).parameters
        inputs = mapped(lambda name: out / name.replace(SAME_SHARD, output.stem), task.inputs)
        with noting_reads(task, output, out):
            given = {name: one for name, one in context.items() if name in wanted} | thawed(task.params)
            contents = call_typed(function, given | inputs)
            task.check_unchanged()  # Files are read, and modules imported, while the job runs.
    except Exception as error:
        # Snakemake is about to put back the files as they were when the job began.
        earlier.keep_edits(out, task.publishes)
        if isinstance(error, BadZipFile):
            _remove_damaged([out / name for name in task.input_files(output.stem)])
        raise
    if task.has_stable_paths:
        files = {name: contents.pop(Path(name).name) for name in task.publishes}
        for note in replace_files(
            out, output.with_name(RECEIPT_FILE), task.fingerprint, files, earlier=earlier
        ):
            print(note, file=sys.stderr)
        with suppress(FileNotFoundError):
            (out / PLANNED).replace(out / CURRENT)
    # The other results are in place by now. Without its archive, the job fails again on the next run.
    if errors := contents.get("errors.json"):
        raise InputError(
            "\n".join([*errors, "The other results are written, and report.html has the details."])
        )
    write_archive(output, contents)


def _remove_damaged(inputs: list[Path]) -> None:
    for path in inputs:
        with suppress(BadZipFile), ZipFile(path) as archive:
            if archive.testzip() is None:
                continue
        path.unlink()
        raise InputError(f"{path} {DAMAGED}")
