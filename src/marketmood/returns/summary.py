"""One table and one page for the forecasts of several symbols, with the test that pools them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from marketmood.core.tables import csv_bytes, stacked
from marketmood.report.page import Block, Heading, Picture, Table, Text, render_page
from marketmood.report.style import render
from marketmood.returns import page, report
from marketmood.returns.figures.outlook import steps_ahead
from marketmood.returns.figures.record import gains_by_symbol
from marketmood.returns.portfolio import NAME as PORTFOLIO
from marketmood.returns.running import Result
from marketmood.returns.scoring.horizons import SHOWN_LEVELS
from marketmood.returns.scoring.record import label_of
from marketmood.returns.scoring.significance import SIGNIFICANCE, PairedTest, clustered_test, holm
from marketmood.returns.scoring.verdict import p_text

REFERENCE = "egarch"
_TABLES = ("risk", "horizons", "scores")
_FIGURES = {"value_at_risk_percent": "VaR", "expected_shortfall_percent": "ES"}


def summary_report(
    results: Mapping[str, Result], skipped: Mapping[str, str], weights: Sequence[float], title: str
) -> tuple[dict[str, bytes], list[str]]:
    """The files, and the lines for the terminal. `skipped` says why each further symbol has no forecast."""
    symbols = {name: one for name, one in results.items() if name != PORTFOLIO}
    summary, pooled = summary_table(results), pooled_tests(symbols)
    shown, verdict = _risk_rows(summary), _verdict(pooled)
    rates = _breach_rates(summary[summary["symbol"] != PORTFOLIO])
    blocks: list[Block] = []
    lines = []
    if PORTFOLIO in results and (whole := results[PORTFOLIO].comparison).headline:
        held = ", ".join(f"{100 * weight:.4g}% {name}" for name, weight in zip(symbols, weights, strict=True))
        held = f"The portfolio holds {held}, and is rebalanced at every step."
        blocks += [Heading("The portfolio"), Text(held), *page.risk_blocks(whole), Heading("Each symbol")]
        lines += [held, page.risk_table(whole).to_string(index=False), page.trust_text(whole), ""]
    notes = [f"{name} has no forecast: {why}" for name, why in skipped.items()]
    for name, one in results.items():
        notes += [
            f"{name}: {note}" for note in [*one.series.screening.notes(), *report.troubles(one.comparison)]
        ]
    blocks += [
        Text(_trust(rates), notice=True),
        Table(
            shown.assign(**{"As of": shown["As of"].str.replace("-", "\N{NON-BREAKING HYPHEN}")}),
            f"From each symbol's last price. {page.RISK_CAPTION}",
        ),
        *[Heading("Notes")] * bool(notes),
        *map(Text, notes),
        Heading("The pooled test"),
        Text(verdict, notice=True),
        Table(
            _pooled_rows(pooled),
            "Held-out log density per step, over all symbols. Errors are clustered by date, and allow for "
            "autocorrelation.",
        ),
        Picture(
            render(
                gains_by_symbol(
                    summary[summary["horizon"] == summary["horizon"].min()].drop_duplicates("symbol"),
                    REFERENCE,
                )
            ),
            "Each symbol's own gain, in order, with its 95% interval.",
        ),
        Heading("Breaches of the value at risk"),
        Table(
            _rate_rows(rates),
            "Over all symbols' held-out windows. Symbols fall together, so these rates are less certain "
            "than the counts suggest; horizons.csv tests each symbol alone.",
        ),
    ]
    tables = {
        name: {symbol: one.comparison.tables[f"forecast_{name}"] for symbol, one in results.items()}
        for name in _TABLES
    }
    tables["fits"] = {
        symbol: one.comparison.seeds[["model", "status", "problem"]] for symbol, one in results.items()
    }
    tables["fits"] |= {
        name: pd.DataFrame({"model": [""], "status": "skipped", "problem": why})
        for name, why in skipped.items()
    }
    files = {
        f"{name}.csv": csv_bytes(
            stacked([rows.assign(symbol=symbol)[["symbol", *rows]] for symbol, rows in parts.items()])
        )
        for name, parts in tables.items()
    }
    files |= {
        report.PAGE: render_page(f"Forecasts of {len(symbols):,} symbols in {title}", blocks).encode(),
        "summary.csv": csv_bytes(summary),
        "pooled.csv": csv_bytes(pooled),
        "held_out.csv": report.held_out_file({name: one.comparison for name, one in results.items()}),
    }
    lines += [
        "Percent of value lost:",
        shown.to_string(index=False, max_rows=40),
        _trust(rates),
        "",
        verdict,
        *notes[:20],
    ]
    if len(notes) > 20:
        lines.append(f"The page has {len(notes) - 20:,} more notes.")
    return files, lines


def summary_table(results: Mapping[str, Result]) -> pd.DataFrame:
    """A row per symbol, horizon and level: the headline model's risk, its record, and its gain."""
    parts: dict[str, list[pd.DataFrame]] = {"risk": [], "horizons": []}
    facts = []
    for name, (series, comparison, _) in results.items():
        if model := comparison.headline:
            for kind, tables in parts.items():
                rows = comparison.tables[f"forecast_{kind}"]
                tables.append(rows[rows["model"] == model].assign(symbol=name))
            gains = _gains(comparison.held_out, model, series.index[~series.kept])
            test = clustered_test(gains.to_numpy(), gains.index)
            facts.append(
                (
                    name,
                    series.index[-1],
                    series.screening.in_latest_unit()[-1],
                    len(gains),
                    test.gain,
                    test.low,
                    test.high,
                )
            )
    risk, record = map(stacked, parts.values())
    keys = ["symbol", "horizon", "level"]
    table = risk[[*keys, "model", *_FIGURES]].merge(
        record[[*keys, "windows", "breaches", "coverage_p_value", "shortfall_p_value"]].astype(
            {"horizon": int, "level": float}
        ),
        "left",
        keys,
    )
    return table.merge(
        pd.DataFrame(facts, columns=["symbol", "last_time", "last_price", "steps", "gain", "low", "high"])
    )


def pooled_tests(results: Mapping[str, Result]) -> pd.DataFrame:
    """A row per model, against the reference."""
    gains: dict[str, list[pd.Series]] = {}
    for series, comparison, _ in results.values():
        for model in comparison.held_out:
            if model != REFERENCE and len(
                own := _gains(comparison.held_out, model, series.index[~series.kept])
            ):
                gains.setdefault(model, []).append(own)
    rows = []
    for model, parts in gains.items():
        every = pd.concat(parts)
        ahead = sum(own.mean() > 0 for own in parts)
        rows.append(
            (model, REFERENCE, len(parts), ahead, len(every), *clustered_test(every.to_numpy(), every.index))
        )
    table = pd.DataFrame(
        rows, columns=["model", "reference", "symbols", "symbols_ahead", "steps", *PairedTest._fields]
    )
    return table.assign(
        t=table["gain"] / table["standard_error"], adjusted_p_value=holm(table["p_value"].to_numpy(float))
    )


def _gains(held_out: Mapping[str, pd.DataFrame], model: str, errors: pd.Index) -> pd.Series:
    reference = held_out[REFERENCE]["log_density"] if REFERENCE in held_out else np.nan
    return (held_out[model]["log_density"] - reference).drop(errors, errors="ignore").dropna()


def _verdict(pooled: pd.DataFrame) -> str:
    if pooled.empty:
        return f"No model was tested against {label_of(REFERENCE)}."
    row = pooled.iloc[0]
    outcome = "does not differ significantly from"
    if row["adjusted_p_value"] < SIGNIFICANCE:
        outcome = f"is significantly {'better' if row['gain'] > 0 else 'worse'} than"
    return (
        f"Pooled over {row['symbols']:,} symbols, {label_of(row['model'])} {outcome} {label_of(REFERENCE)}: "
        f"its gain in log density is {row['gain']:+.4f} per step (t = {row['t']:.1f}), and it leads on "
        f"{row['symbols_ahead']:,} of them."
    )


def _breach_rates(summary: pd.DataFrame) -> pd.DataFrame:
    totals = summary.groupby(["horizon", "level"])[["windows", "breaches"]].sum().astype(int)
    return totals[totals["windows"] > 0].assign(rate=totals["breaches"] / totals["windows"]).reset_index()


def _trust(rates: pd.DataFrame) -> str:
    if rates.empty:
        return "These figures are untested: the held-out parts are shorter than every horizon."
    by_horizon = rates.pivot(index="horizon", columns="level", values="rate")
    parts = [
        f"{row[0.05]:.1%} and {row[0.01]:.1%} of the time {steps_ahead(horizon)}"
        for horizon, row in by_horizon.iterrows()
    ]
    return f"On held-out prices, losses passed the symbols' 5% and 1% values at risk {'; '.join(parts)}."


def _risk_rows(summary: pd.DataFrame) -> pd.DataFrame:
    rows = summary[summary["level"] == min(SHOWN_LEVELS)]
    first = rows.drop_duplicates("symbol")
    columns = {"Symbol": first["symbol"].to_numpy(), "As of": first["last_time"].astype(str).to_numpy()}
    for horizon, own in rows.groupby("horizon"):
        for name, title in _FIGURES.items():
            columns[f"{title} 1%, {steps_ahead(horizon).removesuffix(' ahead')}"] = np.array(
                page.percent_texts(own[name])
            )
    return pd.DataFrame(columns)


def _pooled_rows(pooled: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model": pooled["model"].map(label_of),
            f"Gain over {label_of(REFERENCE)}": pooled["gain"].map("{:+.4f}".format),
            "95% interval": [f"{row.low:+.4f} to {row.high:+.4f}" for row in pooled.itertuples()],
            "t": pooled["t"].map("{:.1f}".format),
            "Adjusted p": pooled["adjusted_p_value"].map(p_text),
            "Symbols ahead": [f"{row.symbols_ahead:,} of {row.symbols:,}" for row in pooled.itertuples()],
        }
    )


def _rate_rows(rates: pd.DataFrame) -> pd.DataFrame:
    formats = {"horizon": "{:,}", "level": "{:.1%}", "windows": "{:,}", "breaches": "{:,}", "rate": "{:.1%}"}
    titles = ["Steps ahead", "Level", "Windows", "Breaches", "Rate"]
    return pd.DataFrame(
        {
            title: rates[name].map(form.format)
            for title, (name, form) in zip(titles, formats.items(), strict=True)
        }
    )
