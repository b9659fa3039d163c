"""An experiment's `prices`: built-in datasets, files, patterns of files, and the symbols within a file."""

import re
from glob import glob
from pathlib import Path
from typing import Any, ClassVar, Literal
from zlib import crc32

from pydantic import Field

from marketmood.core.limits import MAX_SERIES
from marketmood.core.names import check_names
from marketmood.core.paths import UsersFile, users_path
from marketmood.core.settings import KeyProblem
from marketmood.prices.data_errors.options import DataErrorOptions
from marketmood.prices.options import ReadingOptions

DATASETS = {"sp500": "S&P 500", "nasdaq": "NASDAQ"}


class Dataset(DataErrorOptions):
    dataset: Literal["sp500", "nasdaq"] = Field(description="A daily series that ships with arch.")
    name: str = Field("", description="The series' name in tables and paths.")

    rows: ClassVar[int] = 5_000  # roughly, for the scheduler

    @property
    def title(self) -> str:
        return DATASETS[self.dataset] if self.name == self.dataset else self.name


class File(DataErrorOptions, ReadingOptions):
    file: UsersFile = Field(description="A price file, or a pattern such as data/*.csv.")
    column: str | None = Field(None, description="The price column, by name or by position from 1.")
    symbol: str | None = Field(
        None, description="The ticker in a file of several; a list gives a series each."
    )
    name: str = Field("", description="The series' name in tables and paths.")

    @property
    def title(self) -> str:
        return self.name

    @property
    def rows(self) -> int:
        """A guess, for the scheduler."""
        return self.file.stat().st_size // 30 + 1


def price_sources(given: Any) -> list[Dataset | File]:
    """One source for each series, each with a name of its own, in the order of the names."""
    entries = given if isinstance(given, list | tuple) else [given]
    sources: dict[str, Dataset | File] = {}
    for entry in entries:
        for source in _expand(entry):
            check_names([source.name])
            other = sources.setdefault(source.name.lower(), source)
            if _rules_on(source, other):
                sources[source.name.lower()] = source
            elif other is not source and not _rules_on(other, source):
                raise ValueError(f"two series are called '{source.name}'; list them apart, each with a name")
            if len(sources) > MAX_SERIES:
                raise ValueError(f"lists more than the limit of {MAX_SERIES:,} series")
    if not sources:
        raise ValueError(f"should name a price file, or one of {', '.join(DATASETS)}")
    return [sources[name] for name in sorted(sources)]


def _rules_on(source: Dataset | File, other: Dataset | File) -> bool:
    """Whether `source` only adds rulings on data errors, as for one of the files that a pattern matches."""
    return source != other and dict(source) | dict(DataErrorOptions()) == dict(other)


def _expand(entry: Any) -> list[Dataset | File]:
    if isinstance(entry, str):
        entry = {"dataset" if entry in DATASETS else "file": entry}
    if not isinstance(entry, dict):
        raise ValueError(f"should name a price file, or one of {', '.join(DATASETS)}, not {entry!r:.60}")
    if "dataset" in entry:
        return [Dataset.parse({"name": entry["dataset"], **entry})]
    symbols = entry["symbol"] if isinstance(entry.get("symbol"), list) else [entry.get("symbol")]
    if not symbols:
        raise KeyProblem("symbol", "should name tickers")
    if "file" not in entry:
        return [File.parse(entry)]
    paths = _matches(str(entry["file"]))
    if len(paths) * len(symbols) > MAX_SERIES:
        raise ValueError(f"lists more than the limit of {MAX_SERIES:,} series")
    sources: list[Dataset | File] = []
    for path in paths:
        for symbol in symbols:
            parts = [path.stem] if symbol is None else [path.stem, symbol] if len(paths) > 1 else [symbol]
            name = _plain_name("_".join(map(str, parts)))
            sources.append(File.parse({"name": name, **entry, "file": path, "symbol": symbol}))
    return sources


def _matches(pattern: str) -> list[Path]:
    path = users_path(pattern)
    if path.is_file():
        return [path]
    # pathlib's own glob takes no absolute patterns, and matches hidden files.
    found = sorted(filter(Path.is_file, map(Path, glob(str(path), recursive=True))))  # noqa: PTH207
    if not found:
        raise ValueError(
            f"no file matches {path.absolute()}; give a path from the config's folder, a pattern such as "
            f"data/*.csv, or one of {', '.join(DATASETS)}"
        )
    return found


def _plain_name(text: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", text).strip("_.-")[:50]
    # What is lost from a long or non-Latin name may be all that set it apart.
    return name if name and text.isascii() and len(text) <= 50 else f"{name}_{crc32(text.encode()):08x}"
