"""Regimes of a real price series: what they are, which one holds now, and which held when."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats, as_prices, index_of
from marketmood.core.errors import InputError, suggest
from marketmood.core.seeds import stream
from marketmood.regimes.history.choice import Trial, choose
from marketmood.regimes.history.names import FORMS, column_of, names_of
from marketmood.regimes.history.result import Regimes
from marketmood.regimes.history.statistics import HORIZONS, bars_per_year, measure, regime_table
from marketmood.regimes.history.walk import FIRST_FIT, Progress, Stretch, history_table, refits
from marketmood.regimes.model import Model, sample_for
from marketmood.regimes.switching.method import Switching

MIN_PRICES = FIRST_FIT + 1
MAX_PRICES = 3_000_000
_SAME_BARS = 3.0  # the most that the bars per year of a model and of its new prices may differ by


def find_regimes(
    prices: Any,
    form: str = "auto",
    states: int | None = None,
    model: Model | None = None,
    progress: Progress = lambda share: None,
    threads: int = 1,
) -> Regimes:
    """Choose and fit a switching model, and walk it forward; or apply a saved `model` with no refit.

    `form` ("volatility" or "sentiment") and `states` overrule the choice. `progress` is told the share done.
    The refits are shared among `threads`, which changes no result.
    """
    values = as_prices(prices, at_least=2 if model else MIN_PRICES)
    if len(values) > MAX_PRICES:
        raise InputError(f"too many prices: got {len(values):,}, the limit is {MAX_PRICES:,}; resample them")
    index = pd.RangeIndex(len(values)) if index_of(prices) is None else prices.index
    refitted, trials = model is None, list[Trial]()
    if model is None:
        model, trials = _fit(values, form, states)
        stretches = list(refits(values, form, states, progress, threads))
    elif form != "auto" or states is not None:
        raise InputError("a saved model has its own form and number of states; leave those options out")
    if not isinstance(model.method, Switching):
        raise InputError(f"the model was fitted by '{model.name}', and regimes need a switching model")
    form = model.method.form
    names, smoothed = names_of(form, model.states), model.smooth(values)
    if "statistics" not in model.parameters:
        model = _described(model, values, index, smoothed, refitted)
    if not refitted:
        _check_bars(model, index)
        stretches = [Stretch(0, len(values), form, model.parameters, model.diagnostics.converged)]

    when = "date" if isinstance(index, pd.DatetimeIndex) else "step"
    history = history_table(values, stretches)
    history.insert(0, when, index)
    if not refitted:
        history["look_ahead"] = _positions(index) <= model.parameters.get("fitted_until", np.inf)
    path = smoothed.argmax(axis=1)
    hindsight = pd.DataFrame(
        {when: index, "price": values, "regime": pd.Categorical.from_codes(path, names), "state": path}
        | {column_of(name): column for name, column in zip(names, smoothed.T, strict=True)}
    )
    regimes = regime_table(model.parameters, names)
    moves = pd.DataFrame(model.transition, pd.Index(names, name="from"), pd.Index(names, name="to"))
    return Regimes(
        model,
        form,
        regimes,
        moves.stack().reset_index(name="probability"),
        _current(model.filter(values), hindsight, regimes),
        history,
        hindsight,
        _refit_table(stretches if refitted else [], index),
        pd.DataFrame(trials, columns=list(Trial._fields)),
        bars_per_year(index),
        refitted,
    )


def _fit(prices: Floats, form: str, states: int | None) -> tuple[Model, list[Trial]]:
    if form not in ("auto", *FORMS):
        raise InputError(f"unknown form '{form}'; {suggest(str(form), ['auto', *FORMS])}")
    if states is not None:
        names_of(FORMS[0], states)
    sample = sample_for(Switching(), prices, 1, stream(0))
    choice = choose(prices, form, None if states is None else int(states))
    model = Model.from_fit("switching", choice.method, [replace(sample, states=choice.states)], choice.fit)
    return model, choice.trials


def _described(model: Model, prices: Floats, index: pd.Index, smoothed: Floats, fitted_here: bool) -> Model:
    """The model with what a later run needs to describe its regimes and to tell old rows from new."""
    more = {"statistics": measure(model.parameters, prices, smoothed), "bars_per_year": bars_per_year(index)}
    if fitted_here:
        more["fitted_until"] = _positions(index)[-1]
    return replace(
        model, parameters=model.parameters | {name: np.asarray(each) for name, each in more.items()}
    )


def _positions(index: pd.Index) -> np.ndarray:
    """Rows as numbers that can be compared between two files."""
    if isinstance(index, pd.DatetimeIndex):
        return index.as_unit("us").asi8
    return index.to_numpy() if index.dtype.kind in "iuf" else np.arange(len(index))


def _check_bars(model: Model, index: pd.Index) -> None:
    fitted, given = float(model.parameters["bars_per_year"]), bars_per_year(index)
    if bool(fitted) != bool(given):
        had, have = ("with", "none") if fitted else ("without", "them")
        raise InputError(f"the model was fitted on prices {had} dates, and these have {have}; fit a new one")
    # A short file of intraday bars may hold no night or weekend, so only longer spans can be compared.
    if fitted and len(index) / given > 7 / 365 and not 1 / _SAME_BARS < given / fitted < _SAME_BARS:
        raise InputError(
            f"the model was fitted on {fitted:,.0f} bars a year, and these prices have {given:,.0f}; "
            "resample them, or fit a new model"
        )


def _current(filtered: Floats, hindsight: pd.DataFrame, regimes: pd.DataFrame) -> pd.DataFrame:
    path, when = filtered.argmax(axis=1), hindsight.iloc[:, 0]
    state = int(path[-1])
    began = int(np.flatnonzero(path != state).max(initial=-1)) + 1
    row = {
        when.name: when.iloc[-1],
        "price": hindsight["price"].iloc[-1],
        "regime": regimes["regime"][state],
        "state": state,
        "probability": filtered[-1, state],
        "since": when.iloc[began],
        "bars": len(path) - began,
    }
    odds = [f"leave_within_{bars}" for bars in HORIZONS]
    return pd.DataFrame([row | regimes.loc[state, odds].to_dict()])


def _refit_table(stretches: list[Stretch], index: pd.Index) -> pd.DataFrame:
    rows = [
        (index[first], first, form, len(parameters["drift"]), parameters["dof"], converged)
        for first, _, form, parameters, converged in stretches
    ]
    return pd.DataFrame(rows, columns=["used_from", "fitted_rows", "form", "states", "dof", "converged"])
