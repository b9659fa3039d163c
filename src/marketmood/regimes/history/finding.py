"""Regimes of a real price series: what they are, which one holds now, and which held when."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats
from marketmood.core.errors import InputError, suggest
from marketmood.core.seeds import stream
from marketmood.prices.data_errors.finding import FEWEST_MOVES
from marketmood.prices.data_errors.options import DataErrorOptions
from marketmood.regimes.baseline.model import check_phase
from marketmood.regimes.history.checkpoint import Checkpoint, inputs_of, labels_of
from marketmood.regimes.history.choice import Trial, choose
from marketmood.regimes.history.effects import effect_table, stay_chances
from marketmood.regimes.history.names import FORMS, column_of, names_of
from marketmood.regimes.history.options import RegimeOptions
from marketmood.regimes.history.result import Regimes
from marketmood.regimes.history.saved import check_bars, parameters_for, seen_by, with_description
from marketmood.regimes.history.screened import Screened
from marketmood.regimes.history.statistics import (
    HORIZONS,
    bars_per_year,
    followed_table,
    measure,
    regime_table,
    resting_prices,
)
from marketmood.regimes.history.walk import FIRST_FIT, Progress, Stretch, walk_forward, walk_tables
from marketmood.regimes.model import Model, sample_for
from marketmood.regimes.switching.method import Switching

MIN_PRICES = FIRST_FIT + 1


def find_regimes(
    prices: Any,
    form: str = "auto",
    states: int | None = None,
    model: Model | None = None,
    progress: Progress = lambda share: None,
    threads: int = 1,
    *,
    covariates: Sequence[str] = (),
    previous: Regimes | Checkpoint | None = None,
    real_moves: Any = (),
    data_errors: Any = (),
) -> Regimes:
    """Choose and fit a switching model, and walk it forward; or apply a saved `model` with no refit.

    `form` ("volatility" or "sentiment") and `states` overrule the choice. `covariates` are columns of a frame
    of prices, and drive the transitions. `previous` is the result for the first rows of these prices, whose
    history is kept and carried on. `real_moves` and `data_errors` name rows, and overrule the check for data
    errors. `progress` is told the share done. The refits are shared among `threads`, which changes no result.
    """
    options = _options(form, states, covariates, model)
    rulings = DataErrorOptions.parse({"real_moves": real_moves, "data_errors": data_errors})
    earlier = _checkpoint_of(previous)
    if earlier:
        options, rulings = earlier.settle(options, rulings)
    series = Screened.of(
        prices, columns_read(options.covariates, model, earlier), rulings, at_least=2 if model else MIN_PRICES
    )
    if earlier:
        earlier.check_inputs(series)
    series.screening.warn()
    seen, returns = series.as_of()

    refitted, trials = model is None, list[Trial]()
    if model is None:
        model, trials = _fit(series, options)
        stretches = walk_forward(series, options, earlier.stretches if earlier else [], progress, threads)
    else:
        stretches = _apply(model, series, earlier)
    history, refits = walk_tables(series, stretches)
    if earlier:
        earlier.check_labels(history)
    if not refitted:
        history["look_ahead"] = False if earlier else seen_by(model, series)
    checkpoint = Checkpoint(options, rulings, stretches, inputs_of(series), labels_of(history))

    form, yearly = _switching(model).form, bars_per_year(seen.index)
    names, filtered, smoothed = names_of(form, model.states), model.filter(seen), model.smooth(seen)
    if "statistics" not in model.parameters:
        statistics = measure(model.parameters["transition"], returns, filtered, smoothed)
        model = with_description(model, series, statistics, refitted)
    regimes = regime_table(model.parameters, names)
    if form == "sentiment":
        regimes["resting_price"] = series.unit_change() * resting_prices(
            parameters_for(model, seen.prices), seen.prices
        )
    moves = pd.DataFrame(model.transition, pd.Index(names, name="from"), pd.Index(names, name="to"))
    return Regimes(
        model=model,
        checkpoint=checkpoint if refitted or earlier else None,
        form=form,
        regimes=regimes,
        followed=followed_table(history["regime"], returns, yearly),
        transitions=moves.stack().reset_index(name="probability"),
        effects=effect_table(model.parameters, _switching(model).covariates, names),
        current=_current(filtered, stay_chances(model.parameters, seen)[-1], history, names),
        history=history,
        hindsight=_hindsight(smoothed, history, names),
        refits=refits if refitted or earlier else refits[:0],
        candidates=pd.DataFrame(trials, columns=list(Trial._fields)),
        bars_per_year=yearly,
        refitted=refitted,
        data_errors=series.screening.notes(),
    )


def columns_read(
    covariates: tuple[str, ...], model: Model | None, earlier: Checkpoint | None
) -> tuple[str, ...]:
    """The columns that a run needs beside the prices."""
    own = _switching(model).wanted_columns() if model else covariates
    if earlier and model and own not in ((), earlier.options.covariates):
        raise InputError("the saved model reads other columns than the history did; choose another --out")
    return earlier.options.covariates if earlier else own


def _options(form: str, states: int | None, covariates: Sequence[str], model: Model | None) -> RegimeOptions:
    if form not in ("auto", *FORMS):
        raise InputError(f"unknown form '{form}'; {suggest(str(form), ['auto', *FORMS])}")
    if states is not None:
        states = len(names_of(FORMS[0], states))
    names = list(dict.fromkeys([covariates] if isinstance(covariates, str) else covariates))
    if model and (form != "auto" or states or names):
        raise InputError("a saved model has its own form, states and covariates; leave those options out")
    return RegimeOptions.parse({"form": form, "states": states, "covariates": names})


def _checkpoint_of(previous: Regimes | Checkpoint | None) -> Checkpoint | None:
    earlier = previous.checkpoint if isinstance(previous, Regimes) else previous
    if previous is not None and not isinstance(earlier, Checkpoint):
        raise InputError("previous should be a result of find_regimes with a walk-forward history")
    return earlier


def _switching(model: Model) -> Switching:
    if not isinstance(model.method, Switching):
        raise InputError(f"the model was fitted by '{model.name}', and regimes need a switching model")
    if model.method.form not in FORMS:
        raise InputError(f"the model has the form '{model.method.form}', and regimes need one of {FORMS}")
    return model.method


def _fit(series: Screened, options: RegimeOptions) -> tuple[Model, list[Trial]]:
    if constant := [name for name in options.covariates if not series.varying([name])]:
        raise InputError(f"the covariate '{constant[0]}' never changes, so it can drive nothing")
    seen = series.as_of()[0]
    sample = sample_for(Switching(), seen, 1, stream(0))
    steps = np.abs(np.diff(seen.prices))
    if (usable := np.isfinite(steps).sum()) < FIRST_FIT // 2:
        raise InputError(
            f"too few returns: only {usable} pairs of adjacent rows both have a sound price, and "
            f"{FIRST_FIT // 2} are needed; drop the rows whose price is missing"
        )
    if (changes := np.count_nonzero(steps > 0)) <= FEWEST_MOVES:
        raise InputError(f"the price changes only {changes} times; give a longer or less frequent series")
    method, states, fit, trials = choose(seen, options.form, options.states, covariates=options.covariates)
    sample = replace(
        sample, states=states, columns=seen.columns if method.covariates else {}, index=seen.index
    )
    if method.form == "sentiment" and states > 1:
        fit = method.fit(sample)  # as `mm.fit` gives it, with its doubt about parameters and labels
    return Model.from_fit("switching", method, [sample], fit), trials


def _apply(model: Model, series: Screened, earlier: Checkpoint | None) -> list[Stretch]:
    """The saved model labels every row; or, after a walk-forward history, the new rows alone."""
    check_bars(model, series)
    seen = series.as_of()[0]
    check_phase(model.parameters, seen)
    first, end = len(earlier.inputs) if earlier else 0, len(series.given)
    if earlier and seen_by(model, series)[first:].any():
        raise InputError(
            "the saved model may have been fitted on the new prices, so it cannot carry on a walk-forward "
            "history; choose another --out, or use --update in place of --model"
        )
    stretch = Stretch(
        first, end, 0, _switching(model).form, parameters_for(model, seen.prices), model.diagnostics.converged
    )
    return [*(earlier.stretches if earlier else []), *([stretch] if first < end else [])]


def _hindsight(smoothed: Floats, history: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    path = smoothed.argmax(axis=1)
    chances = {column_of(name): column for name, column in zip(names, smoothed.T, strict=True)}
    return history.iloc[:, :2].assign(regime=pd.Categorical.from_codes(path, names), state=path, **chances)


def _current(filtered: Floats, stays: Floats, history: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    path, when = filtered.argmax(axis=1), history.iloc[:, 0]
    state, began = int(path[-1]), _last_change(path)
    row = {
        when.name: when.iloc[-1],
        "price": history["price"].iloc[-1],
        "regime": names[state],
        "state": state,
        "probability": filtered[-1, state],
        "since": when.iloc[began],
        "bars": len(path) - began,
        **{f"leave_within_{bars}": 1 - stays[state] ** bars for bars in HORIZONS},
        "history_regime": history["regime"].iloc[-1],
        "history_since": when.iloc[_last_change(history["regime"].cat.codes.to_numpy())],
    }
    return pd.DataFrame([row])


def _last_change(path: np.ndarray) -> int:
    return int(np.flatnonzero(path != path[-1]).max(initial=-1)) + 1
