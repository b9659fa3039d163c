"""Putting a bar's columns on one footing: splits taken out, and cells that cannot be right set to NaN."""

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats

SPLIT = 0.1  # a change of an adjustment, in logs, that is too large for a dividend
_SLACK = 1e-6  # rounding may put a close just outside its bar


def split_divisors(prices: Floats, factors: Floats, divides: bool) -> Floats | None:
    """What to divide the prices by, or None if they need no adjustment.

    Vendors give a running factor or the ratio on the day, either way up, and some have applied it already.
    The reading that leaves the smallest moves is taken. `divides` says that the name favours the first.
    """
    given = pd.Series(np.where(factors > 0, factors, np.nan))
    filled = given.ffill().bfill().fillna(1).to_numpy()
    running, on_the_day = np.log(filled), np.log(given.fillna(1)).cumsum()
    added = np.log1p(given.fillna(0)).cumsum()  # CRSP's FACPR counts the new shares for each old one
    readings = np.array([running, 0 * running, -running, -on_the_day, on_the_day, -added])
    moves = np.abs(np.diff(np.log(prices) - readings)).sum(axis=1)
    moves[0 if divides else 1] -= SPLIT
    best = readings[moves.argmin()]
    if moves.argmin() == 0 and divides:
        return filled if best.any() else None
    return np.exp(best - best[-1]) if np.ptp(best) else None


def splits_shown(closes: Floats, adjusted: Floats) -> Floats:
    """In logs, the part of each move of the close that is a split, since the adjusted close lacks it."""
    own = np.diff(np.log(closes), prepend=np.nan)
    true = np.diff(np.log(np.where(adjusted > 0, adjusted, np.nan)), prepend=np.nan)
    return np.where((np.abs(own - true) > SPLIT) & (np.abs(true) < np.abs(own) / 2), own - true, 0)


def whole_bars(closes: Floats, fields: dict[str, Floats]) -> dict[str, Floats]:
    """The open, high, low, close and volume that `fields` has, adjusted as the `closes` are."""
    fields = {name: np.where(values > 0, values, np.nan) for name, values in fields.items()}
    ratios = {prefix: _steady(closes / fields.get(f"{prefix}close", closes)) for prefix in ("adjusted ", "")}
    bars = {}
    for name in ("open", "high", "low", "volume"):
        prefix = "" if name in fields else "adjusted "
        if prefix + name in fields:
            ratio = ratios[prefix]
            bars[name] = fields[prefix + name] * (1 / _splits_only(ratio) if name == "volume" else ratio)
    # An adjusted close alone does not say how to adjust the others.
    high, low = bars.get("high", np.inf) * (1 + _SLACK), bars.get("low", 0) * (1 - _SLACK)
    outside = (closes > high) | (closes < low)
    if "close" not in fields and "high" in fields and outside.mean() > 0.1:
        bars = {name: values for name, values in bars.items() if name == "volume"}
    if "high" in bars:
        bars["high"][closes > high] = np.nan
    if "low" in bars:
        bars["low"][closes < low] = np.nan
    if "open" in bars:
        above, below = (bars["open"] > high) & (closes <= high), (bars["open"] < low) & (closes >= low)
        bars["open"][above | below] = np.nan
    bars["close"] = closes
    order = ("open", "high", "low", "close", "volume")
    return {name: bars[name] for name in order if name in bars and not np.isnan(bars[name]).all()}


def _steady(ratio: Floats) -> Floats:
    """An adjustment lasts, so a ratio that comes straight back is due to a bad cell."""
    filled = pd.Series(ratio).ffill().bfill()
    usual = filled.rolling(3, center=True).median()
    return filled.mask((filled / usual - 1).abs() > SPLIT, usual).to_numpy()


def _splits_only(ratio: Floats) -> Floats:
    """A dividend changes the price of a share, but not how many there are."""
    steps = np.diff(np.log(ratio), prepend=np.nan)
    total = np.where(np.abs(steps) > SPLIT, steps, 0).cumsum()
    return np.exp(total - total[-1])
