"""Where a holder network's data lie, and how its edges are cut."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from marketmood.config.base import KeyProblem, Settings
from marketmood.errors import InputError

MAX_HOLDERS = 2_000
MAX_TABLE_BYTES = MAX_DOCUMENT_BYTES = 64 * 2**20
DOCUMENT_SUFFIXES = (".txt", ".text", ".md")


class HolderNetworkOptions(Settings):
    holders: Path
    counts: Path | None = None
    documents: Path | None = None
    threshold: float = Field(0.05, ge=0, le=1)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.counts is None) == (self.documents is None):
            raise KeyProblem("counts", "give either counts (a table) or documents (a folder), and not both")
        return self


def document_files(folder: Path) -> list[Path]:
    """The text files anywhere below a folder, in a fixed order. Hidden files and folders are left out."""
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in DOCUMENT_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )
    if not files:
        raise InputError(
            f"{folder} holds no {', '.join(DOCUMENT_SUFFIXES)} files; save the documents as plain text"
        )
    for path in files:
        if path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{path} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB; save one document to a file"
            )
    return files
