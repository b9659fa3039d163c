"""A task: a stage with frozen settings, named by a fingerprint of all that decides its result.

Its jobs write `work/<rule>/<label>-<fingerprint>/<part>.zip`, where a part is a range of replicates or
`all`. They read only the `task.json` beside that file, never the live config.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from marketmood.core.errors import InputError
from marketmood.core.files import write_whole
from marketmood.core.sources import file_digest

WHOLE = "all"
PART = r"\d+-\d+|all"
SAME_SHARD = "{part}"
TASK_FILE = "task.json"


class Cost(NamedTuple):
    """Generous estimates for a scheduler: a fixed part, and a part for each replicate in the shard."""

    megabytes: float = 1000
    seconds: float = 300
    megabytes_each: float = 0
    seconds_each: float = 0

    def of(self, replicates: int) -> tuple[float, float]:
        return (
            self.megabytes + replicates * self.megabytes_each,
            self.seconds + replicates * self.seconds_each,
        )


def part_name(replicates: range) -> str:
    return f"{replicates.start}-{replicates.stop - 1}"


def part_range(part: str) -> range:
    if part == WHOLE:
        return range(0)
    first, last = part.split("-")
    return range(int(first), int(last) + 1)


@dataclass(frozen=True)
class Task:
    folder: str  # relative to the work folder
    stage: str  # `module:function`, which takes a Job and returns an archive's contents
    settings: dict[str, Any]
    needs: dict[str, list[str]]  # outputs of other tasks
    files: dict[str, str]  # the user's files, by the name that the stage knows them under
    digests: dict[str, str]  # of every source and data file, as they were when the run was planned
    imports: list[str]
    cost: Cost

    def output(self, part: range | str = WHOLE) -> str:
        """One job's output. A sharded task names its input of the same replicates with SAME_SHARD."""
        return f"{self.folder}/{part if isinstance(part, str) else part_name(part)}.zip"

    def inputs(self, work: Path, part: str) -> dict[str, list[Path]]:
        return {
            name: [work / o.replace(SAME_SHARD, part) for o in outputs]
            for name, outputs in self.needs.items()
        }

    def check_unchanged(self) -> None:
        for name, planned in self.digests.items():
            if not Path(name).is_file() or file_digest(Path(name)) != planned:
                raise InputError(f"{name} changed after this run began; run the same command again")

    def freeze(self, work: Path) -> None:
        path, text = work / self.folder / TASK_FILE, json.dumps(asdict(self), indent=1).encode()
        if not path.is_file() or path.read_bytes() != text:
            write_whole(path, text)

    @classmethod
    def thaw(cls, folder: Path) -> "Task":
        fields = json.loads((folder / TASK_FILE).read_bytes())
        return cls(**fields | {"cost": Cost(*fields["cost"])})
