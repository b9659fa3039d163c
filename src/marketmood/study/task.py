"""A task: one rule applied to one subject, with its settings frozen.

A task has a folder under `work/`, and one job for each shard of replicates, which writes `SHARD.zip` there.
A job reads the `task.json` beside that file, and never the live config.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from marketmood.core.errors import InputError
from marketmood.core.files import file_digest, write_whole
from marketmood.core.registry import Choice
from marketmood.core.targets import Target, load_target
from marketmood.study.fingerprint import content_digest

WORK = "work"
TASK_FILE = "task.json"
RECEIPT_FILE = "receipt.json"
WHOLE = "all"  # the one shard of a task that has no replicates
NAME, SHARD = "[^/]+", r"\d+-\d+"  # as patterns
SAME_SHARD = "{shard}"


@dataclass
class Task:
    rule: str
    subject: str  # in words, for the log
    folder: str  # this and the inputs are relative to the output folder
    fingerprint: str
    params: dict[str, Any]
    inputs: dict[str, Any]  # by name, an archive, or lists and mappings of them
    sources: dict[str, list[str]]  # each code and data file's raw and content digest, as it was planned
    imports: list[str]  # what a warm worker may load ahead of the job
    plugins: list[str]  # the user's own code among the sources
    environment: str | None
    publishes: list[str]  # the files that it writes outside `work/`
    owns: dict[str, list[str]] = field(default_factory=dict)  # earlier files that it may replace or remove

    @property
    def has_stable_paths(self) -> bool:
        return not self.folder.endswith(self.fingerprint)

    def output(self, shard: range | str = WHOLE) -> str:
        return f"{self.folder}/{shard if isinstance(shard, str) else f'{shard.start}-{shard.stop - 1}'}.zip"

    def input_files(self, shard: str) -> list[str]:
        return [name.replace(SAME_SHARD, shard) for name in leaves(self.inputs)]

    def check_unchanged(self) -> None:
        for name, (raw, content) in self.sources.items():
            path = Path(name)
            if not path.is_file() or (file_digest(path) != raw and content_digest(path) != content):
                raise changed_during_run(name)

    def freeze(self, out: Path) -> None:
        path, text = out / self.folder / TASK_FILE, json.dumps(vars(self), indent=1).encode()
        if not path.is_file() or path.read_bytes() != text:
            write_whole(path, text)

    @classmethod
    def thaw(cls, folder: Path) -> "Task":
        return cls(**json.loads((folder / TASK_FILE).read_bytes()))


def changed_during_run(name: object) -> InputError:
    return InputError(f"{name} changed after this run began; run the same command again")


def shard_range(shard: str) -> range:
    if shard == WHOLE:
        return range(0)
    first, last = shard.split("-")
    return range(int(first), int(last) + 1)


def mapped(function: Callable[[Any], Any], nested: Any) -> Any:
    """Apply a function to each leaf of nested lists and mappings."""
    if isinstance(nested, Mapping):
        return {key: mapped(function, one) for key, one in nested.items()}
    return [mapped(function, one) for one in nested] if isinstance(nested, list) else function(nested)


def leaves(nested: Any) -> Iterator[Any]:
    if isinstance(nested, Mapping | list):
        for one in nested.values() if isinstance(nested, Mapping) else nested:
            yield from leaves(one)
    else:
        yield nested


def frozen(setting: Any) -> Any:
    """A setting as JSON. `thawed` gives the code that it names back."""
    if isinstance(setting, Target):
        return {"$code": setting.name}
    if isinstance(setting, Choice):
        return {"$code": setting.listing.target, "options": frozen(setting.options)}
    if isinstance(setting, BaseModel):
        return setting.model_dump(mode="json")
    if isinstance(setting, Mapping):
        return {key: frozen(one) for key, one in setting.items()}
    return list(map(frozen, setting)) if isinstance(setting, list | tuple) else to_jsonable_python(setting)


def thawed(setting: Any) -> Any:
    if not isinstance(setting, dict):
        return list(map(thawed, setting)) if isinstance(setting, list) else setting
    if "$code" not in setting:
        return {key: thawed(one) for key, one in setting.items()}
    code = load_target(setting["$code"])
    return code.parse(setting["options"]) if "options" in setting else code
