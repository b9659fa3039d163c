"""The held-out record at each horizon: where the total return of each window fell in its forecast.

Windows do not overlap, so under a correct model their breaches are independent, and exact tests apply.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats
from marketmood.core.predictive import Predictive
from marketmood.core.seeds import stream
from marketmood.returns.fitted import FittedForecaster
from marketmood.returns.series import ReturnSeries
from marketmood.returns.walking import take_in

# The columns that hold the forecast ES at each level, where it was breached.
SHORTFALLS = {"es01": 0.01, "es025": 0.025, "es05": 0.05}
COLUMNS = ["horizon", "step", "return", "pit", *SHORTFALLS]
_TRAIN_PER_SPACING = 8_000  # Longer series get gaps between windows, which bounds the cost.


def shortfalls_at_breaches(predictive: Predictive, pit: Floats) -> dict[str, Floats]:
    columns = {name: np.full(len(pit), np.nan) for name in SHORTFALLS}
    for name, level in SHORTFALLS.items():
        if len(rows := np.flatnonzero(pit < level)):
            columns[name][rows] = -predictive.row(rows).tail_mean(level)
    return columns


def held_out_windows(
    series: ReturnSeries,
    fitted: FittedForecaster,
    rows: pd.DataFrame,
    horizons: Sequence[int],
    seed: int,
    earlier: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A row per horizon and window without a data error. `rows` has the one-step forecasts, by step.

    Windows that are among the `earlier` ones are not simulated again.
    """
    split, errors = fitted.steps, np.append(0, np.cumsum(~series.kept))
    done = {} if earlier is None else {row[:2]: row for row in earlier.itertuples(index=False, name=None)}
    found: list[tuple[float, ...]] = []
    wanted: dict[int, list[int]] = {}  # horizons, by first step
    for horizon in sorted({*horizons} - {1}):
        for step in range(split, len(series) - horizon + 1, horizon * -(-split // _TRAIN_PER_SPACING)):
            if errors[step + horizon] > errors[step]:
                continue
            if (horizon, step) in done:
                found.append(done[horizon, step])
            else:
                wanted.setdefault(step, []).append(horizon)

    walker = fitted.walker(seed)
    for first, end, trusted in series.spans(min(wanted)) if wanted else ():
        if not (steps := sorted(step for step in wanted if first <= step < end)):
            continue
        bars, places = series.inputs(trusted, fitted.scale), np.searchsorted(trusted, steps)
        belief, taken = walker.catch_up(bars[: places[0]]), places[0]
        for step, place in zip(steps, places, strict=True):
            take_in(belief, bars[taken:place])
            taken = place
            for horizon in wanted[step]:
                rng = stream(seed, fitted.name, "window", horizon, step)
                total = series.returns[step : step + horizon].sum()
                draws = np.sort(fitted.draw_totals(belief, belief.record_paths, horizon, rng)[:, -1])
                # A correct model makes every rank equally likely, so this is uniform however few the draws.
                pit = (np.searchsorted(draws, total) + rng.random()) / (len(draws) + 1)
                shortfalls = [
                    -draws[: max(round(level * len(draws)), 1)].mean() if pit < level else np.nan
                    for level in SHORTFALLS.values()
                ]
                found.append((horizon, step, total, pit, *shortfalls))
        walker.seen = bars[:taken]

    one_step = rows[series.kept[rows.index]].reset_index().assign(horizon=1)[COLUMNS]
    parts = [
        one_step if 1 in horizons else one_step[:0],
        pd.DataFrame(sorted(found), columns=COLUMNS).astype(one_step.dtypes),
    ]
    return pd.concat(parts, ignore_index=True)
