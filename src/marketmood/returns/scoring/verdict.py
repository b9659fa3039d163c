"""A held-out record in plain words."""

from collections.abc import Iterable

import pandas as pd

from marketmood.returns.scoring.record import Record, label_of
from marketmood.returns.scoring.significance import SIGNIFICANCE

FEW_STEPS = 250
MANY_ZEROS = 0.1


def verdict(record: Record, model: str | None = None) -> list[str]:
    """Sentences, the main finding first. That on risk is about `model`, or else the best one."""
    sentences = [
        _headline(record),
        *_challengers(record),
        _risk(record, model or record.scores["model"].iloc[0]),
        _direction(record.directions),
    ]
    if (steps := record.scores["steps"].iloc[0]) < FEW_STEPS:
        sentences.append(f"With only {steps} held-out steps, these tests can detect little.")
    if (still := 1 - record.directions["moves"].iloc[0] / steps) > MANY_ZEROS:
        sentences.append(
            f"The price stood still in {still:.0%} of the held-out steps. That rewards a sharp peak at "
            "zero and upsets calibration, whatever a model knows; less frequent prices give a fairer test."
        )
    return sentences


def p_text(p_value: float) -> str:
    return "" if pd.isna(p_value) else "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _headline(record: Record) -> str:
    best, pairs = record.scores.iloc[0], record.comparisons
    name, reference = label_of(best["model"]), label_of(best["reference"])
    if pairs.empty:
        missing = "other model" if best["is_baseline"] else "baseline"
        return f"{name} has the best held-out log density. No {missing} ran, so no gain was tested."
    if best["is_baseline"]:
        return f"Nothing beats the simple baselines: {name} has the best held-out log density."
    won = (pairs["gain"] > 0) & (pairs["adjusted_p_value"] < SIGNIFICANCE)
    winners = [model for model, results in won.groupby(pairs["model"], sort=False) if results.all()]
    lead = f"{name} leads the best baseline, {reference}, by {best['gain']:.2g} in log density per step"
    if winners:
        verb = "beats" if len(winners) == 1 else "beat"
        return f"{_names(winners)} {verb} every baseline significantly. {lead}."
    test = pairs.iloc[0]  # the best model against the best baseline
    if won.iloc[0]:
        lead += ", but its gain over another baseline is not significant"
    elif test["p_value"] < SIGNIFICANCE:
        lead += (
            f". That gain is significant on its own (p = {test['p_value']:.2g}), but not significant once "
            f"all {len(pairs)} comparisons are allowed for (p = {test['adjusted_p_value']:.2g})"
        )
    else:
        lead += f", but that gain is not significant (p = {test['p_value']:.2g})"
    return f"Nothing beats all the simple baselines significantly. {lead}."


def _challengers(record: Record) -> list[str]:
    """Models that fared alike share a sentence."""
    alike: dict[str, list[str]] = {}
    for model, pairs in record.comparisons.groupby("model", sort=False):
        alike.setdefault(_standing(pairs), []).append(str(model))
    return [
        f"{'Each of ' if len(models) > 1 else ''}{_names(models)} {standing}."
        for standing, models in alike.items()
    ]


def _standing(pairs: pd.DataFrame) -> str:
    significant = pairs["adjusted_p_value"] < SIGNIFICANCE
    findings = {
        "is significantly better than": significant & (pairs["gain"] > 0),
        "does not differ significantly from": ~significant & pairs["p_value"].notna(),
        "is significantly worse than": significant & (pairs["gain"] < 0),
        "cannot be tested against": pairs["p_value"].isna(),
    }
    parts = [f"{text} {_names(pairs['baseline'][rows])}" for text, rows in findings.items() if rows.any()]
    return "; it ".join(parts)


def _risk(record: Record, model: str) -> str:
    parts = []
    for row in record.coverage[record.coverage["model"] == model].itertuples():
        wrong = "too many" if row.rate > row.level else "too few"
        finding = wrong if row.coverage_p_value < SIGNIFICANCE else "a plausible count"
        finding += "; they are not independent" if row.independence_p_value < SIGNIFICANCE else ""
        parts.append(f"{row.breaches:,} at {row.level:.0%} ({row.expected:,.1f} expected: {finding})")
    return f"Breaches of the value at risk from {label_of(model)}: {' and '.join(parts)}."


def _direction(directions: pd.DataFrame) -> str:
    if not directions["moves"].iloc[0]:
        return "The price never moved in the held-out part, so there was no direction to call."
    better = directions[(directions["gain"] > 0) & (directions["adjusted_p_value"] < SIGNIFICANCE)]
    subject = _names(better["model"]) if len(better) else "No model"
    return (
        f"{subject} called the direction significantly better than always-up, which was right "
        f"{directions['always_up'].iloc[0]:.1%} of the time; "
        f"the best share was {directions['correct'].max():.1%}."
    )


def _names(models: Iterable[str]) -> str:
    *others, last = map(label_of, models)
    return f"{', '.join(others)} and {last}" if others else last
