"""Series with no regimes, for false alarms and power. Each maker takes a generator and a length."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def priced(returns, index=None):
    return pd.Series(100 * np.exp(np.cumsum(returns) / 100), index)


def noise(rng, size):
    """Gaussian, Student-t with 3 degrees of freedom, or Gaussian with jumps: a third of the runs each."""
    kind = rng.integers(3)
    jumps = np.where(rng.random(size) < 0.01 * (kind == 2), 8, 1)
    return rng.standard_t(3, size) / 1.7 if kind == 1 else rng.standard_normal(size) * jumps


def two_regimes(rng, rows, lasting=100):
    """Volatilities of 1 and 2.5."""
    return np.take([1, 2.5], (rng.integers(2) + (rng.random(rows) < 1 / lasting).cumsum()) % 2)


def averaged(rng, rows):
    walk = np.exp(noise(rng, 21 * rows).cumsum() / 300).reshape(rows, 21)
    return pd.Series(100 * walk.mean(axis=1))


def autoregressive(rng, rows, sign=1):
    return priced(0.3 * lfilter([1], [1, -sign * rng.uniform(0.15, 0.9)], noise(rng, rows)))


def moving_average(rng, rows, sign=1):
    weights = sign * rng.uniform(0.2, 0.9) ** np.arange(1, rng.choice([2, 2, 3, 5]))
    return priced(lfilter([1, *weights], [1], noise(rng, rows)))


def slow_drift(rng, rows):
    drift = lfilter([1], [1, -rng.uniform(0.9, 0.99)], rng.standard_normal(rows))
    return priced(0.3 * (noise(rng, rows) + rng.uniform(0.2, 0.8) * drift / drift.std()))


def bounce(rng, rows):
    return priced(noise(rng, rows) + rng.uniform(0.5, 4) * np.diff(rng.choice([-1, 1], rows + 1)))


def mean_reverting(rng, rows):
    return priced(np.diff(lfilter([1], [1, 10 ** rng.uniform(-2, -0.2) - 1], noise(rng, rows + 1))))


def sessions(rng, rows, zone=None):
    """Bars of 1 to 65 minutes from 09:30 in New York, and a U-shaped volatility with an overnight gap."""
    minutes = rng.choice([1, 5, 15, 30, 65])
    bars = 390 // minutes
    day, bar = np.divmod(np.arange(rows) + rng.integers(bars), bars)
    days = pd.bdate_range("2024-01-02", periods=day[-1] + 61)[rng.integers(60) :]
    times = (days[day] + pd.to_timedelta(570 + minutes * bar, "min")).tz_localize("America/New_York")
    part = bar / (bars - 1)
    shape = 1 + rng.uniform(0.5, 3) * (2 * part - 1) ** 2 + rng.uniform(0, 3) * np.exp(-20 * part)
    return 0.1 * shape * np.where(bar == 0, rng.choice([1, 4]), 1), times.tz_convert(zone or times.tz)


def round_the_clock(rng, rows):
    """Bars of 5 minutes to 4 hours, with busy hours each day and quiet weekends."""
    times = pd.date_range("2024-01-01", periods=rows, freq=rng.choice(["5min", "30min", "h", "4h"]))
    busy = np.where((times.hour >= 12) & (times.hour < 20), rng.uniform(1.5, 3), 1)
    return 0.1 * np.where(times.day_of_week > 4, rng.uniform(0.3, 1) * busy ** rng.integers(2), busy), times


def weekly(rng, rows):
    times = pd.date_range("2001-01-01", periods=rows, freq=rng.choice(["D", "B"]))
    return np.take([2, 1.5, 1, 1, 1.5, 0.4, 0.4], times.day_of_week), times


def cyclic(calendar, dated=True):
    def make(rng, rows, volatility=1.0):
        shape, times = calendar(rng, rows)
        return priced(shape * volatility * noise(rng, rows), times if dated else None)

    return make


CYCLES = {
    "Daily cycle": cyclic(sessions),
    "Daily cycle, in UTC": cyclic(lambda rng, rows: sessions(rng, rows, "UTC")),
    "Daily and weekly cycle, round the clock": cyclic(round_the_clock),
    "Weekly cycle, daily bars": cyclic(weekly),
    "Daily cycle, no timestamps": cyclic(sessions, dated=False),
}
NO_REGIMES = {
    "Random walk": lambda rng, rows: priced(noise(rng, rows)),
    "Monthly averages of a walk": averaged,
    "AR(1), positive": autoregressive,
    "AR(1), negative": lambda rng, rows: autoregressive(rng, rows, -1),
    "MA(1) to MA(4), positive": moving_average,
    "MA(1) to MA(4), negative": lambda rng, rows: moving_average(rng, rows, -1),
    "Slowly wandering drift": slow_drift,
    "Bid-ask bounce": bounce,
    "Mean-reverting price": mean_reverting,
    **CYCLES,
}
