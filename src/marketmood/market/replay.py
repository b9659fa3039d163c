"""Running a given list of orders through the order book."""

from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.core.errors import InputError
from marketmood.market import book as books
from marketmood.market.book import Book

COLUMNS = ("id", "price", "size")
MAX_SIZE = 2**53


def replay(orders: Any) -> pd.DataFrame:
    """The trades that a list of orders makes, a row for each.

    `orders` is a table with the columns `id`, `price` and `size`, in order of arrival. A size above 0 bids,
    one below 0 offers, and 0 cancels whatever rests under that id. An infinite price makes a market order.

    A trade has its `price` and `size`, the ids of its `buyer` and `seller`, the position of the incoming
    order (`row`) and that order's `side`, 1 for a bid and -1 for an offer.
    """
    table = _table(orders)
    owners, ids = pd.factorize(table["id"])
    prices, sizes = _numbers(table, "price").astype(np.float64), _numbers(table, "size")
    _refuse(owners < 0, "the id is missing")
    with np.errstate(invalid="ignore"):
        whole = sizes.astype(np.int64)
    _refuse(
        (whole != sizes) | (whole > MAX_SIZE) | (whole < -MAX_SIZE),
        "the size should be a whole number of at most 2^53",
    )
    _refuse(np.isnan(prices) & (whole != 0), "the price is missing; for a market order, give an infinite one")

    book, done = books.new_book(len(ids), keeps_tape=True), 0
    book = book._replace(tape=np.empty(np.count_nonzero(whole) + 2, books.TRADE))
    while done < len(table):
        book = books.with_room(book, 1)
        done = _replay(book, owners, prices, whole, done)
    tape = book.tape[: book.state["trades"][0]]
    parties = {party: ids.take(tape[party]) for party in ("buyer", "seller")}
    columns = {
        "price": tape["price"],
        "size": tape["size"],
        **parties,
        "row": tape["time"],
        "side": tape["side"],
    }
    return pd.DataFrame(columns, copy=False)


@kernel(_nrt=False)
def _replay(book: Book, owners: Ints, prices: Floats, sizes: Ints, start: int) -> int:
    """Returns the row at which it ended, or ran short of room."""
    for row in range(start, len(sizes)):
        if not sizes[row]:
            books.cancel(book, owners[row])
            continue
        if not books.has_room(book, 1):
            books.expire(book, 0)
            if not books.has_room(book, 1):
                return row
        limit = prices[row] if abs(prices[row]) < np.inf else np.inf * sizes[row]
        books.place(book, owners[row], int(sizes[row] < 0), abs(sizes[row]), limit, np.inf, row)
    return len(sizes)


def _table(orders: Any) -> pd.DataFrame:
    try:
        table = pd.DataFrame(orders, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"orders should be a table with the columns id, price and size: {error}") from None
    if not table.shape[1] or table.columns.equals(pd.RangeIndex(3)):
        return table.reindex(columns=range(3)).set_axis(COLUMNS, axis=1)
    if any(list(table.columns).count(name) != 1 for name in COLUMNS):
        have = ", ".join(map(str, table.columns))
        raise InputError(f"orders need the columns id, price and size, once each, and have {have:.200}")
    return table


def _numbers(table: pd.DataFrame, name: str) -> np.ndarray:
    column = table[name]
    if column.dtype in (np.int64, np.float64):
        return column.to_numpy()
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    _refuse(np.isnan(numbers) & column.notna().to_numpy(), f"the {name} should be a number")
    return numbers


def _refuse(wrong: np.ndarray, problem: str) -> None:
    if wrong.any():
        raise InputError(f"orders, row {wrong.argmax()}: {problem}")
