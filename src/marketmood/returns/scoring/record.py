"""The held-out record of forecasting models, as tidy tables.

Each model comes as a table with one row per held-out step and the columns `return`, `log_density`, `pit`,
`prob_up`, `q01` and `q05`. Models that are no baselines are called challengers.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrik, kolmogorov

from marketmood.core.errors import InputError
from marketmood.returns.catalog import FORECASTERS
from marketmood.returns.scoring.significance import (
    PairedTest,
    coverage_p_value,
    holm,
    independence_p_value,
    paired_test,
)

HeldOut = Mapping[str, pd.DataFrame]

RISK_LEVELS = {"q01": 0.01, "q05": 0.05}
RUNNING_POINTS = 2_000


@dataclass(frozen=True)
class Record:
    scores: pd.DataFrame  # one row per model, best first
    comparisons: pd.DataFrame  # per model and baseline
    running: pd.DataFrame  # per model and step: the total gain over the reference so far
    calibration: pd.DataFrame  # per model and bin of the probability integral transform
    coverage: pd.DataFrame  # per model and level of the value at risk
    directions: pd.DataFrame  # per model


def label_of(model: str) -> str:
    return FORECASTERS[model].label if model in FORECASTERS else model


def variant_label(model: str, use: str) -> str:
    """For a model that a config has named, and which is `use` with other options."""
    return label_of(model) if model == use or not use else f"{label_of(use)} ({model})"


def score_forecasts(held_out: HeldOut, baselines: Collection[str] | None = None) -> Record:
    """By default the baselines are the models that the catalog lists as such."""
    if not held_out:
        raise InputError("there are no forecasts to score")
    first = next(iter(held_out.values()))
    for model, table in held_out.items():
        if not len(table) or not np.array_equal(table["return"], first["return"]):
            raise InputError(f"{model} was not scored on the same held-out returns as the other models")
    if baselines is None:
        baselines = [model for model, listing in FORECASTERS.items() if listing.baseline]
    means = {model: float(np.mean(table["log_density"].to_numpy())) for model, table in held_out.items()}
    order = pd.Series(means).sort_values(ascending=False, kind="stable").index
    ranked = {model: held_out[model] for model in order}
    simple = [model for model in ranked if model in baselines]
    reference = (simple or list(ranked))[0]
    scores = pd.DataFrame(
        {
            "model": model,
            "is_baseline": model in simple,
            "steps": len(table),
            "log_density": means[model],
            "reference": reference,
            **paired_test(_gains(table, ranked[reference]))._asdict(),
            "uniformity_p_value": _uniformity_p_value(table["pit"].to_numpy()),
        }
        for model, table in ranked.items()
    )
    return Record(
        scores,
        _comparisons(ranked, simple),
        _running(ranked, reference),
        _calibration(ranked),
        _coverage(ranked),
        _directions(ranked),
    )


def _gains(table: pd.DataFrame, other: pd.DataFrame) -> Any:
    with np.errstate(invalid="ignore"):
        return table["log_density"].to_numpy() - other["log_density"].to_numpy()


def _comparisons(ranked: HeldOut, baselines: list[str]) -> pd.DataFrame:
    """Every challenger against every baseline. These tests are one family, adjusted together."""
    rows = [
        (model, baseline, *paired_test(_gains(table, ranked[baseline])))
        for model, table in ranked.items()
        if model not in baselines
        for baseline in baselines
    ]
    pairs = pd.DataFrame(rows, columns=["model", "baseline", *PairedTest._fields])
    return pairs.assign(adjusted_p_value=holm(pairs["p_value"].to_numpy(float)))


def _running(ranked: HeldOut, reference: str) -> pd.DataFrame:
    index = ranked[reference].index
    shown = np.unique(np.linspace(0, len(index) - 1, RUNNING_POINTS).round().astype(int))
    totals = {model: np.cumsum(_gains(table, ranked[reference]))[shown] for model, table in ranked.items()}
    parts = [
        pd.DataFrame({"model": model, "reference": reference, "time": index[shown], "total_gain": total})
        for model, total in totals.items()
    ]
    return pd.concat(parts, ignore_index=True)


def _uniformity_p_value(pit: Any) -> float:
    """Kolmogorov and Smirnov's test, with Stephens' correction for the size of the sample."""
    steps = len(pit)
    above = np.arange(1, steps + 1) / steps - np.sort(pit)
    distance = max(above.max(), 1 / steps - above.min())
    return float(kolmogorov(distance * (np.sqrt(steps) + 0.12 + 0.11 / np.sqrt(steps))))


def _calibration(ranked: HeldOut) -> pd.DataFrame:
    """Histograms, scaled so that a calibrated model gives 1, with the range that 95% of its bins stay in."""
    parts = []
    for model, table in ranked.items():
        bins = 20 if len(table) >= 400 else 10
        counts, edges = np.histogram(table["pit"].clip(0, 1), bins, (0, 1))
        low, high = np.ceil(bdtrik([0.025, 0.975], len(table), 1 / bins)) * bins / len(table)
        columns = {"pit_from": edges[:-1], "pit_to": edges[1:], "density": counts * bins / len(table)}
        parts.append(pd.DataFrame({"model": model, **columns, "band_low": low, "band_high": high}))
    return pd.concat(parts, ignore_index=True)


def _coverage(ranked: HeldOut) -> pd.DataFrame:
    rows = []
    for model, table in ranked.items():
        for column, level in RISK_LEVELS.items():
            breached = (table["return"] < table[column]).to_numpy()
            rows.append(
                {
                    "model": model,
                    "level": level,
                    "breaches": int(breached.sum()),
                    "expected": level * len(table),
                    "rate": breached.mean(),
                    "coverage_p_value": coverage_p_value(breached, level),
                    "independence_p_value": independence_p_value(breached),
                }
            )
    return pd.DataFrame(rows)


def _directions(ranked: HeldOut) -> pd.DataFrame:
    """Steps without a move have no direction. A forecast of even odds earns half a point."""
    rows = []
    for model, table in ranked.items():
        moved = table[table["return"] != 0]
        up = (moved["return"] > 0).astype(float)
        call = np.sign((moved["prob_up"] - 0.5).round(9)) / 2 + 0.5
        right = 1 - (call - up).abs()
        test = paired_test((right - up).to_numpy())
        shares = {"correct": right.mean(), "always_up": up.mean(), "called_up": call.mean()}
        rows.append({"model": model, "moves": len(moved), **shares, **test._asdict()})
    directions = pd.DataFrame(rows)
    return directions.assign(adjusted_p_value=holm(directions["p_value"].to_numpy()))
