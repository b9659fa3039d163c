"""The output folder: which files in it are ours, and who may write to it.

Only files that the manifest lists, or that sit in a task's folder under a job's name, are ever deleted.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from marketmood.core.errors import InputError
from marketmood.core.files import PARTIAL_SUFFIX, write_whole
from marketmood.core.sources import file_digest
from marketmood.pipeline.task import PART, TASK_FILE

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT_VERSION = 1
WORK = "work"
MANIFEST = "run/manifest.json"
RESOLVED_CONFIG = "run/config.yaml"
PROVENANCE = "run/provenance.json"


@dataclass(frozen=True)
class Manifest:
    plan: str | None = None  # the publishing task, or None while files are being replaced
    files: dict[str, str | None] = field(default_factory=dict)  # name -> digest
    used: list[str] = field(default_factory=list)  # intermediates, relative to the work folder
    simulations: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            return cls()
        try:
            manifest = cls(**json.loads(path.read_bytes()))
        except (TypeError, ValueError):
            manifest = None
        if (
            manifest is None
            or manifest.format_version != FORMAT_VERSION
            or any(map(_escapes, manifest.files))
        ):
            raise InputError(f"{path} is damaged or from a newer marketmood; use another output folder")
        return manifest

    @classmethod
    def of_finished_run(cls, folder: Path) -> "Manifest":
        manifest = cls.read(folder)
        if manifest.plan is None:
            raise InputError(f"{folder} holds no finished run; name the output folder of `marketmood run`")
        return manifest

    def write(self, folder: Path) -> None:
        write_whole(folder / MANIFEST, json.dumps(asdict(self), indent=1))

    def edited(self, folder: Path, names: Iterable[str]) -> list[Path]:
        """Those of the named files that differ from what the workflow wrote."""
        written = {folder / name: self.files.get(name) for name in names}
        return [
            path
            for path, digest in written.items()
            if digest and path.is_file() and file_digest(path) != digest
        ]

    def refuse_to_overwrite(self, folder: Path, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.files and (folder / name).exists():
                raise InputError(
                    f"{(folder / name).resolve()} was not written by this workflow, and would be replaced; "
                    "move it, or use another output folder"
                )


def keep_copy(path: Path) -> Path:
    copy = path.with_stem(f"{path.stem}.edited-{file_digest(path)[:8]}")
    write_whole(copy, path.read_bytes())
    return copy


def _escapes(name: str) -> bool:
    return Path(name).is_absolute() or ".." in Path(name).parts


def lock(folder: Path) -> "BaseFileLock":
    """Claim the folder. The system drops the claim when the process ends, however it ends."""
    from filelock import FileLock, Timeout

    (folder / WORK).mkdir(parents=True, exist_ok=True)
    claim = FileLock(folder / WORK / "lock", thread_local=False)
    try:
        claim.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"another run is using {folder.resolve()}; wait for it, or use another folder"
        ) from None
    return claim


def unused_files(folder: Path) -> list[Path]:
    """Intermediates that the last finished run does not use, and what killed jobs left behind."""
    used = {folder / WORK / output for output in Manifest.of_finished_run(folder).used}
    used_tasks = {path.parent for path in used}
    unused = [
        path for place in ("", "*/", f"{WORK}/*/*/") for path in folder.glob(f"{place}.*{PARTIAL_SUFFIX}")
    ]
    for task in (path.parent for path in (folder / WORK).glob(f"*/*/{TASK_FILE}")):
        outputs = (path for path in task.iterdir() if re.fullmatch(rf"({PART})\.(zip|log)", path.name))
        unused += [path for path in outputs if path.with_suffix(".zip") not in used]
        if task not in used_tasks:
            unused.append(task / TASK_FILE)
    return unused


def remove(path: Path, folder: Path) -> None:
    """Delete a file, and the folders below `folder` that this leaves empty."""
    path.unlink(missing_ok=True)
    for parent in path.parents:
        if parent == folder or not parent.is_dir() or parent.is_symlink() or any(parent.iterdir()):
            break
        parent.rmdir()
