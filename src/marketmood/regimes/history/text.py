"""The findings of `regimes.history` in words and in readable tables, for the page and the terminal."""

import math
from typing import Any

import numpy as np
import pandas as pd

from marketmood.regimes.baseline.model import cycles_in
from marketmood.regimes.history.names import names_of
from marketmood.regimes.history.result import Regimes
from marketmood.regimes.history.statistics import DAYS_PER_YEAR, HORIZONS

_DAYS_IN = {"years": DAYS_PER_YEAR, "days": 1.0, "hours": 1 / 24, "minutes": 1 / 1440, "seconds": 1 / 86400}
_DIFFERENCE = {"volatility": "in volatility", "sentiment": "in the level that the price moves toward"}
_DAILY, _WEEKLY = "a daily cycle in their size", "a weekly cycle in their size"
_CYCLES = {
    "gap": "their larger size after a gap in the bars",
    "time_of_day": _DAILY,
    "time_since_open": _DAILY,
    "weekend": _WEEKLY,
    "weekday": _WEEKLY,
    "time_of_week": _WEEKLY,
}


def headline(found: Regimes) -> str:
    if found.model.states == 1 and not len(found.candidates):
        return "The model has one state, so there are no regimes."
    if found.model.states == 1:
        return (
            "No regimes: no model with lasting states explains these prices clearly better than one state "
            "with plain autocorrelation and a daily or weekly cycle."
        )
    now = found.current.to_dict("records")[0]
    odds = [f"{_chance(now[f'leave_within_{bars}'])} within {bars}" for bars in HORIZONS]
    since = ""
    if now["history_regime"] == now["regime"]:
        since = f"; it has been the likeliest since {_moment(now['history_since'])}"
    return (
        f"{found.model.states} regimes, which differ {_DIFFERENCE[found.form]}. "
        f"At {_moment(found.current.iloc[0, 0])} the regime is {now['regime']}, with probability "
        f"{_chance(now['probability'])}{since}. "
        f"If it holds now, the chance of leaving it is {odds[0]} bar, {odds[1]} and {odds[2]}."
    )


def cautions(found: Regimes) -> list[str]:
    notes, now = [], found.current.to_dict("records")[0]
    if pd.notna(now["history_regime"]) and now["history_regime"] != now["regime"]:
        notes.append(
            f"That is by the model fitted on all the prices. The history, by earlier fits, has said "
            f"'{now['history_regime']}' since {_moment(now['history_since'])}."
        )
    notes += [*found.data_errors, *_baseline(found)]
    if not found.refitted:
        notes.append("The saved model was applied with no refit.")
        if found.checkpoint:
            notes[-1] += " The walk-forward rows of history.csv are kept, and it labels only the later rows."
        if seen := int(found.history["look_ahead"].sum()):
            notes[-1] += (
                f" {seen:,} of the {len(found.history):,} rows are not known to be later than its fit, so "
                "its parameters may have seen them: history.csv marks them as look_ahead."
            )
    chosen = found.candidates[found.candidates["form"] == found.form].set_index("states")
    if found.model.states in chosen.index and not chosen["persistent"][found.model.states]:
        notes.append(
            "The number of states was given. The prices show no clear sign of so many lasting regimes."
        )
    if found.checkpoint and found.checkpoint.options.covariates and not len(found.effects):
        notes.append("With no regimes, the covariates have no moves to drive.")
    if found.model.diagnostics.verdict:
        notes.append(found.model.diagnostics.verdict)
    if not found.model.diagnostics.converged:
        notes.append("The fit stopped at its limit of iterations before it converged.")
    if stopped := len(found.refits) - int(found.refits["converged"].sum()):
        notes.append(f"{stopped} of the walk-forward fits stopped at their limit; refits.csv names them.")
    if (unchanged := (found.history["return"] == 0).mean()) > 0.2:
        notes.append(
            f"In {unchanged:.0%} of the bars the price is unchanged. They are no evidence for any regime."
        )
    return notes


def _baseline(found: Regimes) -> list[str]:
    parameters = found.model.parameters
    parts = dict.fromkeys(
        _CYCLES.get(clock) or f"a cycle of {len(parameters['cycle_rows']):,} rows in their size"
        for clock in cycles_in(parameters)
    )
    if "autocorrelation" in parameters:
        parts["their autocorrelation"] = None
    notes = [f"Taken out of the returns first: {', '.join(parts)}."] if parts else []
    times = found.history.iloc[:, 0]
    if found.bars_per_year and found.model.states == 1 and (times.iloc[-1] - times.iloc[0]).days < 3:
        notes.append("It takes a few days of bars to tell regimes from the daily cycle; --states overrules.")
    return notes


def regime_rows(found: Regimes) -> pd.DataFrame:
    """Yearly figures where there are dates; and 95% intervals in brackets."""
    table = found.regimes
    prefix, period = _period(table)
    columns = {
        "Regime": table["regime"],
        "Share": table["share"].map("{:.0%}".format),
        f"Drift, % {period}": _with_interval(table, f"{prefix}drift"),
        f"Volatility, % {period}": _with_interval(table, f"{prefix}volatility"),
    }
    if len(table) > 1:
        columns["Lasts, bars"] = _with_interval(table, "duration")
    if len(table) > 1 and prefix:
        shortest = table["duration_days"].min()
        unit = next((name for name, days in _DAYS_IN.items() if shortest >= 2 * days), "seconds")
        columns[f"Lasts, calendar {unit}"] = (table["duration_days"] / _DAYS_IN[unit]).map("{:,.0f}".format)
    if "resting_price" in table and table["resting_price"].notna().any():
        rests = table["resting_price"].map(lambda price: _number(price, price / 10), na_action="ignore")
        columns["Price tends to"] = rests.fillna("")
    return pd.DataFrame(columns)


def followed_rows(found: Regimes) -> pd.DataFrame:
    """The returns after each label of the history, beside the hindsight figures of the regime so named."""
    prefix, period = _period(found.followed)
    table = found.followed
    hindsight = found.regimes.set_index("regime")
    columns = {"Label": table["regime"], "Bars": table["bars"].map("{:,}".format)}
    for name in ("drift", "volatility"):
        columns[f"{name.capitalize()} after it, % {period}"] = _with_interval(table, prefix + name)
        same = dict(zip(hindsight.index, _with_interval(hindsight, prefix + name), strict=True))
        columns[f"{name.capitalize()} in hindsight"] = [same.get(label, "") for label in table["regime"]]
    return pd.DataFrame(columns)


def effect_rows(found: Regimes) -> pd.DataFrame:
    table = found.effects
    odds = np.exp(table[["effect", "effect_low", "effect_high"]].clip(-50, 50))
    columns = {
        "Covariate": table["covariate"],
        "A rise of": [_number(sd, sd / 10) for sd in table["sd"]],
        "From": table["from"],
        "To": table["to"],
        "Multiplies the odds by": [
            f"{mid:.3g} ({low:.3g} to {high:.3g})" for mid, low, high in odds.to_numpy()
        ],
        "Clear": np.where(table["effect_low"] * table["effect_high"] > 0, "yes", ""),
    }
    return pd.DataFrame(columns)


def renaming_rows(found: Regimes) -> pd.DataFrame:
    """The refits that changed what the names mean."""
    refits = found.refits
    names = [", ".join(names_of(*model)) for model in zip(refits["form"], refits["states"], strict=True)]
    columns = {
        "Used from": refits["used_from"].map(_moment),
        "Names": names,
        "Earlier bars that it would name differently": refits["renamed_share"].map("{:.0%}".format),
    }
    return pd.DataFrame(columns)[refits["names_changed"]]


def transition_rows(found: Regimes) -> pd.DataFrame:
    names = found.regimes["regime"].tolist()
    matrix = found.transitions.pivot(index="from", columns="to", values="probability").loc[names, names]
    return matrix.map("{:.2%}".format).rename_axis(index="From \\ to", columns=None).reset_index()


def _period(table: pd.DataFrame) -> tuple[str, str]:
    return ("yearly_", "a year") if "yearly_drift" in table else ("", "a bar")


def _with_interval(table: pd.DataFrame, name: str) -> list[str]:
    return [
        f"{_number(value, high - low)} ({_number(low, high - low)} to {_number(high, high - low)})"
        for value, low, high in table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
    ]


def _number(value: float, spread: float) -> str:
    """With as many decimals as give `spread` two digits."""
    decimals = 1 - math.floor(math.log10(spread)) if 1e-12 < spread < math.inf else 2
    return f"{value:z,.{max(decimals, 0)}f}"


def _chance(share: float) -> str:
    if share < 0.001:
        return "under 0.1%"
    return "over 99%" if share > 0.99 else f"{share:.{int(share < 0.1)}%}"


def _moment(when: Any) -> str:
    if not isinstance(when, pd.Timestamp):
        return f"step {when}"
    return str(when.date() if when == when.normalize() else when)
