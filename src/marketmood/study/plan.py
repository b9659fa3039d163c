"""Following the rules from a target down, to give each task its fingerprint and its folder.

A fingerprint covers the rule's params, the fingerprints of its inputs, the code that it runs and the
packages that this code imports. It leaves out names, so equal work is done once, under the name of the
experiment that first asked for it.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from marketmood.core.sources import PACKAGE
from marketmood.core.targets import Target, is_users, target_file
from marketmood.study import reads
from marketmood.study.fingerprint import Found, Hasher, fingerprint, imports_of
from marketmood.study.subject import Subject
from marketmood.study.task import SAME_SHARD, SHARD, WORK, Task, frozen, leaves, mapped, shard_range

_FINGERPRINT = re.compile(r"[0-9a-f]{16}")


@dataclass(frozen=True)
class Input:
    """Archives that another rule makes."""

    rule: Callable[[Subject, Subject], str]  # of the job's own subject and the input's
    subjects: Callable[[Subject], Any]  # one, or lists and mappings of them, or None for no such input
    first_shard: bool = False


class Rule(NamedTuple):
    """What the rule files say of a rule. Paths are patterns, relative to the output folder."""

    code: str
    inputs: Mapping[str, Input]
    params: Mapping[str, Callable[[Subject], Any]]
    archive: str
    publishes: list[str]

    @property
    def sharded(self) -> bool:
        return SAME_SHARD in self.archive


class Plan:
    def __init__(self, out: Path, rules: Callable[[str], Rule], environment: str | None) -> None:
        self.out = out
        self.tasks: dict[str, Task] = {}  # by folder
        self.subjects: dict[object, Subject] = {}  # by fingerprint, or else by the wildcards of their paths
        self.hasher = Hasher(environment)
        self.task = cache(self._task)
        self._rule = cache(rules)
        self._finished = cache(self._finished_shards)
        self._sources = cache(self._source_digests)
        self._folders = _task_folders(out)

    def outputs(self, rule: str, subject: Subject) -> list[str]:
        """The archives of all the task's jobs."""
        task = self.task(rule, subject)
        return (
            list(map(task.output, self._shards(rule, subject)))
            if self._rule(rule).sharded
            else [task.output()]
        )

    def archives(self, source: Input, subject: Subject, sharded: bool) -> Any:
        """What an input names. A sharded job takes only the same shard of a sharded input."""

        def of(one: Subject) -> str | list[str]:
            if not self._rule(rule := source.rule(subject, one)).sharded:
                return self.task(rule, one).output()
            if sharded:
                return self.task(rule, one).output(SAME_SHARD)
            return self.outputs(rule, one)[0] if source.first_shard else self.outputs(rule, one)

        return None if (subjects := source.subjects(subject)) is None else mapped(of, subjects)

    def _task(self, name: str, subject: Subject) -> Task:
        rule, found = self._rule(name), Found()
        params = {key: setting(subject) for key, setting in rule.params.items()}
        described = self.hasher.described({"code": Target(rule.code), **params}, found)
        inputs = {key: self.archives(source, subject, rule.sharded) for key, source in rule.inputs.items()}
        inputs = {key: archives for key, archives in inputs.items() if archives is not None}
        made_from = {key: self._fingerprints(rule.inputs[key], subject, rule.sharded) for key in inputs}
        # Figures and pages show the labels that the catalogs hold.
        code = tuple(found.targets), bool(rule.publishes)
        plugins = [str(target_file(target)) for target in found.targets if is_users(target)]
        mark = fingerprint(name, described, made_from, self.hasher.code(*code))
        while changes := self._changed_reads(mark, plugins):
            mark = fingerprint(mark, changes)

        names = vars(subject) | {"fingerprint": mark, "shard": SAME_SHARD}
        folder = rule.archive.format(**names).rpartition("/")[0]
        if "{fingerprint}" in rule.archive:
            folder = self._folders.setdefault(mark, folder)
        if folder not in self.tasks:
            sources, imports = self._sources(*code)
            sources = sources | self._digests(found.files) if found.files else sources
            publishes = [pattern.format(**names) for pattern in rule.publishes]
            settings = frozen(params), inputs, sources, imports, plugins, self.hasher.environment, publishes
            self.tasks[folder] = Task(name, str(subject), folder, mark, *settings)
            wildcards = {key: names[key] for key in re.findall(r"{(\w+)}", rule.archive)}
            self.subjects[wildcards.get("fingerprint") or frozenset(wildcards.items())] = subject
        return self.tasks[folder]

    def _fingerprints(self, source: Input, subject: Subject, sharded: bool) -> Any:
        """How the replicates are cut into shards changes no result, and so no fingerprint."""

        def of(one: Subject) -> str:
            counted = self._rule(rule := source.rule(subject, one)).sharded and not (
                sharded or source.first_shard
            )
            return f"{self.task(rule, one).fingerprint} {one.replicates if counted else ''}"

        nested = mapped(of, source.subjects(subject))
        return nested, list(leaves(nested))  # The list keeps the order, which a report follows.

    def _changed_reads(self, mark: str, plugins: list[str]) -> reads.Reads:
        notes = list(reads.noted(self.out / self._folders[mark])) if mark in self._folders else []
        now = {name: reads.current(name, plugins, self.hasher) for name in {n for one in notes for n in one}}
        return {name: now[name] for one in notes for name, then in one.items() if then != now[name]}

    def _source_digests(self, targets: tuple[str, ...], catalogs: bool) -> tuple[dict[str, Any], list[str]]:
        ours = tuple(target for target in targets if not is_users(target))
        imports = [*imports_of(self.hasher.sources(ours, catalogs)), *(t.partition(":")[0] for t in ours)]
        sources = self.hasher.sources(targets, catalogs)
        # These take seconds to load, and few jobs use them but those of a method that keeps an estimator.
        theirs = imports_of(frozenset(file for file in sources if not file.is_relative_to(PACKAGE)))
        if not any(name.startswith("sklearn") for name in theirs):
            imports = [name for name in imports if not name.startswith(("sklearn", "skops"))]
        return self._digests(sources), imports

    def _digests(self, files: Any) -> dict[str, Any]:
        return {str(file): [self.hasher.raw(file), self.hasher.content(file)] for file in sorted(files)}

    def _shards(self, rule: str, subject: Subject) -> list[range]:
        """Ranges that cover the replicates. Finished shards are reused, and one may reach past the end."""
        for source in self._rule(rule).inputs.values():
            if (
                isinstance(one := source.subjects(subject), Subject)
                and self._rule(source.rule(subject, one)).sharded
            ):
                return self._shards(source.rule(subject, one), one)
        replicates, size = subject.replicates, subject.shard_size
        finished = self._finished(self.task(rule, subject).folder)
        shards: list[range] = []
        while (start := shards[-1].stop if shards else 0) < replicates:
            fresh = range(start, min(replicates, (start // size + 1) * size))
            options = [shard for shard in finished.get(start, ()) if len(shard) <= size] or [fresh]
            within = [shard for shard in options if shard.stop <= replicates]
            shards.append(max(within, key=len) if within else min(options, key=len))
        return shards

    def _finished_shards(self, folder: str) -> dict[int, list[range]]:
        by_start: dict[int, list[range]] = {}
        for path in (self.out / folder).glob("*-*.zip"):
            if re.fullmatch(SHARD, path.stem):
                by_start.setdefault(shard_range(path.stem).start, []).append(shard_range(path.stem))
        return by_start


def _task_folders(out: Path) -> dict[str, str]:
    """By fingerprint, the folders in which a job has finished."""
    return {
        Path(folder).name: Path(folder).relative_to(out).as_posix()
        for folder, _, files in sorted(os.walk(out / WORK))
        if _FINGERPRINT.fullmatch(Path(folder).name)
        and any(f.endswith((".zip", reads.SUFFIX)) for f in files)
    }
