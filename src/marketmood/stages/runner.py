"""Running one job from its frozen task."""

import sys
import traceback
from pathlib import Path

from marketmood.core.archive import write_archive
from marketmood.core.errors import InputError
from marketmood.core.targets import load_target
from marketmood.pipeline.task import Task, part_range
from marketmood.stages.job import Job


def run_job(output: Path) -> int:
    """Write `output`, or print why not. Returns the exit code."""
    try:
        task = Task.thaw(output.parent)
        task.check_unchanged()
        inputs = task.inputs(output.parents[2], output.stem)
        files = {name: Path(path) for name, path in task.files.items()}
        contents = load_target(task.stage)(Job(output, task.settings, inputs, files, part_range(output.stem)))
        # Again, since files are read and modules imported while the stage runs.
        task.check_unchanged()
        write_archive(output, contents)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    return 0
