"""Writing a command's results without touching any file that it did not write."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from marketmood.core.errors import InputError
from marketmood.core.files import write_whole


class Series(NamedTuple):
    """What the results are about."""

    path: Path
    column: str | None = None
    symbol: str | None = None
    sheet: str | None = None

    def identity(self) -> list[str | None]:
        return [str(self.path.resolve()), self.column, self.symbol, self.sheet]


def _default_folder(command: str, series: Series) -> Path:
    """A folder named after the series that holds no other series' results."""
    parts = filter(None, [series.path.stem, series.symbol, series.column, command])
    name = "-".join(re.sub(r"[^\w.]+", "_", part).strip("._")[:40] or "prices" for part in parts)
    folders = (Path(name if number == 1 else f"{name}-{number}") for number in count(1))
    return next(
        folder
        for folder in folders
        if not folder.exists() or _record(folder, command).get("series") == series.identity()
    )


def check_folder(
    command: str, series: Series, out: Path | None, names: Iterable[str], keep: Sequence[Path] = ()
) -> Path:
    """The folder for the results, if files of these names can go there.

    Only files that the command wrote before may be replaced, and never the price file or those in `keep`,
    the run's other inputs.
    """
    folder = out or _default_folder(command, series)
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest} is no folder that can be written to; choose another --out")
    recorded = _record(folder, command).get("files", [])
    for name in sorted(names):
        is_input = _is_one_of(folder / name, [series.path, *keep])
        if is_input or (os.path.lexists(folder / name) and name not in recorded):
            what = "an input of this run" if is_input else f"no result of `marketmood {command}`"
            raise InputError(f"{folder / name} is {what}, and would be replaced; choose another --out")
    return folder


def write_results(
    command: str,
    series: Series,
    out: Path | None,
    files: Mapping[str, bytes | str],
    keep: Sequence[Path] = (),
) -> Path:
    """Replace the command's earlier results with `files`, and return the folder."""
    folder = check_folder(command, series, out, files, keep)
    recorded = _record(folder, command).get("files", [])
    earlier = [path for path in folder.glob("*") if path.name in recorded]
    spared = [path for path in earlier if _is_one_of(path, [series.path, *keep])]
    # The old results go first, so that a run that is cut short leaves too few files and never a mix.
    for path in {*earlier} - {*spared}:
        path.unlink()
    record = {"series": series.identity(), "files": sorted({*files, *(path.name for path in spared)})}
    write_whole(_record_path(folder, command), json.dumps(record))
    for name, content in files.items():
        write_whole(folder / name, content)
    return folder


def _is_one_of(path: Path, others: Iterable[Path]) -> bool:
    return path.exists() and any(map(path.samefile, others))


def _record_path(folder: Path, command: str) -> Path:
    return folder / f".marketmood-{command}.json"


def _record(folder: Path, command: str) -> dict[str, Any]:
    try:
        return dict(json.loads(_record_path(folder, command).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
