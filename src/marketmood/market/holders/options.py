"""Where a holder network's data lie, and how its edges are cut."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from marketmood.core.paths import UsersFile, UsersFolder
from marketmood.core.settings import KeyProblem, Settings

MAX_HOLDERS = 2_000
MAX_DOCUMENTS = 100_000
MAX_TABLE_BYTES = MAX_DOCUMENT_BYTES = 64 * 2**20
DOCUMENT_SUFFIXES = (".txt", ".text", ".md")


class HolderNetworkOptions(Settings):
    holders: UsersFile = Field(description="A CSV file of the stock's major holders.")
    counts: UsersFile | None = Field(None, description="A CSV file of co-mention counts.")
    documents: UsersFolder | None = Field(None, description="A folder of text files to count co-mentions in.")
    threshold: float = Field(0.05, ge=0, le=1, description="The lightest edge that is kept.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.counts is None) == (self.documents is None):
            raise KeyProblem("counts", "give either counts (a table) or documents (a folder), and not both")
        if self.counts:
            return self
        if not (files := self.document_files()):
            kinds = ", ".join(DOCUMENT_SUFFIXES)
            raise KeyProblem("documents", f"{self.documents} holds no {kinds} files; save them as plain text")
        if len(files) > MAX_DOCUMENTS:
            raise KeyProblem("documents", f"has {len(files):,} files, and the limit is {MAX_DOCUMENTS:,}")
        for path in files:
            if path.stat().st_size > MAX_DOCUMENT_BYTES:
                raise KeyProblem("documents", f"{path} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
        return self

    def document_files(self) -> list[Path]:
        """The text files anywhere below `documents`, in a fixed order, without hidden files and folders."""
        if self.documents is None:
            return []
        return sorted(
            path
            for path in self.documents.rglob("*")
            if path.suffix.lower() in DOCUMENT_SUFFIXES
            and not any(part.startswith(".") for part in path.relative_to(self.documents).parts)
            and path.is_file()
        )
