"""The walk-forward history: each row's model is chosen and fitted on earlier prices alone.

Refits come after fixed numbers of rows that grow by a tenth each time. The schedule never depends on the
length of the series, so appending prices changes no earlier row, and the total work is linear.
"""

from collections.abc import Callable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats
from marketmood.core.observations import Observations
from marketmood.regimes.baseline.model import adjusted, cycle_factors
from marketmood.regimes.history.choice import choose
from marketmood.regimes.history.effects import stay_chances
from marketmood.regimes.history.names import ALL_NAMES, FORMS, RANKED_NAMES, column_of, names_of
from marketmood.regimes.history.options import RegimeOptions
from marketmood.regimes.history.screened import Screened
from marketmood.regimes.method import Parameters
from marketmood.regimes.switching.inference import filter_and_score

FIRST_FIT = 60
_RENAMED = 0.25  # a refit that would name this share of the past differently has changed what names mean
Progress = Callable[[float], None]


class Stretch(NamedTuple):
    """Rows from `first` up to `end`, and the model that labels them."""

    first: int
    end: int
    fitted_rows: int  # 0 for a saved model
    form: str
    parameters: Parameters
    converged: bool

    @property
    def names(self) -> tuple[str, ...]:
        return names_of(self.form, len(self.parameters["transition"]))


def schedule(rows: int) -> Iterator[tuple[int, int]]:
    """(first, end): fit on the rows before `first`, and use that fit until `end`."""
    first = FIRST_FIT
    while first < rows:
        end = first + max(20, first // 10)
        yield first, min(end, rows)
        first = end


def walk_forward(
    series: Screened, options: RegimeOptions, done: Sequence[Stretch], progress: Progress, threads: int
) -> list[Stretch]:
    """The stretches that are `done`, and then those of the schedule for the rows after them."""
    start = done[-1].end if done else 0

    def refit(rows: tuple[int, int]) -> Stretch | None:
        fitted_rows, end = rows
        for earlier in done:
            if earlier.fitted_rows == fitted_rows:
                return earlier._replace(first=start, end=end)
        past, returns = series.as_of(fitted_rows)
        # A series may open with a long run of one price, from which there is nothing to learn yet.
        if np.count_nonzero(np.abs(returns) > 0) < FIRST_FIT // 4:
            return None
        method, _, fit, _ = choose(
            past, options.form, options.states, True, series.varying(options.covariates, fitted_rows)
        )
        parameters = {name: np.asarray(value) for name, value in fit.parameters.items()}
        return Stretch(max(fitted_rows, start), end, fitted_rows, method.form, parameters, fit.converged)

    stretches, plan = list(done), [rows for rows in schedule(len(series.given)) if rows[1] > start]
    with ThreadPool(threads) as pool:
        for number, stretch in enumerate(pool.imap(refit, plan), 1):
            if stretch and stretches and stretches[-1].fitted_rows == stretch.fitted_rows:
                stretches[-1] = stretches[-1]._replace(end=stretch.end)
            elif stretch:
                stretches.append(stretch)
            progress((number / len(plan)) ** 3)
    return stretches


def walk_tables(series: Screened, stretches: Sequence[Stretch]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The history, with a row per price that is blank where no stretch covers it; and a row per stretch."""
    rows, columns = len(series.given), ["probability", "leave", "log_density", *map(column_of, RANKED_NAMES)]
    numbers, returns = np.full((len(columns), rows), np.nan), np.full(rows, np.nan)
    state, states, regime, form = np.full((4, rows), -1, dtype=np.int8)
    for first, end in series.screening.spans():
        returns[first:end] = series.as_of(end)[1][first:]
    refits, earlier = [], np.empty(0, np.int8)
    for stretch in stretches:
        names, parameters = stretch.names, stretch.parameters
        codes = np.array([ALL_NAMES.index(name) for name in names], np.int8)
        renamed = None
        for first, end in series.screening.spans(stretch.first, stretch.end):
            seen = series.as_of(end)[0]
            filtered, log_density = _filter_and_score(parameters, seen)
            path, here = filtered.argmax(axis=1), slice(first, end)
            if renamed is None:
                renamed = np.mean(codes[path[: len(earlier)]] != earlier) if len(earlier) else 0.0
            state[here], states[here], form[here] = path[here], len(names), FORMS.index(stretch.form)
            regime[here], earlier = codes[path[here]], codes[path]
            leave = 1 - stay_chances(parameters, seen)[np.arange(first, end), path[here]]
            numbers[:3, here] = filtered[here].max(axis=1), leave, log_density[here]
            for name, values in zip(names, filtered[here].T, strict=True):
                if name in RANKED_NAMES:
                    numbers[columns.index(column_of(name)), here] = values
        described = stretch.form, len(names), float(parameters["dof"]), stretch.converged, renamed
        refits.append((series.given.index[stretch.first], stretch.fitted_rows, *described))
    numbers[2, np.isnan(returns)] = np.nan
    labels = {
        series.time_name: series.given.index,
        "price": series.given.prices,
        "return": returns,
        "regime": pd.Categorical.from_codes(regime, ALL_NAMES),
        "state": pd.arrays.IntegerArray(state, state < 0),
        "states": pd.arrays.IntegerArray(states, states < 0),
        "form": pd.Categorical.from_codes(form, FORMS),
    }
    return pd.DataFrame(labels | dict(zip(columns, numbers, strict=True)), copy=False), _refit_table(refits)


def _filter_and_score(parameters: Parameters, seen: Observations) -> tuple[Floats, Floats]:
    shown = adjusted(parameters, seen)
    filtered, log_density = filter_and_score(parameters, shown)
    # A gap takes another routine, whose rounding must not reach the rows before it.
    if gap := np.isnan(seen.prices).argmax():
        filtered[:gap], log_density[:gap] = filter_and_score(parameters, shown[:gap])
    return filtered, log_density - np.log(cycle_factors(parameters, seen))


def _refit_table(rows: Sequence[tuple[object, ...]]) -> pd.DataFrame:
    table = pd.DataFrame(
        rows, columns=["used_from", "fitted_rows", "form", "states", "dof", "converged", "renamed_share"]
    )
    other_names = table["states"].diff().abs() > 0
    return table.assign(names_changed=other_names | (table["renamed_share"] > _RENAMED))
