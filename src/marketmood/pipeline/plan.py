"""The tasks of a run, and the stable names that their results are published under."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from marketmood.core.errors import InputError
from marketmood.pipeline.fingerprint import CodeReader, fingerprint
from marketmood.pipeline.task import PART, Cost, Task, part_range

Needs = Mapping[str, str | list[str]]


class Section(NamedTuple):
    stage: str
    settings: dict[str, Any]
    needs: Needs


class Plan:
    def __init__(self, work: Path, environment: str | None = None) -> None:
        """`environment` identifies the conda environment that jobs run in, if they do."""
        self.work = work
        self.tasks: dict[str, Task] = {}
        self.published: dict[str, tuple[str, str]] = {}  # stable name -> output and member
        self.tables: dict[str, list[str]] = {}
        self.captions: dict[str, str] = {}
        self.sections: list[Section] = []
        self.simulations: dict[str, list[dict[str, Any]]] = {}  # by experiment, for `marketmood export`
        self._environment = environment
        self._reader = CodeReader()

    def task(
        self,
        rule: str,
        stage: str,
        settings: Mapping[str, Any],
        needs: Needs | None = None,
        *,
        label: str = "",
        code: Iterable[str] = (),
        files: Mapping[str, Path] | None = None,
        cost: Cost | None = None,
    ) -> Task:
        """Add a task; equal tasks are one.

        `code` lists the targets that the stage loads by name. `files` are the user's: their content counts
        in the fingerprint and their place does not, so keep their paths out of `settings`.
        """
        source = self._reader.code((stage, *code))
        inputs = {
            name: [outputs] if isinstance(outputs, str) else outputs
            for name, outputs in (needs or {}).items()
        }
        paths = {name: str(path) for name, path in (files or {}).items()}
        contents = {name: self._reader.digest(Path(path)) for name, path in paths.items()}
        software = sorted(source.digests.values()), self._environment or source.versions
        name = "-".join(filter(None, [label, fingerprint(stage, settings, inputs, contents, software)]))
        digests = source.digests | {paths[key]: contents[key] for key in paths}
        task = Task(
            f"{rule}/{name}", stage, dict(settings), inputs, paths, digests, source.imports, cost or Cost()
        )
        return self.tasks.setdefault(task.folder, task)

    def shards(self, task: Task, replicates: int, size: int) -> list[range]:
        """Ranges that cover the replicates, reusing the task's finished shards.

        A reused shard may reach past `replicates`, so readers drop what lies beyond.
        """
        finished: dict[int, list[range]] = {}
        for path in (self.work / task.folder).glob("*-*.zip"):
            if re.fullmatch(PART, path.stem) and len(shard := part_range(path.stem)) <= size:
                finished.setdefault(shard.start, []).append(shard)
        shards: list[range] = []
        while (start := shards[-1].stop if shards else 0) < replicates:
            fresh = range(start, min(replicates, (start // size + 1) * size))
            options = finished.get(start, [fresh])
            within = [shard for shard in options if shard.stop <= replicates]
            shards.append(max(within, key=len) if within else min(options, key=len))
        return shards

    def publish(self, name: str, output: str, member: str) -> None:
        """Copy a member of a task's archive to `name` in the output folder."""
        if self.published.setdefault(name, (output, member)) != (output, member):
            raise InputError(f"two experiments would both write {name}; rename one of them")

    def table(self, name: str, output: str) -> None:
        """Add the rows of the archive's `<name>.parquet` to `tables/<name>.csv`."""
        self.tables.setdefault(name, []).append(output)

    def figure(self, name: str, stage: str, settings: Mapping[str, Any], needs: Needs, caption: str) -> str:
        """Add `figures/<name>.pdf` and `.png`, from a stage that returns `pictures(figure, job)`."""
        output = self.task("figure", stage, {**settings, "caption": caption}, needs, label=name).output()
        for kind in ("pdf", "png"):
            self.publish(f"figures/{name}.{kind}", output, f"figure.{kind}")
        self.captions[name] = caption
        return output

    def section(self, stage: str, settings: Mapping[str, Any], needs: Needs) -> None:
        """Add to report.html the blocks that a stage returns for a Job with these settings and inputs."""
        self.sections.append(Section(stage, dict(settings), needs))

    def outputs_in_use(self) -> set[str]:
        """Every output that the published files are made from, directly or not."""
        used = {output for output, _ in self.published.values()}
        pending = list(used)
        while pending:
            folder, _, file = pending.pop().rpartition("/")
            for paths in self.tasks[folder].inputs(Path(), Path(file).stem).values():
                fresh = {path.as_posix() for path in paths} - used
                used |= fresh
                pending.extend(fresh)
        return used
