"""What each regime is like: drift, volatility and duration with 95% intervals, per bar and in calendar time.

Drift and volatility are the mean and standard deviation of percent log returns, weighted by the hindsight
probability of the regime. The intervals take those probabilities as given.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats, percent_returns
from marketmood.regimes.method import Parameters
from marketmood.regimes.switching.series import bad_ticks

DAYS_PER_YEAR = 365.25
HORIZONS = (1, 5, 20)  # bars within which a regime may end
_Z = 1.96 * np.array([0.0, -1, 1])
_ENDS = ("", "_low", "_high")
_PER_BAR = ["share", *(name + end for name in ("drift", "volatility", "duration") for end in _ENDS)]


def bars_per_year(index: pd.Index) -> float:
    """Counted over the calendar, so nights and holidays need no convention. 0 if there are no dates."""
    if not isinstance(index, pd.DatetimeIndex) or index[-1] == index[0]:
        return 0.0
    return (len(index) - 1) * DAYS_PER_YEAR / ((index[-1] - index[0]) / pd.Timedelta(days=1))


def measure(parameters: Parameters, prices: Floats, smoothed: Floats) -> Floats:
    """(K, 10): each regime's share of the time, then its drift, volatility and duration with their ends."""
    returns = percent_returns(prices)
    good = ~bad_ticks(returns / (100 * parameters["unit"]))
    returns, rows = returns[good], []
    for weights, stay in zip(smoothed[1:][good].T, parameters["transition"].diagonal(), strict=True):
        visits = max(weights.sum(), 1e-9)
        drift = weights @ returns / visits
        squares = (returns - drift) ** 2
        variance = max(weights @ squares / visits, 1e-100)
        # A regime with next to no data gets intervals as wide as one observation's.
        count = max(visits, 1)
        log_error = 0.5 * np.sqrt(weights @ (squares / variance - 1) ** 2 / visits / count)
        duration = 1 / (1 - stay) if stay < 1 else np.inf
        durations = duration * np.exp(_Z / np.sqrt(1 + visits / duration))
        drifts = drift + _Z * np.sqrt(variance / count)
        volatilities = np.sqrt(variance) * np.exp(_Z * min(log_error, 5))
        rows.append([visits / max(len(returns), 1), *drifts, *volatilities, *np.maximum(durations, 1)])
    return np.array(rows)


def regime_table(parameters: Parameters, names: Sequence[str]) -> pd.DataFrame:
    """One row per regime. Columns in calendar time are there only if the prices had dates."""
    table = pd.DataFrame(parameters["statistics"], columns=_PER_BAR).replace(np.inf, np.nan)
    table.insert(0, "state", np.arange(len(names)))
    table.insert(1, "regime", list(names))
    if yearly := float(parameters["bars_per_year"]):
        for name, new, factor in (
            ("drift", "yearly_drift", yearly),
            ("volatility", "yearly_volatility", np.sqrt(yearly)),
            ("duration", "duration_days", DAYS_PER_YEAR / yearly),
        ):
            for end in _ENDS:
                table[new + end] = table[name + end] * factor
    for bars in HORIZONS:
        table[f"leave_within_{bars}"] = 1 - parameters["transition"].diagonal() ** bars
    if parameters["reversion"] > 1e-6:
        distance = (parameters["drift"] / parameters["reversion"]).clip(-100, 100)
        table["resting_price"] = np.exp(parameters["reference"] + distance)
    return table
