"""What each regime is like: drift, volatility and duration with 95% intervals, per bar and in calendar time.

Drift and volatility are the mean and standard deviation of percent log returns, weighted by the hindsight
probability of the regime. Their intervals allow for autocorrelation, and for doubt about which regime held.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats
from marketmood.regimes.history.overlap import variance_inflation
from marketmood.regimes.method import Parameters
from marketmood.regimes.switching.parameters import scaling_of

DAYS_PER_YEAR = 365.25
HORIZONS = (1, 5, 20)  # bars within which a regime may end
_Z = 1.96 * np.array([0.0, -1, 1])
_ENDS = ("", "_low", "_high")
_PER_BAR = ["share", *(name + end for name in ("drift", "volatility", "duration") for end in _ENDS)]
_FURTHEST_REST = 2.0  # the largest factor by which a resting price may lie beyond the prices


def bars_per_year(index: pd.Index) -> float:
    """Counted over the calendar, so nights and holidays need no convention. 0 if there are no dates."""
    if not isinstance(index, pd.DatetimeIndex) or index[-1] == index[0]:
        return 0.0
    return (len(index) - 1) * DAYS_PER_YEAR / ((index[-1] - index[0]) / pd.Timedelta(days=1))


def measure(transition: Floats, returns: Floats, filtered: Floats, smoothed: Floats) -> Floats:
    """(K, 10): each regime's share of the time, then its drift, volatility and duration with their ends.

    `returns` holds the percent return into each row, and NaN where there is none.
    """
    known, rows = ~np.isnan(returns), []
    inflation = variance_inflation(transition, returns, filtered)
    for weights, stay, factors in zip(smoothed[known].T, transition.diagonal(), inflation, strict=True):
        visits = weights.sum()
        duration = 1 / (1 - stay) if stay < 1 else np.inf
        durations = duration * np.exp(_Z * np.sqrt(factors[2] / (1 + visits / duration)))
        moments = _moments(returns[known], weights, factors)
        rows.append([visits / max(known.sum(), 1), *moments, *np.maximum(durations, 1)])
    return np.array(rows)


def regime_table(parameters: Parameters, names: Sequence[str]) -> pd.DataFrame:
    """One row per regime. Columns in calendar time are there only if the prices had dates."""
    table = pd.DataFrame(parameters["statistics"], columns=_PER_BAR).replace(np.inf, np.nan)
    table.insert(0, "state", np.arange(len(names)))
    table.insert(1, "regime", list(names))
    _add_calendar(table, float(parameters["bars_per_year"]))
    for bars in HORIZONS:
        table[f"leave_within_{bars}"] = 1 - parameters["transition"].diagonal() ** bars
    return table


def resting_prices(parameters: Parameters, prices: Floats) -> Floats:
    """The price that each regime pulls toward. It is NaN unless the prices came near it."""
    with np.errstate(all="ignore"):
        rests = np.exp(
            scaling_of(parameters, prices).reference + parameters["drift"] / parameters["reversion"]
        )
    low, high = np.nanmin(prices), np.nanmax(prices)
    margin = min(np.sqrt(high / low), _FURTHEST_REST)
    return np.where((rests > low / margin) & (rests < high * margin), rests, np.nan)


def followed_table(labels: pd.Series, returns: Floats, yearly: float) -> pd.DataFrame:
    """One row per label of the history: the drift and volatility of the returns one bar after it."""
    known = ~np.isnan(returns[1:]) & labels[:-1].notna().to_numpy()
    codes, after = labels.cat.codes.to_numpy()[:-1][known], returns[1:][known]
    rows = []
    for code in np.unique(codes):
        held = codes == code
        rows.append([labels.cat.categories[code], held.sum(), held.mean(), *_moments(after, 1.0 * held)])
    table = pd.DataFrame(rows, columns=["regime", "bars", *_PER_BAR[:7]])
    _add_calendar(table, yearly)
    return table


def _moments(returns: Floats, weights: Floats, inflation: Sequence[float] = (1, 1)) -> list[float]:
    """The weighted mean and standard deviation, each followed by the ends of its interval."""
    visits = max(float(weights.sum()), 1e-9)
    drift = weights @ returns / visits
    squares = (returns - drift) ** 2
    variance = max(float(weights @ squares / visits), 1e-100)
    # A regime with next to no data gets intervals as wide as one observation's.
    count = max(visits, 1)
    errors = [
        np.sqrt(factor * max(_variance_of_sum(scores, weights) / visits, least) / count)
        for scores, least, factor in zip(
            (returns - drift, (squares / variance - 1) / 2), (variance, 0.5 / count), inflation, strict=False
        )
    ]
    return [*(drift + _Z * errors[0]), *np.sqrt(variance) * np.exp(_Z * min(errors[1], 5))]


def _variance_of_sum(scores: Floats, weights: Floats) -> float:
    """From sums over overlapping blocks, as Newey and West's, and never less than for independent scores."""
    block = 1 + int(np.sqrt(len(scores)))
    totals = np.pad(weights * scores, block).cumsum()
    return float(max(((totals[block:] - totals[:-block]) ** 2).sum() / block, weights @ scores**2))


def _add_calendar(table: pd.DataFrame, yearly: float) -> None:
    if not yearly:
        return
    for name, new, factor in (
        ("drift", "yearly_drift", yearly),
        ("volatility", "yearly_volatility", np.sqrt(yearly)),
        ("duration", "duration_days", DAYS_PER_YEAR / yearly),
    ):
        for end in _ENDS if name in table else ():
            table[new + end] = table[name + end] * factor
