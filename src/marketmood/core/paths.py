"""A user's files as settings. They are made absolute, so a job finds them from any folder."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator


def users_path(path: str | os.PathLike[str]) -> Path:
    """`~` is the home folder. As in a shell, `~name` stays as it is where there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _file(path: Path) -> Path:
    if not (path := users_path(path).absolute()).is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _folder(path: Path) -> Path:
    if not (path := users_path(path).absolute()).is_dir():
        raise ValueError(f"there is no folder {path}")
    return path


UsersFile = Annotated[Path, AfterValidator(_file)]
UsersFolder = Annotated[Path, AfterValidator(_folder)]
