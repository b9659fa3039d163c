"""The manifest of an output folder: the files that the workflow wrote, and the intermediates behind them."""

import json
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marketmood.core.errors import InputError, suggest
from marketmood.core.files import PARTIAL_SUFFIX, file_digest
from marketmood.core.folder import is_inside
from marketmood.study.task import RECEIPT_FILE, SHARD, TASK_FILE, WHOLE, WORK, Task

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT_VERSION = 2
MANIFEST = "run/manifest.json"
PUBLISHED = f"{WORK}/published"
# A run lists its replicates in PLANNED. That becomes CURRENT as soon as the run publishes anything.
PLANNED, CURRENT = f"{PUBLISHED}/planned.json", f"{PUBLISHED}/current.json"


@dataclass(frozen=True)
class Manifest:
    """Archives are named relative to `work/`."""

    files: dict[str, str | None] = field(default_factory=dict)  # name -> digest
    used: list[str] = field(default_factory=list)
    # By experiment, an entry for each grid point: `grid`, `replicates`, `outputs` with the runs, and for
    # each of its `methods` the `models`, the `estimates` and the `code`, a built-in name or a target.
    simulations: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, out: Path, name: str = MANIFEST, damaged_ok: bool = False) -> "Manifest":
        if not (path := out / name).is_file():
            return cls()
        try:
            stored = dict(json.loads(path.read_bytes()))
            newer = stored["format_version"] > FORMAT_VERSION
            stored.pop("plan", None)  # only in format 1
            manifest = None if newer else cls(**stored)
            if manifest and not all(map(is_inside, [*manifest.files, *manifest.used])):
                raise ValueError
        except (TypeError, ValueError, KeyError):
            if damaged_ok:
                return cls()
            raise InputError(f"{path} is damaged; run the workflow again to remake it") from None
        if manifest is None:
            raise InputError(f"{path} is from a newer marketmood; upgrade, or use another output folder")
        return manifest

    @classmethod
    def latest(cls, out: Path) -> "Manifest":
        """Of the last run that published anything, even if it was asked for one file only."""
        manifest = cls.read(out, CURRENT if (out / CURRENT).is_file() else MANIFEST)
        if not (manifest.used or manifest.simulations or manifest.files):
            raise InputError(f"{out} holds no finished run; name the output folder of `marketmood run`")
        return _with_methods(manifest, out / WORK) if manifest.format_version == 1 else manifest

    def points(self, experiment: str, out: Path) -> list[dict[str, Any]]:
        if experiment not in self.simulations:
            hint = suggest(experiment, self.simulations) if self.simulations else "that run simulated nothing"
            raise InputError(f"{out} has no simulated experiment '{experiment}'; {hint}")
        return self.simulations[experiment]

    def digests(self, out: Path) -> dict[str, list[str]]:
        own = {MANIFEST: [file_digest(out / MANIFEST)]} if self.files else {}
        return {name: [digest] if digest else [] for name, digest in self.files.items()} | own

    def text(self) -> str:
        return json.dumps(vars(self), indent=1)


def _with_methods(manifest: Manifest, work: Path) -> Manifest:
    """Format 1 lists only the runs. Its frozen tasks say where the models are."""

    def task(archive: str) -> dict[str, Any]:
        return json.loads((work / archive).with_name(TASK_FILE).read_bytes())

    summaries = (task(one) for one in manifest.used if one.startswith("aggregate/") and (work / one).exists())
    for summary in summaries:
        for number, part in enumerate(summary["settings"].get("parts", ())):
            estimates = summary["needs"][str(number)]
            decode = task(estimates[0])
            home, _, name = decode["settings"]["target"].rpartition(":")
            # A built-in method's module bore its name.
            code = f"{decode['files']['target']}:{name}" if decode["files"] else home.rpartition(".")[2]
            models = [decode["needs"]["models"][0].replace("{part}", Path(one).stem) for one in estimates]
            for point in manifest.simulations[summary["settings"]["experiment"]]:
                if point["grid"] == part["grid"]:
                    entry = {"models": models, "estimates": estimates, "code": code}
                    point.setdefault("methods", {})[part["method"]] = entry
    return replace(manifest, format_version=FORMAT_VERSION)


def behind(archives: Iterable[str], task_in: Callable[[str], Task]) -> list[str]:
    """The archives and all that they are made from, directly or not."""
    found = set(archives)
    pending = list(found)
    while pending:
        folder, _, file = pending.pop().rpartition("/")
        fresh = set(task_in(folder).input_files(Path(file).stem)) - found
        found |= fresh
        pending += fresh
    return sorted(found)


def lock(out: Path) -> "BaseFileLock":
    """Claim the folder. The system drops the claim when the process ends, however it ends."""
    from filelock import FileLock, Timeout

    (out / WORK).mkdir(parents=True, exist_ok=True)
    claim = FileLock(out / WORK / ".lock", thread_local=False)
    try:
        claim.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"another run is using {out.resolve()}; wait for it, or use another folder"
        ) from None
    return claim


def unused_files(out: Path) -> list[Path]:
    """Intermediates that neither the last finished run nor a later one uses, and what killed jobs left."""
    named = [*Manifest.read(out).used, *Manifest.latest(out).used]
    used = {out / WORK / archive for archive in named}
    used_tasks = {path.parent for path in used}
    unused = []
    for place, _, names in os.walk(out):
        folder = Path(place)
        unused += [folder / name for name in names if name.endswith(PARTIAL_SUFFIX)]
        # A receipt goes on telling which published files are ours.
        if TASK_FILE in names and RECEIPT_FILE not in names and folder.is_relative_to(out / WORK):
            ours = (folder / name for name in names if re.fullmatch(rf"({SHARD}|{WHOLE})\.(zip|log)", name))
            unused += [path for path in ours if path.with_suffix(".zip") not in used]
            unused += [] if folder in used_tasks else [folder / TASK_FILE]
    return unused
