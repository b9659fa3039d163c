"""Which columns hold the prices and the symbols."""

from collections.abc import Iterable
from dataclasses import replace

from marketmood.core.errors import InputError
from marketmood.prices import names
from marketmood.prices.bars import close_by_shape
from marketmood.prices.layout import Column, columns_named
from marketmood.prices.options import option
from marketmood.prices.timeline import Timeline, counts_rows


def choose_price(
    columns: list[Column], timeline: Timeline, asked: str | None, symbol: str | None, by_row: bool
) -> Column:
    """Of the columns that are not the timeline's. `by_row` says that a column of symbols selects rows."""
    pool = [
        column for column in columns if column.kind in ("number", "empty") or names.price_name(column.name)
    ]
    if asked is not None:
        pool = columns_named(columns, asked)
    if symbol is not None and not by_row:
        pool = _of_symbol(pool, symbol)
    tickers = list(dict.fromkeys(column.symbol for column in pool if column.symbol))
    if len(tickers) > 1:
        raise several_symbols(tickers)
    if len(pool) == 1 and (asked is not None or (symbol is not None and not by_row)):
        return pool[0]
    pool = [column for column in pool if column.kind != "empty"] or pool
    best = _candidates(pool)
    if len(best) == 1:
        return best[0]
    if not any(names.price_name(c.name) for c in pool) and (close := close_by_shape(pool, timeline)):
        return replace(close, by_shape=True)
    if len(pool) == 1 and names.is_return(pool[0].name):
        raise returns_given(pool[0])
    if not pool:
        raise InputError("no column beside the dates holds numbers; export the prices again")
    shown = best or pool
    labels = [c.label for c in shown]
    labels = labels if len(set(labels)) == len(labels) else [f"#{c.position + 1}" for c in shown]
    problem = "several columns could be the price" if best else "no column is named as a closing price"
    raise _choice(f"{problem}: {listing(labels)}", "column", labels[0].lstrip("#"))


def choose_symbols(columns: list[Column], symbol: str | None) -> tuple[Column | None, bool]:
    """The column that may tell several series apart, and whether its name says so."""
    named = [column for column in columns if names.is_symbol(column.name) and not column.symbol]
    if named:
        return named[0], True
    texts = [column for column in columns if column.kind == "text" and not names.price_name(column.name)]
    texts += [column for column in columns if column.name.casefold() in ("code", "id")]
    holding = [column for column in texts if symbol in column.sample]
    return next(iter(holding or sorted(texts, key=lambda column: len(set(column.sample)) == 1)), None), False


def is_in_header(columns: list[Column], symbol: str) -> bool:
    return any(symbol.casefold() in map(str.casefold, _symbols_of(column)) for column in columns)


def several_symbols(symbols: list[str]) -> InputError:
    return _choice(f"it holds {len(symbols):,} symbols: {listing(symbols)}", "symbol", symbols[0])


def unknown_symbol(symbol: str, known: list[str]) -> InputError:
    hint = f"choose from {listing(known)}" if known else "the file names none, so leave the symbol out"
    return InputError(f"there is no symbol '{symbol}'; {hint}")


def returns_given(column: Column, evidence: str = "") -> InputError:
    return InputError(
        f"column '{column.label}' holds returns, not prices{evidence}; choose a column of prices with "
        "--column, or compound the returns first, as in 100 * (1 + returns).cumprod()"
    )


def listing(items: Iterable[str], most: int = 12) -> str:
    shown = [item[:40] for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def _symbols_of(column: Column) -> list[str]:
    if column.symbol:
        return [column.symbol]
    price = names.price_name(column.name)
    return [column.name, price.rest] if price else [column.name]


def _of_symbol(pool: list[Column], symbol: str) -> list[Column]:
    found = [column for column in pool if is_in_header([column], symbol)]
    found = found or [c for c in pool if names.words(_symbols_of(c)[-1]) == names.words(symbol) != ()]
    if not found:
        known = [_symbols_of(column)[-1] for column in pool if not names.is_other(column.name)]
        raise unknown_symbol(symbol, list(dict.fromkeys(filter(None, known))))
    return found


def _choice(problem: str, name: str, example: str) -> InputError:
    return InputError(f"{problem}; choose one, as in {option(name, example)}")


def _candidates(pool: list[Column]) -> list[Column]:
    """The best-named column of each series."""
    possible = [column for column in pool if column.kind == "number" and not names.is_other(column.name)]
    named = [(column, name) for column in pool if (name := names.price_name(column.name))]
    if not named:
        return [column for column in possible if not (counts_rows(column) and len(possible) > 1)]
    rank = min(name.rank for _, name in named)
    plain = [column for column, name in named if name.rank == rank and not name.rest]
    # NAV among tickers is a ticker, and "Gold price" beside "Silver" is one of two series.
    tickers = len(possible) > 2 and all(len(column.name) <= 5 and column.name.isupper() for column in pool)
    if (tickers and rank > 1) or (not plain and rank > 2):
        return possible
    best: dict[str, int] = {}
    for _, name in named:
        best[name.rest] = min(name.rank, best.get(name.rest, name.rank))
    if not plain and "" in best:
        return [column for column, name in named if name.rank == rank]
    return plain or [column for column, name in named if name.rank == best[name.rest]]
