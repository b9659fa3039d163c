"""The findings of `regimes.history` in words and in readable tables, for the page and the terminal."""

import math
from typing import Any

import pandas as pd

from marketmood.regimes.history.result import Regimes
from marketmood.regimes.history.statistics import DAYS_PER_YEAR, HORIZONS

_DAYS_IN = {"years": DAYS_PER_YEAR, "days": 1.0, "hours": 1 / 24, "minutes": 1 / 1440, "seconds": 1 / 86400}
_DIFFERENCE = {"volatility": "in volatility", "sentiment": "in the level that the price moves toward"}


def headline(found: Regimes) -> str:
    if found.model.states == 1 and not len(found.candidates):
        return "The model has one state, so there are no regimes."
    if found.model.states == 1:
        return "No regimes: no model with lasting states explains these prices clearly better than one state."
    now = found.current.to_dict("records")[0]
    odds = [f"{_chance(now[f'leave_within_{bars}'])} within {bars}" for bars in HORIZONS]
    return (
        f"{found.model.states} regimes, which differ {_DIFFERENCE[found.form]}. "
        f"At {_moment(found.current.iloc[0, 0])} the regime is {now['regime']}, with probability "
        f"{_chance(now['probability'])}; it has been the likeliest since {_moment(now['since'])}. "
        f"If it holds now, the chance of leaving it is {odds[0]} bar, {odds[1]} and {odds[2]}."
    )


def cautions(found: Regimes) -> list[str]:
    notes = []
    latest = found.history["regime"].iloc[-1]
    if found.refitted and pd.notna(latest) and latest != found.current["regime"].iloc[0]:
        since = _moment(found.refits["used_from"].iloc[-1])
        notes.append(
            f"That is by the model fitted on all the prices. The walk-forward history, last refitted at "
            f"{since}, ends in '{latest}'."
        )
    if not found.refitted:
        notes.append("The saved model was applied with no refit.")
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
    if not found.model.diagnostics.converged:
        notes.append("The fit stopped at its limit of iterations before it converged.")
    if stopped := len(found.refits) - int(found.refits["converged"].sum()):
        notes.append(f"{stopped} of the walk-forward fits stopped at their limit; refits.csv names them.")
    if (unchanged := (found.history["return"] == 0).mean()) > 0.2:
        notes.append(
            f"In {unchanged:.0%} of the bars the price is unchanged. They are no evidence for any regime."
        )
    return notes


def regime_rows(found: Regimes) -> pd.DataFrame:
    """Yearly figures where there are dates; and 95% intervals in brackets."""
    table = found.regimes
    prefix, period = ("yearly_", "a year") if "yearly_drift" in table else ("", "a bar")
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
    if "resting_price" in table:
        columns["Price tends to"] = table["resting_price"].map(lambda price: _number(price, price / 10))
    return pd.DataFrame(columns)


def transition_rows(found: Regimes) -> pd.DataFrame:
    names = found.regimes["regime"].tolist()
    matrix = found.transitions.pivot(index="from", columns="to", values="probability").loc[names, names]
    return matrix.map("{:.2%}".format).rename_axis(index="From \\ to", columns=None).reset_index()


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
