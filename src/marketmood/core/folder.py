"""The one way that results reach an output folder, for the workflow and the commands alike.

A receipt lists the files that one job or command wrote, with a digest of each. So a file that no receipt
lists is the user's and is never replaced, and one that differs from its digest was edited and is kept.
"""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from marketmood.core.files import Content, file_digest, staged, write_whole


@dataclass(frozen=True)
class Receipt:
    about: Any = None  # what the files were made from
    # By name, the digests that a file has if nobody edited it. There are two while it is being replaced.
    files: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Receipt":
        """A missing or damaged receipt lists nothing."""
        try:
            stored = json.loads(path.read_bytes())
            if isinstance(stored["files"], list):  # Format 1 has no digests, so each file counts as edited.
                return cls(stored["series"], {name: [] for name in stored["files"] if is_inside(name)})
            return cls(stored["about"], {k: list(v) for k, v in stored["files"].items() if is_inside(k)})
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return cls()

    def write(self, path: Path) -> None:
        write_whole(path, json.dumps(vars(self), indent=1))

    def is_intact(self, folder: Path, name: str) -> bool:
        return (folder / name).is_file() and file_digest(folder / name) in self.files.get(name, ())

    def foreign(self, folder: Path, names: Iterable[str]) -> list[Path]:
        """Those of the files that exist and are not listed."""
        return [folder / name for name in names if name not in self.files and os.path.lexists(folder / name)]

    def keep_edits(self, folder: Path, names: Iterable[str]) -> list[str]:
        """Copy each edited file to a name of its own. Returns a line for the user about each."""
        notes = []
        for name in names:
            if (path := folder / name).is_file() and not self.is_intact(folder, name):
                copy = path.with_stem(f"{path.stem}.edited-{file_digest(path)[:8]}")
                with path.open("rb") as edited:
                    write_whole(copy, partial(shutil.copyfileobj, edited))
                # A file of format 1, or one that no receipt lists, has no digest to tell by.
                how = "was" if self.files.get(name) else "may have been"
                notes.append(f"Warning: {path} {how} edited; your version is now {copy.name}")
        return notes

    def remove(self, folder: Path, names: Iterable[str]) -> None:
        """Delete those of the files that nobody edited."""
        for name in names:
            if self.is_intact(folder, name):
                remove_file(folder / name, folder)


def replace_files(
    folder: Path,
    receipt: Path,
    about: Any,
    files: Mapping[str, Content],
    spare: Collection[str] = (),
    earlier: Receipt | None = None,
) -> list[str]:
    """Replace the receipt's files with `files`, leaving those in `spare`. Returns notes for the user.

    Nothing is touched until every new file is whole. `earlier` stands in for the stored receipt.
    """
    earlier = earlier or Receipt.read(receipt)
    with ExitStack() as stack:
        whole = {name: stack.enter_context(staged(folder / name, one)) for name, one in files.items()}
        new = {name: [file_digest(path)] for name, path in whole.items()}
        # Listed before they are renamed, so that the files of a killed job are known to be ours.
        digests = {name: earlier.files.get(name, []) + new.get(name, []) for name in earlier.files | new}
        both = Receipt(earlier.about, digests)
        both.write(receipt)
        notes = both.keep_edits(folder, files)
        for name, path in whole.items():
            path.replace(folder / name)
    both.remove(folder, both.files.keys() - {*files, *spare})
    Receipt(about, {name: both.files[name] for name in spare if name in both.files} | new).write(receipt)
    return notes


def remove_file(path: Path, folder: Path) -> None:
    """Delete a file, and the folders below `folder` that this leaves empty."""
    path.unlink(missing_ok=True)
    for parent in path.parents:
        if parent == folder or not parent.is_dir() or parent.is_symlink() or any(parent.iterdir()):
            break
        parent.rmdir()


def is_inside(name: str) -> bool:
    """Whether a stored name stays within its folder."""
    return not Path(name).is_absolute() and ".." not in Path(name).parts
