"""Whether stated probabilities come true: confidence, calibration error and the reliability table.

A step's confidence is the probability that the method gives to the state that it names there. Steps are
sorted into ten bins by confidence. The calibration error of a set of steps is the gap between mean
confidence and accuracy in each bin, averaged over the steps.

States last for many steps, so one run holds few independent trials and even exact probabilities show an
error in it. A method is therefore judged on the steps of all its replicates together, and never by the mean
of their errors.
"""

from typing import Any

import numpy as np
import pandas as pd

from marketmood.core.arrays import Floats, Ints
from marketmood.core.intervals import SHARE, Interval, mean_interval

BINS = 10
SCORES = ("confidence", "calibration_error")
KEYS = ["method", "split", "mode"]
# `stated` is the sum of the steps' confidences, and `right` counts the steps with the right state.
COUNT_COLUMNS = ["replicate", *KEYS, "bin", "steps", "stated", "right"]


def score_confidence(
    truth: Ints, path: Ints, probabilities: Floats
) -> tuple[dict[str, float], list[dict[str, Any]]]:
    """One run's `SCORES`, and a row of counts for each bin that has steps."""
    confidence = probabilities[np.arange(len(path)), path]
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    steps, stated, right = (np.bincount(bins, weights, BINS) for weights in (None, confidence, truth == path))
    scores = {
        "confidence": stated.sum() / len(path),
        "calibration_error": abs(stated - right).sum() / len(path),
    }
    return scores, [
        {"bin": at, "steps": steps[at], "stated": stated[at], "right": int(right[at])}
        for at in np.flatnonzero(steps)
    ]


def pooled_error(counts: pd.DataFrame) -> Interval:
    """The calibration error over all steps of one method, split and mode.

    The error can be off by no more than the bins' gaps are, so the interval adds up their margins.
    """
    by_replicate = counts.assign(gap=counts["stated"] - counts["right"])
    gaps = by_replicate.pivot(index="replicate", columns="bin", values="gap").fillna(0).to_numpy(float)
    gaps = gaps * len(gaps) / counts["steps"].sum()
    means, lows, highs = np.array([mean_interval(column) for column in gaps.T]).T
    error, margin = abs(means).sum(), (highs - lows).sum() / 2
    return Interval(error, *np.clip([error - margin, error + margin], *SHARE))


def reliability_table(counts: pd.DataFrame) -> pd.DataFrame:
    """For each method, split, mode and bin: mean confidence and accuracy over all replicates' steps."""
    rows, totals = [], counts.groupby(KEYS)["steps"].sum()
    for (*keys, at), own in counts.groupby([*KEYS, "bin"]):
        steps = own["steps"].sum()
        accuracy = own["right"].sum() / steps
        # Replicates are independent and steps are not, so the interval comes from each replicate's surplus.
        surplus = (own["right"] - accuracy * own["steps"]) / own["steps"].mean()
        _, low, high = mean_interval(accuracy + surplus.to_numpy(float), SHARE)
        share = steps / totals[tuple(keys)]
        rows.append(
            [
                *keys,
                at / BINS,
                (at + 1) / BINS,
                steps,
                share,
                own["stated"].sum() / steps,
                accuracy,
                low,
                high,
            ]
        )
    columns = ["bin_from", "bin_to", "steps", "share", "confidence", "accuracy", "low", "high"]
    return pd.DataFrame(rows, columns=[*KEYS, *columns])
