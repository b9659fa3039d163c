"""Moments in time: a date with a time of day and an offset, or a number that stands for one."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from marketmood.core.arrays import Floats
from marketmood.prices.cells import cast_whole, is_text, kind_of, matches, spread
from marketmood.prices.days import read_days
from marketmood.prices.numbers import read_numbers
from marketmood.prices.options import ReadingOptions
from marketmood.prices.refusal import Refusal, Way

MICROSECONDS = "datetime64[us]"
_DAY_AND_CLOCK = r"^(?P<day>.*?)(?:[ T,_]+(?P<clock>\d\d?:\d\d.*|\d{6}Z?|\d\d-[AP]M))?$"
_CLOCK = (
    r"(?i)^(?P<hour>\d\d?)(?::?(?P<minute>\d\d)(?::?(?P<second>\d\d(?:[.,]\d+)?))?)?[-\s\p{Zs}]?(?P<half>[ap]m)?"
    r" ?(?P<zone>[a-z]+/\w+|[a-z]{0,4}) ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}
_ORIGINS = ("1899-12-30", "1960-01-01", "1970-01-01")  # day 0 in spreadsheets, in SAS and Stata, and in R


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
        return _from_numbers(read_numbers(cells, None, [], ""), cells, options)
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
    local = midnights + _duration(hour * 3600 + seconds)[codes]
    zones = pc.index_in(pc.utf8_upper(parts["zone"]), pa.array(list(_ZONES))).fill_null(-1).to_numpy()
    signed = matches(parts["sign"], ".")
    if not (signed | (zones >= 0)).any():
        return Times(local)
    stated = np.where(matches(parts["sign"], "-"), -1, 1) * (number("hours") + number("minutes") / 60)
    offsets = np.where(signed, stated, np.array([*_ZONES.values(), np.nan])[zones])
    return Times(local, local - _duration(offsets * 3600)[codes])


def _from_numbers(values: Floats, cells: pa.Array, options: ReadingOptions) -> Times:
    order, origin = options.date_order, options.date_origin
    digits = None if origin else without_the_point(values, cells)
    values = values if digits is None else digits
    known = values[np.isfinite(values)]
    known = known[:: max(len(known) // 300, 1)]
    size = np.median(np.abs(known)) if len(known) else 0
    if digits is None and (size < 1e6 if origin else size < 100_000 and not _are_short_dates(values, known)):
        return Times(_from_day_counts(values, origin))
    clock_digits = next((digits for digits in (0, 4, 6) if _are_days(known // 10**digits)), 0)
    if origin or (size > 32e6 and not clock_digits):
        return Times(_from_epoch(values, known, origin or _ORIGINS[-1]))
    whole = np.where(np.abs(values) < 1e15, values, 0).astype(np.int64)
    days, clocks = (pa.array(part).cast(pa.string()) for part in np.divmod(whole, 10**clock_digits))
    # Neither YYYYMMDD nor YYYYMM: the year is last, or has two digits.
    if not _are_days(known // 10**clock_digits) and not _are_days(known * 100 + 1):
        padded = pc.utf8_lpad(days, 6 if size < 1e6 else 8, "0")
        days = pc.replace_substring_regex(padded, r"^(..)(..)(.+)$", r"\1-\2-\3")
    midnights = read_days(days, order).astype(MICROSECONDS)
    return _at(midnights, pc.utf8_lpad(clocks, clock_digits, "0")) if clock_digits else Times(midnights)


def without_the_point(values: Floats, cells: pa.Array) -> Floats | None:
    """The digits of dates written like decimals: 2020.04, 2020.25, 2020.0413, 4.2020 or 13.042020."""
    known = np.isfinite(values)
    if not known.any() or (values[known] % 1 == 0).all():
        return None

    def nearly_all(holds: Any) -> bool:
        return bool(holds[known].mean() > 0.95)

    def whole(counts: Floats, most: int, slack: float = 1e-4) -> bool:
        return nearly_all((np.abs(counts - counts.round()) < slack) & (counts > 0.5) & (counts < most + 0.5))

    before, after = np.divmod(np.where(known, values, 0), 1)
    before = np.where(known, before, np.nan)
    if whole(before, 12) and whole(after * 1e4 - 1700, 500):
        return (after * 1e4).round() * 100 + before
    if whole(before, 31) and whole(after * 1e6, 312_200):
        return (values * (1e4 if whole(after * 1e4, 3199) else 1e6)).round()
    if not whole(before - 1700, 500):
        return None
    # A number drops the zero of October, 2020.10, and some text omits that of January, 2020.01.
    as_written = np.where(matches(cells.cast(pa.string()), r"[.,]\d\s*$"), after * 10, after * 100)
    for months in (after * 100, 3 * after * 10 - 2, as_written, after * 12 + 1, after * 12 + 0.5):
        if whole(months, 12, slack=0.07):
            return before * 100 + months.round()
    return (values * 1e4).round() if whole(after * 1e4, 1231) else None


def _are_short_dates(values: Floats, known: Floats) -> bool:
    """Whether small numbers are dates that lost a leading zero: the year comes first, or stays the same."""
    steps = np.diff(values[np.isfinite(values)][:300])
    if not steps.any() or (known % 1).any():
        return False
    return bool(
        (np.ptp(known) > 60 and _are_days(known + 2e7)) or np.mean(steps[steps != 0] % 100 == 0) > 0.7
    )


def _from_day_counts(values: Floats, origin: str | None) -> Any:
    """Without an origin, the one that leaves no dates in the future, and none on weekends or in mid-month."""
    since = _duration(np.where(np.abs(values) < 3e6, np.round(values * 86_400), np.nan))
    readings = {start: np.datetime64(start, "us") + since for start in ([origin] if origin else _ORIGINS)}
    days = {start: times[~np.isnat(times)].astype("datetime64[D]") for start, times in readings.items()}
    past = [start for start in days if not (days[start] > np.datetime64("today")).mean() > 0.05]
    fitting = [start for start in past if _misfit(days[start]) < 0.02] or past
    if len(fitting) > 1:
        row = int(np.isfinite(values).argmax())
        dates = " or ".join(str(days[start][0]) for start in fitting)
        way = Way("say which day is day 0 with", "date_origin", fitting, shown=3)
        raise Refusal(f"the count of days {values[row]:.10g} can be {dates}", "", way, row=row)
    return readings[(fitting or list(readings))[0]]


def _misfit(days: Any) -> float:
    """The share of days that break the best of three habits: weekdays, months' starts, or months' ends."""
    one, months = np.timedelta64(1, "D"), days.astype("datetime64[M]")
    habits = np.is_busday(days), days == months, (days + one).astype("datetime64[M]") != months
    return 1 - max(float(kept.mean()) for kept in habits)


def _are_days(values: Floats) -> bool:
    """Whether nearly all read as YYYYMMDD."""
    year, month, day = values // 10_000, values // 100 % 100, values % 100
    valid = (year > 1700) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return bool(valid.mean() > 0.95)


def _from_epoch(values: Floats, known: Floats, origin: str) -> Any:
    """Seconds to nanoseconds, by size. Some exchanges changed their unit in the middle of a history."""
    limits, per_second = [1e11, 1e14, 1e17], np.array([1, 1e3, 1e6, 1e9])
    units = per_second[np.searchsorted(limits, np.abs(values))]
    if not np.nanmin(values / units) > 3e8:  # near 1970 a number's size says nothing of its unit
        units = per_second[np.searchsorted(limits, np.quantile(np.abs(known), 0.9))]
    return np.datetime64(origin, "us") + _microseconds(values * (1e6 / units))


def _duration(seconds: Floats) -> Any:
    return _microseconds(seconds * 1e6)


def _microseconds(counts: Floats) -> Any:
    return np.where(np.abs(counts) < 2.5e17, np.round(counts), np.nan).astype("timedelta64[us]")


def _numpy(stamps: pa.Array) -> Any:
    return stamps.to_numpy(zero_copy_only=False).astype(MICROSECONDS)
