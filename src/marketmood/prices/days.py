"""Calendar dates in any order of day, month and year, with month names in the common languages."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from marketmood.core.arrays import Ints
from marketmood.prices.names import words
from marketmood.prices.refusal import Refusal, Way

_LANGUAGES = "en de fr es it pt nl pl sv da nb fi tr ru uk cs ro hu el id de_AT"
_TOKEN = r"\d{1,4}|\pL{3,}"
_GAP = r"(?:st|nd|rd|th|er|[年月년월])?[-/.,' ]*(?:de )?"
_THREE = rf"^(?:\pL+\.?,? )??(?P<a>{_TOKEN}){_GAP}(?P<b>{_TOKEN}){_GAP}(?P<c>\d{{1,4}})\PN{{0,4}}$"
_PLAIN = r"^(?P<a>\d{1,4})[-/.](?P<b>\d\d?)[-/.](?P<c>\d{1,4})$"
_COMPACT = r"^(?P<a>\d{4})(?P<b>\d\d)(?P<c>\d\d)$"
_SHORT_FORMS = {
    r"\p{Zs}+": " ",
    r"^(\d{4})(?:(?:[-/:]|[- ]?m)(\d\d?|\pL{3,})\.?|(\d\d)|年(\d\d?)月)$": r"\1-\2\3\4-1",
    r"^(\d{4}) (\pL{3,})\.?$": r"\1-\2-1",
    r"^(\pL{3,}|\d\d?)\.?[-/ ](\d{4})$": r"\2-\1-1",
    r"^(\pL{3,})[- ](\d\d)$": r"1-\1-\2",
    **{rf"^(\d{{4}})[- ]?q{quarter}$": rf"\1-{3 * quarter - 2}-1" for quarter in range(1, 5)},
    r"^\d+[-/.]?\d*$": "",  # a bare number must not be cut into three
}
_PLACES = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}  # of the year, the month and the day


def read_days(cells: pa.Array, order: str | None) -> Any:
    """datetime64[D], with NaT where a cell is no date. Each distinct text is read once."""
    coded = cells.dictionary_encode()
    codes = coded.indices.fill_null(-1).to_numpy()
    fields, lengths, named = _fields(coded.dictionary)
    readings = {name: _dates(fields, lengths, named, name) for name in ([order] if order else _PLACES)}
    failures = {name: int(np.isnat(days).sum()) for name, days in readings.items()}
    best = {name: days for name, days in readings.items() if failures[name] == min(failures.values())}
    if "ymd" in best and len(best) > 1:
        best = _by_the_place_of_the_year(best)
    (first, days), *others = best.items()
    for second, rival in others:
        differs = days.view(np.int64) != rival.view(np.int64)
        if differs.any():
            code = int(differs.argmax())
            raise Refusal(
                f"'{coded.dictionary[code].as_py()}' can be {days[code]} or {rival[code]}, and no other date "
                "tells day and month apart",
                "",
                Way("say which with", "date_order", [first, second], shown=2),
                row=int((codes == code).argmax()),
            )
    return np.append(days, np.datetime64("NaT", "D"))[codes]


def _fields(texts: pa.Array) -> tuple[Ints, Ints, Any]:
    """(3, n) each: a date's numbers as written, their counts of digits, and which were month names."""
    parts = pc.coalesce(pc.extract_regex(texts, _PLAIN), pc.extract_regex(texts, _COMPACT))
    if parts.null_count:
        rest = pc.utf8_lower(pc.utf8_trim_whitespace(texts.filter(parts.is_null())))
        for pattern, replacement in _SHORT_FORMS.items():
            rest = pc.replace_substring_regex(rest, pattern, replacement)
        found = pc.extract_regex(rest, _THREE).flatten()
        columns = [
            pc.replace_with_mask(*pair)
            for pair in zip(parts.flatten(), [parts.is_null()] * 3, found, strict=True)
        ]
    else:
        columns = parts.flatten()
    tokens = pa.concat_arrays(columns).fill_null("0").dictionary_encode()
    distinct = tokens.dictionary.to_pylist()
    months = _months({token for token in distinct if not token.isdecimal()})
    table = np.array(
        [(int(t), len(t), 0) if t.isdecimal() else (months.get(t, 0), 2, 1) for t in distinct], dtype=np.int64
    ).reshape(-1, 3)
    values, lengths, named = table[tokens.indices.to_numpy()].T.reshape(3, 3, -1)
    return values, lengths, named.astype(bool)


def _dates(fields: Ints, lengths: Ints, named: Any, order: str) -> Any:
    places = np.tile(np.array(_PLACES[order])[:, None], fields.shape[1])
    # A month's name or a full year says where it stands, whatever the order of the other dates.
    places[:, named[1] & (order == "mdy" or lengths[2] == 4)] = np.array(_PLACES["dmy"])[:, None]
    places[:, named[0]] = np.array(_PLACES["mdy"])[:, None]
    places[:, lengths[0] == 4] = np.array(_PLACES["ymd"])[:, None]
    year, month, day = np.take_along_axis(fields, places, axis=0)
    digits = np.take_along_axis(lengths, places[:1], axis=0)[0]
    valid = (month >= 1) & (month <= 12) & (day >= 1) & ((digits == 2) | (digits == 4))
    if (short := valid & (digits == 2)).any():
        year[short] = _full_years(year[short])
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    return np.where(valid & (days.astype("datetime64[M]") == months), days, np.datetime64("NaT", "D"))


def _full_years(years: Ints) -> Ints:
    """The years as one unbroken span, which ends at most ten years from now."""
    seen = np.unique(years)
    last = int(seen[np.diff(seen, append=seen[0] + 100).argmax()])
    horizon = date.today().year + 10
    return horizon - (horizon - last) % 100 - (last - years) % 100


def _by_the_place_of_the_year(readings: dict[str, Any]) -> dict[str, Any]:
    """With two digits, a year can pass for a day. The wrong reading then leaps about from row to row."""
    year_last = {name: days for name, days in readings.items() if name != "ymd"}
    first, last = _distance_travelled(readings["ymd"]), min(map(_distance_travelled, year_last.values()))
    if last > 3 * first:
        return {"ymd": readings["ymd"]}
    return year_last if first > 3 * last else readings


def _distance_travelled(days: Any) -> int:
    return int(np.abs(np.diff(days[~np.isnat(days)].view(np.int64))).sum())


def _months(tokens: set[str]) -> dict[str, int]:
    """The months that `tokens` name, in the language that explains the most of them."""
    best: dict[str, int] = {}
    if not tokens:
        return best
    for calendar in _calendars():
        found = {}
        for token in tokens:
            stem = "".join(words(token))
            numbers = {number for name, number in calendar if name.startswith(stem)}
            if len(numbers) == 1:
                found[token] = numbers.pop()
        best = max(best, found, key=len)
        if len(best) == len(tokens):
            break
    return best


def _calendars() -> Iterator[set[tuple[str, int]]]:
    from babel.dates import get_month_names

    for language in _LANGUAGES.split():
        calendar = {
            ("".join(words(name)), number)
            for width in ("wide", "abbreviated")
            for context in ("format", "stand-alone")
            for number, name in get_month_names(width, context, language).items()
        }
        yield calendar | {("mrz", 3)} if language == "de" else calendar  # Excel's, which Unicode's data lacks
