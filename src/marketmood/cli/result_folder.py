"""Which folder a command's results go to. A folder holds the results of one series."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import click

from marketmood.core.errors import InputError
from marketmood.core.folder import Receipt, replace_files


class Series(NamedTuple):
    """What the results are about."""

    path: Path
    column: str | None = None
    symbol: str | None = None
    sheet: str | None = None
    continued: bool = False  # the command checks that the prices extend the folder's, whatever their file

    def identity(self, folder: Path) -> list[str | None]:
        """The file is named twice, so that it is still known when it moves together with the folder."""
        return [str(self.path.resolve()), *self[1:4], os.path.relpath(self.path.resolve(), folder.resolve())]

    def made(self, receipt: Receipt, folder: Path) -> bool:
        stored, own = receipt.about, self.identity(folder)
        return isinstance(stored, list) and (stored[:4] == own[:4] or stored[1:] == own[1:])


def check_folder(
    command: str, series: Series, out: Path | None, names: Iterable[str], keep: Sequence[Path] = ()
) -> Path:
    """The folder for the results, if files of these names can go there. `keep` are the run's other inputs."""
    folder = out.expanduser() if out else _default_folder(command, series)
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest} is no folder that can be written to; choose another --out")
    receipt, names = Receipt.read(_receipt(folder, command)), list(names)
    if inputs := _among(folder, names, [series.path, *keep]):
        raise InputError(
            f"{folder / inputs[0]} is an input of this run, and would be replaced; choose another --out"
        )
    held = any((folder / name).exists() for name in receipt.files)
    if held and receipt.about and not (series.continued or series.made(receipt, folder)):
        other = ", ".join(filter(None, receipt.about[:4]))
        raise InputError(f"{folder} holds the results of another series ({other}); choose another --out")
    if foreign := receipt.foreign(folder, names):
        what = f"no result of `marketmood {command}`"
        raise InputError(f"{foreign[0]} is {what}, and would be replaced; choose another --out")
    return folder


def write_results(
    command: str,
    series: Series,
    out: Path | None,
    files: Mapping[str, bytes | str],
    keep: Sequence[Path] = (),
) -> Path:
    """Replace the command's earlier results with `files`, apart from those in `keep`. Returns the folder."""
    folder = check_folder(command, series, out, files, keep)
    receipt = _receipt(folder, command)
    inputs = _among(folder, Receipt.read(receipt).files, [series.path, *keep])
    for note in replace_files(folder, receipt, series.identity(folder), files, inputs):
        click.echo(note, err=True)
    return folder


def _default_folder(command: str, series: Series) -> Path:
    parts = filter(None, [series.path.stem, series.symbol, series.column, command])
    name = "-".join(re.sub(r"[^\w.]+", "_", part).strip("._")[:40] or "prices" for part in parts)
    folders = (Path(name if number == 1 else f"{name}-{number}") for number in count(1))
    return next(
        folder
        for folder in folders
        if not folder.exists() or series.made(Receipt.read(_receipt(folder, command)), folder)
    )


def _among(folder: Path, names: Iterable[str], paths: Sequence[Path]) -> list[str]:
    return [name for name in names if (folder / name).exists() and any(map((folder / name).samefile, paths))]


def _receipt(folder: Path, command: str) -> Path:
    return folder / f".marketmood-{command}.json"
