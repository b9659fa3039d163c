"""What the commands on a price file share: their options, and the writing of their results.

@click.command()
@price_options
def regimes(source: PriceSource) -> None:
    prices = source.read().prices
    folder = source.write("regimes", {"regimes.html": page})
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import wraps
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from marketmood.errors import InputError
from marketmood.files import write_whole

if TYPE_CHECKING:
    from marketmood.prices.reading import PriceFile

_READING: dict[str, dict[str, Any]] = {
    "date_column": {"metavar": "NAME", "help": "The column of dates, if several could be."},
    "date_order": {"type": click.Choice(["dmy", "mdy", "ymd"]), "help": "How to read a date like 01/02/03."},
    "decimal": {"type": click.Choice(["point", "comma"]), "help": "The decimal mark, for prices like 1,234."},
    "sheet": {"metavar": "NAME", "help": "The sheet, if a workbook has several with prices."},
    "duplicates": {"type": click.Choice(["first", "last"]), "help": "The row to keep of a repeated date."},
    "skip_nonpositive": {"is_flag": True, "help": "Leave out prices of zero or below."},
    "skip_unreadable": {"is_flag": True, "help": "Leave out rows with a damaged date or price."},
    "not_returns": {"is_flag": True, "help": "Accept prices that hover around 1, as gross returns do."},
}


@dataclass(frozen=True)
class PriceSource:
    path: Path
    column: str | None
    symbol: str | None
    out: Path | None
    reading: Mapping[str, Any]

    def read(self, at_least: int | None = None) -> "PriceFile":
        from marketmood.prices.reading import MIN_ROWS, read_price_file

        return read_price_file(
            self.path, self.column, self.symbol, at_least=at_least or MIN_ROWS, **self.reading
        )

    def folder(self, command: str) -> Path:
        """`--out`, or else a folder named after the series that holds no other series' results."""
        if self.out:
            return self.out
        parts = filter(None, [self.path.stem, self.symbol, self.column, command])
        name = "-".join(re.sub(r"[^\w.]+", "_", part).strip("._")[:40] or "prices" for part in parts)
        folders = (Path(name if number == 1 else f"{name}-{number}") for number in count(1))
        return next(
            folder
            for folder in folders
            if not folder.exists() or _record(folder, command).get("series") == self._series()
        )

    def write(self, command: str, files: Mapping[str, bytes | str], keep: Iterable[Path] = ()) -> Path:
        """Replace the command's earlier results with `files`, and return the folder.

        Only files that the command wrote before are replaced or removed, and never the price file or
        those in `keep`, the run's other inputs.
        """
        folder = self.folder(command)
        recorded = _record(folder, command).get("files", [])
        inputs = [self.path, *keep]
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
        record = {"series": self._series(), "files": sorted({*files, *(earlier & spared)})}
        write_whole(_record_path(folder, command), json.dumps(record))
        for name, content in files.items():
            write_whole(folder / name, content)
        return folder

    def _series(self) -> list[str | None]:
        return [str(self.path.resolve()), self.column, self.symbol, self.reading.get("sheet")]


def price_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add FILE, --column, --symbol, --out and the reading options. They arrive as the argument `source`."""

    @wraps(command)
    def run(file: Path, column: str | None, symbol: str | None, out: Path | None, **others: Any) -> None:
        reading = {name: others.pop(name) for name in _READING}
        command(source=PriceSource(file, column, symbol, out, reading), **others)

    parameters = [
        click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
        click.option("--column", metavar="NAME", help="The price column, by name or by position from 1."),
        click.option("--symbol", metavar="NAME", help="The ticker, if the file holds several."),
        click.option(
            "--out",
            type=click.Path(file_okay=False, writable=True, path_type=Path),
            help="The folder for the results.  [default: named after FILE, in the current folder]",
        ),
        *(click.option("--" + name.replace("_", "-"), **settings) for name, settings in _READING.items()),
    ]
    decorated: Callable[..., None] = run
    for parameter in reversed(parameters):
        decorated = parameter(decorated)
    return decorated


def _record_path(folder: Path, command: str) -> Path:
    return folder / f".marketmood-{command}.json"


def _record(folder: Path, command: str) -> dict[str, Any]:
    try:
        return dict(json.loads(_record_path(folder, command).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
