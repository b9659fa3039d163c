"""What the Snakefile needs: each job's inputs, resources and command."""

import math
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from marketmood.core.errors import InputError
from marketmood.core.files import write_whole
from marketmood.core.sources import PACKAGE, file_digest
from marketmood.pipeline.fingerprint import fingerprint
from marketmood.pipeline.folder import WORK, Manifest, keep_copy, lock
from marketmood.pipeline.task import PART, WHOLE, Task, part_range

LAUNCHER = PACKAGE / "stages" / "launch.py"
_SCRATCH = Path(".snakemake", "marketmood")


class Wiring:
    """In the main process it plans the study. In a cluster job it sees only frozen tasks."""

    def __init__(self, config: Mapping[str, Any], workflow: Any, environment: Path) -> None:
        self._workflow = workflow
        self._tasks: dict[str, Task] = {}
        self._claim: object = None
        self.published: list[str] = []
        conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
        # Snakemake ignores changes to a Path parameter, so a moved installation reruns nothing.
        self.command = {"python": Path("python" if conda else sys.executable), "launcher": LAUNCHER}
        if workflow.is_main_process:
            with _as_message():
                self._plan(config, file_digest(environment) if conda else None)

    def _plan(self, config: Mapping[str, Any], environment: str | None) -> None:
        from marketmood.pipeline.plan_study import plan_study
        from marketmood.study.loading import parse_study, read_yaml

        if self._workflow.modifier.path_modifier.replace_prefix(WORK) != WORK:
            raise InputError("import marketmood without `prefix`, and set the config key `output` instead")
        files = [Path(file) for file in self._workflow.configfiles]
        for file in files:
            read_yaml(file)  # Snakemake's own reader lets a repeated key through.
        study = parse_study(config, files[-1].resolve().parent if files else Path.cwd())
        self.folder = Path(study.output)
        plan, self._publish = plan_study(study, self.folder, environment)
        self._tasks, self.published, self._captions = plan.tasks, list(plan.published), plan.captions
        manifest = Manifest.read(self.folder)
        manifest.refuse_to_overwrite(self.folder, self.published)
        self._edited = manifest.edited(self.folder, self.published)
        self._current = manifest.plan == self._publish.folder and not self._edited

    def output(self, rule: str) -> str:
        """Even the folder is a wildcard, so that a queued job needs nothing from the live config."""
        return f"{{work,(.*/)?{WORK}}}/{{kind,{rule}}}/{{task,[^/]+}}/{{part,{PART}}}.zip"

    def inputs(self, wildcards: Any) -> list[str]:
        return self._inputs(self._task(wildcards), Path(wildcards.work), wildcards.part)

    def megabytes(self, wildcards: Any, attempt: int) -> int:
        return math.ceil(self._cost(wildcards)[0]) * 2 ** (attempt - 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return math.ceil(self._cost(wildcards)[1] / 60) * 2 ** (attempt - 1)

    def results(self, wildcards: Any) -> list[str]:
        return self._inputs(self._publish, self.folder / WORK, WHOLE)

    def publication(self, suffix: str = "zip") -> Path:
        return (self.folder / WORK / self._publish.output()).with_suffix(f".{suffix}")

    def caption(self, name: str) -> str | None:
        """A figure's caption as a file, which is the only form that `snakemake --report` takes."""
        if (
            text := self._captions.get(Path(name).with_suffix("").as_posix().removeprefix("figures/"))
        ) is None:
            return None
        path = (_SCRATCH / f"{fingerprint(text)}.rst").resolve()
        if not path.is_file():
            with _as_message():
                write_whole(path, re.sub(r"([^\w\s]|_)", r"\\\1", text) + "\n")
        return str(path)

    def staleness(self, wildcards: Any) -> str:
        """A file that is newer than the results exactly when they belong to another plan.

        Stable names carry no fingerprint, and Snakemake's record of inputs is lost when results are copied.
        """
        marker = _SCRATCH / Path(self._publish.folder).name
        with _as_message():
            write_whole(marker, os.urandom(8).hex())
        if self._current:
            os.utime(marker, (1, 1))
        return str(marker)

    def _inputs(self, task: Task, work: Path, part: str) -> list[str]:
        from snakemake.io import ancient

        self._begin()
        paths = dict.fromkeys(str(path) for paths in task.inputs(work, part).values() for path in paths)
        # A path's fingerprint says what is in it, so its age says nothing. But Snakemake skips all that
        # follows an ancient file which it remakes, even missing outputs, so ages count if it may remake one.
        return list(paths if self._may_remake() else map(ancient, paths))

    def _may_remake(self) -> bool:
        dag = self._workflow.dag_settings
        forced = dag.forceall or dag.forcerun or dag.forcetargets or dag.force_incomplete
        return bool(forced) or any(trigger.name != "MTIME" for trigger in self._workflow.rerun_triggers)

    def _cost(self, wildcards: Any) -> tuple[float, float]:
        return self._task(wildcards).cost.of(len(part_range(wildcards.part)))

    def _task(self, wildcards: Any) -> Task:
        key = f"{wildcards.kind}/{wildcards.task}"
        if key not in self._tasks:
            self._tasks[key] = Task.thaw(Path(wildcards.work, key))
        return self._tasks[key]

    def _begin(self) -> None:
        """Claim the folder and freeze the tasks, once it is known that jobs will really run.

        That is first known while the job graph is built; `onstart` is skipped in an imported module.
        """
        workflow = self._workflow
        if self._claim or not workflow.is_main_process or workflow.executor_plugin is None or workflow.dryrun:
            return
        with _as_message():
            self._claim = lock(self.folder)
            for path in self._edited:
                print(
                    f"Warning: {path} was edited; your version is now {keep_copy(path).name}", file=sys.stderr
                )
            for task in self._tasks.values():
                task.freeze(self.folder / WORK)
        if workflow.local_exec and self.command["python"].is_absolute():
            from marketmood.pipeline.worker import start_worker

            start_worker()


@contextmanager
def _as_message() -> Iterator[None]:
    """End with one line, where Snakemake would print a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None
