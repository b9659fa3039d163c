"""Numbers that stand for dates: counts of days or seconds from an origin, and dates written like decimals."""

from typing import Any

import numpy as np
import pyarrow as pa

from marketmood.core.arrays import Floats
from marketmood.prices.cells import matches
from marketmood.prices.refusal import Refusal, Way

_SPREADSHEETS, _SAS, _UNIX = "1899-12-30", "1960-01-01", "1970-01-01"  # Stata counts as SAS, and R as Unix
_DAY = np.timedelta64(1, "D")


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
    if whole(after * 1e4 - 1700, 500):  # a year follows the point
        if whole(before, 12):
            return (after * 1e4).round() * 100 + before
        if whole(before, 3112):
            return (values * 1e4).round()
    # Without a year, 13.04 is no date. A price's last digits change from row to row, and a year's do not.
    if whole(before, 31) and whole(after * 1e6, 312_200) and not whole(after * 100, 31):
        digits = (values * (1e4 if whole(after * 1e4, 3199) else 1e6)).round()
        return digits if np.mean(np.diff(digits[known]) % 100 == 0) > 0.5 else None
    if whole(before - 170_000, 50_000) and whole(after * 100, 31):
        return (values * 100).round()
    if not whole(before - 1700, 500):
        return None
    # A number drops the zero of October, 2020.10, and some text omits that of January, 2020.01.
    as_written = np.where(matches(cells.cast(pa.string()), r"[.,]\d\s*$"), after * 10, after * 100)
    for months in (after * 100, 3 * after * 10 - 2, as_written, after * 12 + 1, after * 12 + 0.5):
        if whole(months, 12, slack=0.07):
            return before * 100 + months.round()
    return (values * 1e4).round() if whole(after * 1e4, 1231) else None


def are_short_dates(values: Floats, known: Floats) -> bool:
    """Whether small numbers are dates that lost a leading zero: the year comes first, or stays the same."""
    steps = np.diff(values[np.isfinite(values)][:300])
    if not steps.any() or (known % 1).any():
        return False
    return bool((np.ptp(known) > 60 and are_days(known + 2e7)) or np.mean(steps[steps != 0] % 100 == 0) > 0.7)


def from_day_counts(values: Floats, origin: str | None) -> Any:
    since = duration(np.where(np.abs(values) < 3e6, np.round(values * 86_400), np.nan))
    return _from_origin(since, [origin] if origin else [_SPREADSHEETS, _SAS, _UNIX], values)


def from_epoch(values: Floats, known: Floats, origin: str | None) -> Any:
    """Seconds to nanoseconds, by size. Some exchanges changed their unit in the middle of a history."""
    limits, per_second = [1e11, 1e14, 1e17], np.array([1, 1e3, 1e6, 1e9])
    units = per_second[np.searchsorted(limits, np.abs(values))]
    if not np.nanmin(values / units) > 3e8:  # near 1970 a number's size says nothing of its unit
        units = per_second[np.searchsorted(limits, np.quantile(np.abs(known), 0.9))]
    since = _microseconds(values * (1e6 / units))
    origins = [origin] if origin else [_UNIX, _SAS] if _may_be_from_sas(since) else [_UNIX]
    return _from_origin(since, origins, values)


def _from_origin(since: Any, origins: list[str], values: Floats) -> Any:
    """From the one origin that leaves no dates in the future, and keeps to a calendar if any does."""
    readings = {start: np.datetime64(start, "us") + since for start in origins}
    past = [start for start in origins if (readings[start] > np.datetime64("now")).mean() <= 0.05]
    if len(past) > 1 and len(past := [start for start in past if _calendars(readings[start])] or past) > 1:
        row = int(np.isfinite(values).argmax())
        dates = " or ".join(str(readings[start][row])[:10] for start in past)
        way = Way("say which day is day 0 with", "date_origin", past, shown=3)
        raise Refusal(f"the date {values[row]:.15g} can be {dates}", "", way, row=row)
    return readings[(past or origins)[0]]


def _may_be_from_sas(since: Any) -> bool:
    """Unix time is far more common, so it is doubted only if it breaks a calendar that SAS's origin keeps."""
    since = np.sort(since[~np.isnat(since)][:100_000])
    unix, sas = (np.datetime64(start, "us") + since for start in (_UNIX, _SAS))
    if not len(since) or _calendars(unix) - {"Sun-Thu"}:
        return False
    if unix[0] > np.datetime64("now"):
        return True
    if since[-1] - since[0] < 14 * _DAY:
        return False
    # East of Greenwich, a daily bar starts in the evening before its day.
    if (since % _DAY >= np.timedelta64(11, "h")).all() and np.median(np.diff(since)) >= _DAY:
        return False
    return bool(_calendars(sas) - {"Sun-Thu"}) and np.median(np.diff(since)) != 7 * _DAY


def _calendars(times: Any) -> set[str]:
    """Those that nearly all the days keep to."""
    days = times[~np.isnat(times)].astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    kept = {
        "Mon-Fri": np.is_busday(days),
        "Sun-Thu": np.is_busday(days + _DAY),
        "months' starts": days == months,
        "months' ends": (days + _DAY).astype("datetime64[M]") != months,
    }
    return {name for name, fits in kept.items() if fits.sum() > 0.98 * len(days)}


def are_days(values: Floats) -> bool:
    """Whether nearly all read as YYYYMMDD."""
    year, month, day = values // 10_000, values // 100 % 100, values % 100
    valid = (year > 1700) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return bool(valid.mean() > 0.95)


def duration(seconds: Floats) -> Any:
    return _microseconds(seconds * 1e6)


def _microseconds(counts: Floats) -> Any:
    return np.where(np.abs(counts) < 2.5e17, np.round(counts), np.nan).astype("timedelta64[us]")
