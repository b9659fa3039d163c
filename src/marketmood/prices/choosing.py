"""Which columns hold the prices and the symbols."""

from collections import Counter
from collections.abc import Iterable

from marketmood.core.errors import InputError
from marketmood.prices import names
from marketmood.prices.layout import Column, columns_named
from marketmood.prices.refusal import Refusal, Way
from marketmood.prices.shape import bar_by_shape
from marketmood.prices.timeline import Timeline, counts_rows

COMPOUND = "compound them first, as in 100 * (1 + returns).cumprod()"


def choose_price(
    columns: list[Column], timeline: Timeline, asked: str | None, symbol: str | None, by_row: bool
) -> Column:
    """Of the columns that are not the timeline's. `by_row` says that a column of symbols selects rows."""
    pool = [column for column in columns if column.kind in ("number", "empty") or column.price]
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
    if not any(column.price for column in pool) and (bar := bar_by_shape(pool, timeline)):
        return bar.get("adjusted close", bar["close"])
    if len(pool) == 1 and names.is_return(pool[0].name):
        raise Refusal(f"column '{pool[0].label}' holds returns, not prices", COMPOUND)
    if not pool:
        raise InputError("no column beside the dates holds numbers; export the prices again")
    shown = best or pool
    labels = [f"{column.above} {column.label}".strip() for column in shown]
    labels = labels if len(set(labels)) == len(labels) else [f"#{c.position + 1}" for c in shown]
    problem = "several columns could be the price" if best else "no column is named as a closing price"
    prices = [c for c in shown if best or names.field_of(c.name) in ("open", "high", "low")]
    raise Refusal(f"{problem}: {listing(labels)}", "", _way("choose one, as in", prices, columns))


def other_prices(columns: list[Column], price: Column) -> Way:
    """The way out where the chosen column gives no sound series: another price of the same symbol."""
    named = [c for c in columns if c.price and c is not price and c.symbol == price.symbol]
    same = [c for c in named if not price.price or names.subject_of(c.name) == names.subject_of(price.name)]
    return _way("take another column with", sorted(same, key=lambda c: c.price or ()), columns)


def choose_fields(columns: list[Column], timeline: Timeline, price: Column) -> dict[str, Column]:
    """What else the file says of the price's series: open, high, low, close, volume, divisor and factor.

    An adjusted field is named like `adjusted open`.
    """
    own = [column for column in columns if column.symbol == price.symbol]
    # Splits are so rare that the sample may show none.
    own = [c for c in own if c.kind == "number" or (c.kind == "empty" and names.field_of(c.name) == "factor")]
    if not price.price:
        bar = {} if any(column.price for column in own) else bar_by_shape(own, timeline)
        if price in (bar.get("close"), bar.get("adjusted close")):
            return bar
    subject, found = names.subject_of(price.name), dict[str, Column]()
    for column in sorted(own, key=lambda c: (names.subject_of(c.name) != subject, c.price or ())):
        field, about = names.field_of(column.title), names.subject_of(column.name)
        if field and (about == subject or (field == "volume" and not subject)):
            adjusted = names.is_adjusted(column.title) and field not in ("divisor", "factor")
            found.setdefault(f"adjusted {field}" if adjusted else field, column)
    return found if names.is_adjusted(price.title) else found | {"close": price}


def choose_other(columns: list[Column], price: Column, asked: str) -> Column:
    """A further column that the user names: a field of the price's symbol, or another symbol's price."""
    found = columns_named(columns, asked)
    found = [column for column in found if column.symbol == price.symbol] or found
    if len(found) > 1 and len(found := _candidates(found)) != 1:
        raise InputError(f"several columns are called '{asked}'; name one by its position, counted from 1")
    return found[0]


def choose_symbols(columns: list[Column], symbol: str | None) -> tuple[Column | None, bool]:
    """The column that may tell several series apart, and whether its name says so."""
    named = [column for column in columns if names.is_symbol(column.name) and not column.symbol]
    if named:
        # CRSP gives both a number and a ticker.
        digits = symbol is not None and symbol.isdecimal()
        fitting = [c for c in named if symbol in c.sample]
        fitting += [c for c in named if (c.kind == "number") == digits]
        return (fitting if symbol and fitting else named)[0], True
    texts = [column for column in columns if column.kind == "text" and not column.price]
    texts += [column for column in columns if column.name.casefold() in ("code", "id")]
    holding = [column for column in texts if symbol in column.sample]
    return next(iter(holding or sorted(texts, key=lambda column: len(set(column.sample)) == 1)), None), False


def is_in_header(columns: list[Column], symbol: str) -> bool:
    return any(symbol.casefold() in map(str.casefold, _symbols_of(column)) for column in columns)


def several_symbols(symbols: list[str]) -> Refusal:
    way = Way("choose one, as in", "symbol", symbols)
    return Refusal(f"it holds {len(symbols):,} symbols: {listing(symbols)}", "", way)


def unknown_symbol(symbol: str, known: list[str]) -> InputError:
    hint = f"choose from {listing(known)}" if known else "the file names none, so leave the symbol out"
    return InputError(f"there is no symbol '{symbol}'; {hint}")


def listing(items: Iterable[str], most: int = 12) -> str:
    shown = [item[:40] for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def _symbols_of(column: Column) -> list[str]:
    if column.symbol:
        return [column.symbol]
    return [column.name, column.price.rest] if column.price else [column.name]


def _of_symbol(pool: list[Column], symbol: str) -> list[Column]:
    found = [column for column in pool if is_in_header([column], symbol)]
    found = found or [c for c in pool if names.words(_symbols_of(c)[-1]) == names.words(symbol) != ()]
    if not found:
        known = [_symbols_of(column)[-1] for column in pool if not names.is_other(column.name)]
        raise unknown_symbol(symbol, list(dict.fromkeys(filter(None, known))))
    return found


def _way(advice: str, choices: list[Column], columns: list[Column]) -> Way:
    counts = Counter((column.name, column.symbol) for column in columns)
    values = [
        c.name if c.name == c.label and counts[c.name, c.symbol] == 1 else str(c.position + 1)
        for c in choices
    ]
    return Way(advice, "column", values)


def _candidates(pool: list[Column]) -> list[Column]:
    """The best-named column of each series."""
    possible = [column for column in pool if column.kind == "number" and not names.is_other(column.title)]
    possible = [column for column in possible if column.price or not column.is_constant] or possible
    named = [(column, column.price) for column in pool if column.price]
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
