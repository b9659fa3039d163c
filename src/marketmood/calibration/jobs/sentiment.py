"""The test for a sentiment, on a real series and on simulated markets."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from marketmood.calibration.jobs.reading import stored_series
from marketmood.calibration.sentiment_test import VOLATILITY, WITH, Verdict, held_out_densities, verdict
from marketmood.core.archive import Contents
from marketmood.core.arrays import percent_returns
from marketmood.market.failures import MarketFailure
from marketmood.market.options import Scenario
from marketmood.market.process_options import Chain
from marketmood.market.simulation import simulate_replicate
from marketmood.market.truth import StateSpace
from marketmood.returns.scoring.significance import paired_test


def on_series(series: Path, train: float, beside: dict[str, Any], seed: int) -> Contents:
    returns = percent_returns(stored_series(series).series.to_numpy())
    densities = held_out_densities(returns, train, seed, beside)
    rows = [
        (name, len(one), one.mean(), *_gain(one - densities[VOLATILITY])) for name, one in densities.items()
    ]
    table = pd.DataFrame(
        rows, columns=["model", "held_out", "log_density", "gain_over_egarch", "low", "high"]
    )
    found = verdict(densities)
    table["p_value"] = np.where(table["model"] == WITH, found.p_value, np.nan)
    return {"sentiment_test.parquet": table, "verdict.json": found}


def on_markets(
    markets: Scenario, strengths: list[float], train: float, seed: int, replicates: range
) -> Contents:
    """Each replicate has the same path of volatility at every strength. A market that failed has no row."""
    rows, chain = [], markets.sentiment
    assert isinstance(chain, Chain)
    for strength in strengths:
        scaled = chain.model_copy(update={"strength": strength / max(map(abs, chain.levels))})
        space = StateSpace.of(markets.model_copy(update={"sentiment": scaled if strength else 0.0}))
        for replicate in replicates:
            try:
                prices = simulate_replicate(space, seed, replicate).prices
            except MarketFailure:
                continue
            found = verdict(held_out_densities(percent_returns(prices), train, seed))
            rows.append((strength, replicate, *found, found.found))
    return {"tests.parquet": pd.DataFrame(rows, columns=["strength", "replicate", *Verdict._fields, "found"])}


def _gain(differences: np.ndarray) -> tuple[float, float, float]:
    test = paired_test(differences)
    return test.gain, test.low, test.high
