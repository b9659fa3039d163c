"""What a stage is given. A stage is a function from a Job to the contents of an archive."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from marketmood.core.archive import read_member
from marketmood.core.targets import load_target


@dataclass(frozen=True)
class Job:
    output: Path
    settings: dict[str, Any]
    inputs: dict[str, list[Path]]  # archives, under the names that the task's `needs` gave them
    files: dict[str, Path]  # the user's files
    replicates: range  # empty for a task that is not sharded

    def read(self, name: str, member: str) -> Any:
        """A member of the one archive that is the input `name`."""
        (path,) = self.inputs[name]
        return read_member(path, member)

    def load(self, setting: str) -> Any:
        """The code that a setting names. A user's own lies in the file of the same key."""
        name = self.settings[setting]
        return load_target(f"{self.files[setting]}:{name}" if setting in self.files else name)

    def inputs_under(self, prefix: str) -> dict[str, list[Path]]:
        """The inputs named `prefix/...`, by the rest of their names."""
        start = f"{prefix}/"
        return {
            name.removeprefix(start): paths for name, paths in self.inputs.items() if name.startswith(start)
        }
