"""Moments in time: a date with a time of day and an offset, or a number that stands for one."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from marketmood.core.arrays import Floats
from marketmood.prices.cells import cast_whole, is_text, kind_of, matches, spread
from marketmood.prices.date_numbers import (
    are_days,
    are_short_dates,
    duration,
    from_day_counts,
    from_epoch,
    without_the_point,
)
from marketmood.prices.days import read_days
from marketmood.prices.numbers import read_numbers
from marketmood.prices.options import ReadingOptions

MICROSECONDS = "datetime64[us]"
_DAY_AND_CLOCK = r"^(?P<day>.*?)(?:[ T,_]+(?P<clock>\d\d?:\d\d.*|\d{6}Z?|\d\d-[AP]M))?$"
_CLOCK = (
    r"(?i)^(?P<hour>\d\d?)(?::?(?P<minute>\d\d)(?::?(?P<second>\d\d(?:[.,]\d+)?))?)?[-\s\p{Zs}]?(?P<half>[ap]m)?"
    r" ?(?P<zone>[a-z]+/\w+|[a-z]{0,4}) ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}


class Times(NamedTuple):
    local: Any  # datetime64[us] as on the wall, with NaT where a cell is no date
    utc: Any = None  # the same moments in UTC, if the file gives offsets


def read_times(days: pa.Array, clocks: pa.Array | None, options: ReadingOptions) -> Times:
    times = _moments(days, options)
    if clocks is None:
        return times
    if not is_text(clocks) or matches(clocks[:100], r"^\d+$").any():
        digits = pc.utf8_trim_whitespace(clocks.cast(pa.string()))
        clocks = pc.utf8_lpad(digits, 6 if (pc.max(pc.utf8_length(digits)).as_py() or 0) > 4 else 4, "0")
    return _at(times.local, clocks)


def _moments(cells: pa.Array, options: ReadingOptions) -> Times:
    if pa.types.is_timestamp(cells.type):
        return Times(_numpy(pc.local_timestamp(cells)), _numpy(cells) if cells.type.tz else None)
    sample, order = spread(cells), options.date_order
    few = sample[::10].to_pylist()
    if not is_text(cells) or 2 * sum(kind_of(cell.strip()) == "number" for cell in few) > len(few):
        # The neighbour with a point makes 45,000 a count of days.
        return _from_numbers(read_numbers(cells, None, ["0.5"], ""), cells, options)
    if (iso := cast_whole(cells, pa.timestamp("us"))) is not None:
        return Times(_numpy(iso))
    cells = pc.utf8_trim_whitespace(cells)
    if not matches(sample, r"[ T_]\d{6}|-[AP]M").any() and not pc.any(pc.match_substring(cells, ":")).as_py():
        return Times(read_days(cells, order).astype(MICROSECONDS))
    days, clocks = _split(cells, sample)
    return _at(read_days(days, order).astype(MICROSECONDS), clocks)


def _split(cells: pa.Array, sample: pa.Array) -> list[pa.Array]:
    """Dates and times of day. Cutting at a fixed place is many times faster than a search."""
    if matches(sample, r"^.{10}[ T]\d\d?:").all() and pc.all(pc.string_is_ascii(cells)).as_py():
        raw = cells.cast(pa.binary())
        day, gap, clock = (
            pc.binary_slice(raw, *cut).cast(pa.string()) for cut in [(0, 10), (10, 11), (11, 99)]
        )
        if pc.all(pc.is_in(gap.drop_null(), pa.array([" ", "T"]))).as_py():
            return [day, clock]
    return pc.extract_regex(cells, _DAY_AND_CLOCK).flatten()


def _at(midnights: Any, clocks: pa.Array) -> Times:
    coded = clocks.fill_null("").dictionary_encode()
    texts = pc.utf8_trim_whitespace(coded.dictionary)
    found = pc.extract_regex(pc.if_else(pc.equal(texts, ""), "0", texts), _CLOCK)
    parts = {field.name: cells for field, cells in zip(found.type, found.flatten(), strict=True)}

    def number(name: str) -> Floats:
        digits = pc.replace_substring(pc.utf8_lpad(parts[name], 1, "0"), ",", ".")
        return digits.cast(pa.float64()).to_numpy(zero_copy_only=False)

    hour, minute, second = number("hour"), number("minute"), number("second")
    seconds = np.where((hour <= 24) & (minute < 60) & (second < 61), minute * 60 + second, np.nan)
    hour = np.where(matches(parts["half"], "."), hour % 12 + 12 * matches(parts["half"], "^[pP]"), hour)
    codes = coded.indices.to_numpy()
    local = midnights + duration(hour * 3600 + seconds)[codes]
    zones = pc.index_in(pc.utf8_upper(parts["zone"]), pa.array(list(_ZONES))).fill_null(-1).to_numpy()
    signed = matches(parts["sign"], ".")
    if not (signed | (zones >= 0)).any():
        return Times(local)
    stated = np.where(matches(parts["sign"], "-"), -1, 1) * (number("hours") + number("minutes") / 60)
    offsets = np.where(signed, stated, np.array([*_ZONES.values(), np.nan])[zones])
    return Times(local, local - duration(offsets * 3600)[codes])


def _from_numbers(values: Floats, cells: pa.Array, options: ReadingOptions) -> Times:
    order, origin = options.date_order, options.date_origin
    digits = None if origin else without_the_point(values, cells)
    values = values if digits is None else digits
    known = values[np.isfinite(values)]
    known = known[:: max(len(known) // 300, 1)]
    size = np.median(np.abs(known)) if len(known) else 0
    if digits is None and (size < 1e6 if origin else size < 100_000 and not are_short_dates(values, known)):
        return Times(from_day_counts(values, origin))
    clock_digits = next((digits for digits in (0, 4, 6) if are_days(known // 10**digits)), 0)
    if origin or (size > 32e6 and not clock_digits):
        return Times(from_epoch(values, known, origin))
    whole = np.where(np.abs(values) < 1e15, values, 0).astype(np.int64)
    days, clocks = (pa.array(part).cast(pa.string()) for part in np.divmod(whole, 10**clock_digits))
    # Neither YYYYMMDD nor YYYYMM: the year is last, or has two digits.
    if not are_days(known // 10**clock_digits) and not are_days(known * 100 + 1):
        padded = pc.utf8_lpad(days, 6 if size < 1e6 else 8, "0")
        days = pc.replace_substring_regex(padded, r"^(..)(..)(.+)$", r"\1-\2-\3")
    midnights = read_days(days, order).astype(MICROSECONDS)
    midnights[midnights > np.datetime64("2200")] = np.datetime64("NaT", "us")
    return _at(midnights, pc.utf8_lpad(clocks, clock_digits, "0")) if clock_digits else Times(midnights)


def _numpy(stamps: pa.Array) -> Any:
    return stamps.to_numpy(zero_copy_only=False).astype(MICROSECONDS)
