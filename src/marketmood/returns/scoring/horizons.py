"""How the value at risk and the expected shortfall held up at each horizon, from the held-out windows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import gammainc

from marketmood.returns.scoring.significance import SIGNIFICANCE, coverage_p_value, holm
from marketmood.returns.windows import SHORTFALLS

SHOWN_LEVELS = (0.05, 0.01)
COLUMNS = [
    "model",
    "horizon",
    "level",
    "windows",
    "breaches",
    "expected",
    "coverage_p_value",
    "mean_loss",
    "expected_shortfall",
    "shortfall_p_value",
]
_FEW_BREACHES = 2.5  # Where fewer are expected, even twice the stated risk would seldom be noticed.


def horizon_record(windows: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row per model, horizon and level. The loss and the shortfall are means over the breaches."""
    rows = []
    for model, table in windows.items():
        columns = {name: values.to_numpy() for name, values in table.items()}
        for horizon in np.unique(columns["horizon"]):
            own = {name: values[columns["horizon"] == horizon] for name, values in columns.items()}
            for name, level in SHORTFALLS.items():
                breached = own["pit"] < level
                count, depth = int(breached.sum()), (np.nan,) * 3
                if count:
                    # Under a correct model, -log(pit / level) is exponential, so the sum is gamma.
                    below = gammainc(count, -np.log(np.maximum(own["pit"][breached], 1e-300) / level).sum())
                    depth = (
                        -own["return"][breached].mean(),
                        own[name][breached].mean(),
                        2 * min(below, 1 - below),
                    )
                counts = len(breached), count, level * len(breached), coverage_p_value(breached, level)
                rows.append((model, horizon, level, *counts, *depth))
    return pd.DataFrame(rows, columns=COLUMNS)


def trust(record: pd.DataFrame, horizons: list[int]) -> str:
    """One sentence on one model's risk figures, from its rows of the record."""
    rows = record[record["level"].isin(SHOWN_LEVELS)]
    if rows.empty:
        return "These figures are untested: the held-out part is shorter than every horizon."
    p_values = rows[["coverage_p_value", "shortfall_p_value"]].fillna(1).to_numpy()
    failed = holm(p_values.ravel()).reshape(-1, 2) < SIGNIFICANCE
    excess = np.column_stack(
        [rows["breaches"] > rows["expected"], rows["mean_loss"] > rows["expected_shortfall"]]
    )
    if failed.any():
        # Too little caution is the graver fault, so it is named first.
        place, test = np.argwhere(failed & excess if (failed & excess).any() else failed)[0]
        row, too_low = rows.iloc[place], excess[place, test]
        finding = (
            f"was exceeded in {row['breaches']:,} of {row['windows']:,} tests, where {row['expected']:,.1f} "
            "were expected"
        )
        if test:
            finding = f"was exceeded by {'more' if too_low else 'less'} than its expected shortfall said"
        verdict = "may be too low" if too_low else "may be too high"
        return (
            f"These figures {verdict}: on held-out prices, the {row['level']:.0%} value at risk over "
            f"{_steps([row['horizon']])} {finding}."
        )
    five, one = (rows[rows["level"] == level].iloc[0] for level in SHOWN_LEVELS)
    tested = rows.loc[(rows["level"] == 0.01) & (rows["expected"] >= _FEW_BREACHES), "horizon"].tolist()
    weak = [horizon for horizon in horizons if horizon not in tested]
    return (
        "On held-out prices, the tests taken together do not reject these figures: over "
        f"{_steps([five['horizon']])}, losses passed the 5% and 1% values at risk "
        f"in {five['breaches'] / five['windows']:.1%} and "
        f"{one['breaches'] / one['windows']:.1%} of {one['windows']:,} tests"
        + (f", but the record is too short to confirm the 1% figures over {_steps(weak)}." if weak else ".")
    )


def _steps(horizons: list[int]) -> str:
    *others, last = (f"{horizon:,}" for horizon in horizons)
    return f"{', '.join(others)} or {last} steps" if others else f"{last} step{'s' * (last != '1')}"
