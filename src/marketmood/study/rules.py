"""What the rule files use: the functions behind their inputs, params and resources.

Each function is given Snakemake's wildcards, finds the subject that they stand for, and answers for it.
`Plan` calls the same functions to work out fingerprints, so the rule files are the only record of the graph.
A cluster job has only its frozen task, and there the functions give nothing.
"""

import math
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from subprocess import list2cmdline
from typing import Any

from snakemake.io import ancient

from marketmood.core.errors import InputError
from marketmood.core.files import file_digest, write_whole
from marketmood.core.limits import MAX_JOBS
from marketmood.core.sources import PACKAGE
from marketmood.core.targets import target_file
from marketmood.study.config import Study
from marketmood.study.fingerprint import Found
from marketmood.study.invocation import Invocation
from marketmood.study.manifest import CURRENT, PLANNED, Manifest, behind, lock
from marketmood.study.plan import Input, Plan, Rule
from marketmood.study.progress import Progress
from marketmood.study.subject import Subject
from marketmood.study.task import NAME, SAME_SHARD, WHOLE, WORK, leaves, shard_range

Lookup = str | Callable[[Subject], Any]  # a dotted attribute of the subject, or a function of it

# Snakemake reruns a job whose input is newer than its output. For a published file, whose path has no
# fingerprint, that is the one signal that still works after results are copied without `.snakemake/`.
_NEWS = Path(".snakemake", "marketmood", "out-of-date")
_claims: dict[Path, object] = {}


class Command:
    """A rule's `code`. Snakemake never compares such an object, so moving Python reruns nothing."""

    def __init__(self, python: str, target: str) -> None:
        self.python, self.target = python, target

    def __str__(self) -> str:
        words = [self.python, "-P", str(PACKAGE / "study" / "launch.py"), self.target]
        # With `exec`, the job is Snakemake's own child, and can tell when Snakemake is killed.
        return shlex.join(["exec", *words]) if os.name == "posix" else list2cmdline(words)


class _Probe:
    """Snakemake wraps input functions, so one is given this in place of wildcards, to tell its `Input`."""

    source: Input | None = None


class Rules:
    def __init__(self, config: Mapping[str, Any], workflow: Any, rules: Any, environment: str) -> None:
        """`workflow` and `rules` are Snakemake's objects of those names, and `environment` is conda's."""
        self._run, self._rules = Invocation(workflow), rules
        self._environment = file_digest(Path(environment)) if self._run.uses_conda else None
        self._news_written = False
        self.study: Study | None = None
        if self._run.plans:
            with _as_message():
                self.study = self._run.study(config)

    @property
    def out(self) -> str:
        """The output folder, as the start of a path."""
        folder = Path(self.study.output if self.study else ".")
        # Snakemake keeps its backups under the output's own path, which must not lead out of `.snakemake/`.
        folder = folder.resolve() if folder.parts.count("..") > 1 else folder
        return "" if folder == Path() else f"{folder.as_posix()}/"

    @property
    def out_constraint(self) -> str:
        """The folder is a wildcard, so that a queued job needs nothing from the live config."""
        return f"(?:{re.escape(self.out)})" if self.study else "(?:.*/)?"

    def wrote(self, name: str) -> bool:
        return self._progress.is_ours(name)

    def one_of(self, names: Lookup) -> str:
        """A wildcard constraint that admits only the study's own names, and leaves others to other rules."""
        if not self.study:
            return NAME
        with _as_message():
            return "|".join(map(re.escape, _function(names)(Subject(self.study)))) or "(?!)"

    def code(self, target: str) -> Command:
        return Command("python" if self._run.uses_conda else sys.executable, target)

    def made_by(
        self, rule: str | Callable[..., str], each: Lookup | None = None, first_shard: bool = False
    ) -> Any:
        """The archives that a rule makes for the job's own subject, or for `each` of some others."""
        source = Input(rule if callable(rule) else lambda *_: rule, _function(each or "itself"), first_shard)

        def archives(wildcards: Any) -> list[str]:
            if isinstance(wildcards, _Probe):
                wildcards.source = source
            elif subject := self._subject(wildcards):
                shard = getattr(wildcards, "shard", None)
                nested = self._plan.archives(source, subject, bool(shard)) or []
                names = dict.fromkeys(name.replace(SAME_SHARD, shard or "") for name in leaves(nested))
                return list(map(self._as_input, names))
            return []

        return archives

    def setting(self, lookup: Lookup) -> Any:
        def shown(wildcards: Any) -> Any:
            subject = self._subject(wildcards)
            return subject and self._plan.hasher.described(_function(lookup)(subject), Found())

        shown.lookup = _function(lookup)  # type: ignore[attr-defined]
        return shown

    def doubling(self, estimate: Callable[[Subject], float]) -> Any:
        """A resource that starts at a generous estimate, and doubles with each retry."""

        def asked(wildcards: Any, attempt: int) -> int:
            subject = self._subject(wildcards)
            shard = shard_range(getattr(wildcards, "shard", WHOLE))
            return math.ceil(estimate(replace(subject, shard=shard))) * 2 ** (attempt - 1) if subject else 1

        return asked

    def outdated(self, rule: str) -> Any:
        """An input that makes Snakemake redo published files that are of another config, or edited."""

        def news(wildcards: Any) -> list[str]:
            if isinstance(wildcards, _Probe) or not (subject := self._subject(wildcards)):
                return []
            with _as_message():
                self._progress.check_room(task := self._plan.task(rule, subject))
                current = self._progress.is_current(task)
                if not current and self._run.executes:
                    for note in self._progress.written.keep_edits(self._plan.out, task.owns):
                        print(note, file=sys.stderr)
                if not (self._news_written or (current and _NEWS.is_file())):
                    write_whole(_NEWS, os.urandom(8).hex())
                    self._news_written = True
            return [ancient(str(_NEWS)) if current else str(_NEWS)]

        return news

    def _as_input(self, archive: str) -> str:
        # The age of a settled archive says nothing, so copying a folder redoes no work. But Snakemake skips
        # all that follows an ancient file which it remakes, so ages count if it may remake any.
        settled = not self._run.may_remake and self._progress.is_settled(archive)
        return ancient(self.out + archive) if settled else self.out + archive

    def _subject(self, wildcards: Any) -> Subject | None:
        if not self.study:
            return None
        with _as_message():
            names = {key: value for key, value in wildcards.items() if key not in ("out", "shard")}
            if subject := self._subjects.get(names.get("fingerprint") or frozenset(names.items())):
                return subject
            raise InputError(f"this config has no work for {', '.join(names.values())}")

    def _rule(self, name: str) -> Rule:
        rule = getattr(self._rules, name)
        inputs = {}
        for key, function in rule.input.items():
            function(probe := _Probe())
            if probe.source:
                inputs[key] = probe.source
        params = {key: one.lookup for key, one in rule.params.items() if key != "code"}
        start = "{out}" if "{out}" in rule.output.archive else self.out
        archive = str(rule.output.archive).removeprefix(start)
        files = [str(file).removeprefix(start) for file in rule.output]
        return Rule(rule.params.code.target, inputs, params, archive, [f for f in files if f != archive])

    @cached_property
    def _plan(self) -> Plan:
        out = Path(self.out)
        if self._run.executes and out.resolve() not in _claims:
            _claims[out.resolve()] = lock(out)
        return Plan(out, self._rule, self._environment)

    @cached_property
    def _progress(self) -> Progress:
        return Progress(self._plan)

    @cached_property
    def _subjects(self) -> dict[object, Subject]:
        """Plan the whole study. If jobs will really run, also freeze its tasks and start the warm worker."""
        assert self.study
        plan, whole = self._plan, Subject(self.study)
        last = plan.task("publish", whole)
        for experiment in whole.simulated.values():
            plan.task("export", experiment)
        archives = behind([last.output()], plan.tasks.__getitem__)
        if len(archives) > MAX_JOBS:
            raise InputError(f"experiments: need {len(archives):,} jobs, and the limit is {MAX_JOBS:,}")
        for archive in archives:
            self._progress.is_whole(archive)
        self._progress.assign_files(last)
        if self._run.executes:
            for task in plan.tasks.values():
                task.freeze(plan.out)
            listing = Manifest(used=_in_work(archives), simulations=self._replicates(whole)).text()
            write_whole(plan.out / PLANNED, listing)
            if self._progress.is_settled(last.output()):
                (plan.out / PLANNED).replace(plan.out / CURRENT)
            self._run.start_worker()
        return plan.subjects

    def _replicates(self, whole: Subject) -> dict[str, list[dict[str, Any]]]:
        def outputs(rule: str, subject: Subject) -> list[str]:
            return _in_work(self._plan.outputs(rule, subject))

        def method(fit: Subject) -> dict[str, Any]:
            (scored,) = self._rule("aggregate").inputs.values()
            decoder = scored.rule(fit.its_experiment, fit)
            fitter = self._rule(decoder).inputs["models"].rule(fit, fit)
            code = {"code": fit.choice.use or fit.choice.listing.target}
            code |= {} if fit.choice.use else {"digest": self._plan.hasher.content(target_file(code["code"]))}
            return {"models": outputs(fitter, fit), "estimates": outputs(decoder, fit), **code}

        return {
            name: [
                {"grid": point.cells, "replicates": point.replicates, "outputs": outputs("simulate", point)}
                | {"methods": {name: method(fit) for name, fit in point.methods.items()}}
                for point in experiment.points
            ]
            for name, experiment in whole.simulated.items()
        }


def _function(lookup: Lookup) -> Callable[[Subject], Any]:
    return attrgetter(lookup) if isinstance(lookup, str) else lookup


def _in_work(archives: Iterable[str]) -> list[str]:
    return [archive.removeprefix(f"{WORK}/") for archive in archives]


@contextmanager
def _as_message() -> Iterator[None]:
    """End with one line, where Snakemake would print a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None
