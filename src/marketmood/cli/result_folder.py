"""Writing a command's results without touching any file that it did not write."""

import json
import re
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from marketmood.errors import InputError
from marketmood.files import write_whole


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


def write_results(
    command: str,
    series: Series,
    out: Path | None,
    files: Mapping[str, bytes | str],
    keep: Iterable[Path] = (),
) -> Path:
    """Replace the command's earlier results with `files`, and return the folder.

    Only files that the command wrote before are replaced or removed, and never the price file or
    those in `keep`, the run's other inputs.
    """
    folder = out or _default_folder(command, series)
    recorded = _record(folder, command).get("files", [])
    inputs = [series.path, *keep]
    present = {path.name: path for path in folder.iterdir()} if folder.exists() else {}
    spared = {name for name, path in present.items() if path.exists() and any(map(path.samefile, inputs))}
    for name in sorted(present.keys() & files.keys()):
        if name in spared or name not in recorded:
            what = "an input of this run" if name in spared else f"no result of `marketmood {command}`"
            raise InputError(f"{folder / name} is {what}, and would be replaced; choose another --out")
    # The old results go first, so that a run that is cut short leaves too few files and never a mix.
    earlier = present.keys() & set(recorded)
    for name in earlier - spared:
        present[name].unlink()
    record = {"series": series.identity(), "files": sorted({*files, *(earlier & spared)})}
    write_whole(_record_path(folder, command), json.dumps(record))
    for name, content in files.items():
        write_whole(folder / name, content)
    return folder


def _record_path(folder: Path, command: str) -> Path:
    return folder / f".marketmood-{command}.json"


def _record(folder: Path, command: str) -> dict[str, Any]:
    try:
        return dict(json.loads(_record_path(folder, command).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
