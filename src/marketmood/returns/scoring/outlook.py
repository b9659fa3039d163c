"""Forecasts past the last price, as tidy tables. Returns and losses are 100 * log(price ratio)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from marketmood.returns.outlook import Outlook

LEVELS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99)
RISK_LEVELS = (0.01, 0.025, 0.05)
PERCENT = ("value_at_risk_percent", "expected_shortfall_percent")
DENSITY_POINTS = 241
FAN_STEPS = 25
# In widths of a model's middle 98%. It is fine in the middle, and wide enough to cover other models' ranges.
_OWN_GRID = np.sinh(np.linspace(-4, 4, 481)) / 4


@dataclass(frozen=True)
class OutlookTables:
    """With several models, each table starts with the column `model`."""

    quantiles: pd.DataFrame  # horizon, level, return, price; at enough horizons to draw a fan
    risk: pd.DataFrame  # horizon, prob_up, level, value_at_risk, expected_shortfall, and both in percent
    densities: pd.DataFrame  # horizon, return, density


def fan_horizons(horizons: Sequence[int]) -> list[int]:
    """The horizons that were asked for, and some between them."""
    between = np.linspace(1, max(horizons), FAN_STEPS).round().astype(int).tolist()
    return sorted({*horizons, *between})


def tabulate_outlooks(
    outlooks: Mapping[int, Outlook], horizons: Sequence[int], last_price: float, with_densities: bool = True
) -> OutlookTables:
    """One model's `outlooks`, by horizon. Risk and densities are given at `horizons` only."""
    quantiles = pd.DataFrame(
        {"horizon": horizon, "level": level, "return": value}
        for horizon, outlook in outlooks.items()
        for level, value in zip(LEVELS, outlook.quantiles(LEVELS), strict=True)
    )
    with np.errstate(over="ignore"):
        quantiles["price"] = last_price * np.exp(quantiles["return"] / 100)
    risk, densities = [], []
    for horizon in horizons:
        outlook = outlooks[horizon]
        if with_densities:
            low, high = quantiles.loc[quantiles["horizon"] == horizon, "return"].iloc[[0, -1]]
            grid = (low + high) / 2 + (high - low) * _OWN_GRID
            densities.append(
                pd.DataFrame({"horizon": horizon, "return": grid, "density": outlook.density(grid)})
            )
        risk += [
            {
                "horizon": horizon,
                "prob_up": outlook.prob_up(),
                "level": level,
                "value_at_risk": outlook.value_at_risk(level),
                "expected_shortfall": outlook.expected_shortfall(level),
                **dict(zip(PERCENT, outlook.percent_lost(level), strict=True)),
            }
            for level in RISK_LEVELS
        ]
    return OutlookTables(
        quantiles, pd.DataFrame(risk), pd.concat(densities or [pd.DataFrame()], ignore_index=True)
    )


def on_one_grid(densities: pd.DataFrame, quantiles: pd.DataFrame) -> pd.DataFrame:
    """Several models' densities at the same returns, whose range a single wild model does not stretch."""
    if densities.empty:
        return densities
    typical, curves = quantiles.groupby(["horizon", "level"])["return"].median(), []
    for (model, horizon), own in densities.groupby(["model", "horizon"], sort=False):
        low, high = typical[horizon].iloc[[0, -1]]
        grid = np.linspace(low - 0.4 * (high - low), high + 0.4 * (high - low), DENSITY_POINTS)
        logs = np.interp(grid, own["return"], np.log(own["density"] + 1e-300), left=-np.inf, right=-np.inf)
        curves.append(
            pd.DataFrame({"model": model, "horizon": horizon, "return": grid, "density": np.exp(logs)})
        )
    return pd.concat(curves, ignore_index=True)
