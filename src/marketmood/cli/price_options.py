"""The argument and options that the commands on a price file share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from marketmood.cli.result_folder import Series, check_folder, write_results
from marketmood.core.errors import InputError

if TYPE_CHECKING:
    from marketmood.prices.reading import PriceFile

_READING: dict[str, dict[str, Any]] = {
    "date_column": {"metavar": "NAME", "help": "The column of dates, if several could be."},
    "date_order": {"type": click.Choice(["dmy", "mdy", "ymd"]), "help": "How to read a date like 01/02/03."},
    "date_origin": {
        "metavar": "DATE",
        "help": "Day 0, if dates are counts of days: 1960-01-01 in SAS and Stata.",
    },
    "decimal": {"type": click.Choice(["point", "comma"]), "help": "The decimal mark, for prices like 1,234."},
    "encoding": {"metavar": "NAME", "help": "The file's encoding, such as cp932, gb18030 or cp1251."},
    "sheet": {"metavar": "NAME", "help": "The sheet, if a workbook has several with prices."},
    "duplicates": {"type": click.Choice(["first", "last"]), "help": "The row to keep of a repeated date."},
    "skip_nonpositive": {"is_flag": True, "help": "Leave out prices of zero or below."},
    "skip_unreadable": {"is_flag": True, "help": "Leave out rows with a damaged date or price."},
    "not_returns": {"is_flag": True, "help": "Accept prices that hover around 1, as gross returns do."},
}
_RULINGS = {
    "real_moves": "Keep the move into this row, given by its date or step; `all` keeps every move.",
    "data_errors": "Leave out the move into this row as a data error.",
}


@dataclass(frozen=True)
class PriceSource:
    path: Path
    column: str | None
    symbol: str | None
    out: Path | None
    reading: Mapping[str, Any]
    rulings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # real_moves and data_errors
    continued: bool = False  # see `Series`

    def read(self, at_least: int | None = None, also: Sequence[str] = ()) -> "PriceFile":
        from marketmood.prices.reading import MIN_ROWS, read_price_file

        return read_price_file(
            self.path, self.column, self.symbol, at_least=at_least or MIN_ROWS, also=also, **self.reading
        )

    def read_bars(self, symbols: Sequence[str]) -> tuple[dict[str, "PriceFile"], dict[str, str]]:
        """The bars of these symbols, or else of all the file's, with the reason for each one skipped."""
        from marketmood.prices.reading import SeveralSymbols, read_price_file

        read = partial(read_price_file, self.path, self.column, bars=True, grids={}, **self.reading)
        try:
            chosen = [read(symbol=symbol) for symbol in symbols] or [read()]
            names = [file.symbol or symbol for file, symbol in zip(chosen, symbols or [""], strict=True)]
            if len(set(names)) < len(names):
                raise InputError("a --symbol is given twice, in two spellings")
            return dict(zip(names, chosen, strict=True)), {}
        except SeveralSymbols as several:
            if symbols:
                raise
            files, skipped = {}, {}
            for symbol in several.symbols:
                try:
                    files[symbol] = read(symbol=symbol)
                except InputError as error:
                    skipped[symbol] = str(error).removeprefix(f"{self.path}: ")
            return files, skipped

    def check_out(self, command: str, names: Iterable[str], keep: Sequence[Path] = ()) -> Path:
        """Refuse now what `write` would refuse after the fits. Returns the folder."""
        return check_folder(command, self._series, self.out, names, keep)

    def write(self, command: str, files: Mapping[str, bytes | str], keep: Sequence[Path] = ()) -> Path:
        return write_results(command, self._series, self.out, files, keep)

    @property
    def _series(self) -> Series:
        return Series(self.path, self.column, self.symbol, self.reading.get("sheet"), self.continued)


def price_options(command: Callable[..., None], several: bool = False) -> Callable[..., None]:
    """Add FILE, --column, --symbol, --out and the reading options. They arrive as the argument `source`.

    With `several`, --symbol may be repeated, and the command also gets `symbols`.
    """

    @wraps(command)
    def run(file: Path, column: str | None, symbol: Any, out: Path | None, **others: Any) -> None:
        reading = {name: others.pop(name) for name in _READING}
        rulings = {name: others.pop(name) for name in _RULINGS}
        if several:
            others["symbols"] = list(dict.fromkeys(symbol))
            symbol = ",".join(others["symbols"]) or None
        command(source=PriceSource(file, column, symbol, out, reading, rulings), **others)

    parameters = [
        click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
        _option("column", metavar="NAME", help="The price column, by name or by position from 1."),
        click.option(
            "--symbol", metavar="NAME", multiple=True, help="A ticker. Repeat it for several.  [default: all]"
        )
        if several
        else _option("symbol", metavar="NAME", help="The ticker, if the file holds several."),
        _option(
            "out",
            type=click.Path(file_okay=False, writable=True, path_type=Path),
            help="The folder for the results.  [default: named after FILE, in the current folder]",
        ),
        *(_option(name, **settings) for name, settings in _READING.items()),
        *(
            click.option(
                "--" + name[:-1].replace("_", "-"),
                name,
                metavar="ROW",
                multiple=True,
                help=f"{text} Repeatable.",
            )
            for name, text in _RULINGS.items()
        ),
    ]
    decorated: Callable[..., None] = run
    for parameter in reversed(parameters):
        decorated = parameter(decorated)
    return decorated


def _option(name: str, **settings: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """An option that takes one value. By itself, click would silently keep the last of several."""
    if not settings.get("is_flag"):
        settings |= {"multiple": True, "callback": _only_value}
    return click.option("--" + name.replace("_", "-"), **settings)


def _only_value(context: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
    if len(set(values)) > 1:
        given = " and ".join(map(str, values))
        raise click.BadParameter(f"it was given more than once, as {given}; run the command once for each")
    return values[0] if values else None
