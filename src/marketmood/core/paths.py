"""A user's files as settings. They are made absolute, so a job finds them from any folder."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator


def _file(path: Path) -> Path:
    if not (path := path.expanduser().absolute()).is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _folder(path: Path) -> Path:
    if not (path := path.expanduser().absolute()).is_dir():
        raise ValueError(f"there is no folder {path}")
    return path


UsersFile = Annotated[Path, AfterValidator(_file)]
UsersFolder = Annotated[Path, AfterValidator(_folder)]
