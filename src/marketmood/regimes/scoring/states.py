"""Scores of an estimated path against the true one. Nothing here relabels a state."""

import numpy as np

from marketmood.core.arrays import Floats, Ints

# One confident mistake would otherwise make the mean infinite.
SMALLEST_PROBABILITY = 1e-12


def accuracy(truth: Ints, estimate: Ints) -> float:
    return float(np.count_nonzero(truth == estimate) / len(truth))


def balanced_accuracy(truth: Ints, estimate: Ints) -> float:
    """The mean recall of the states that occur."""
    visits, hits = np.bincount(truth), np.bincount(truth, weights=truth == estimate)
    return float(np.mean(hits[visits > 0] / visits[visits > 0]))


def log_loss(truth: Ints, probabilities: Floats) -> float:
    given = probabilities[np.arange(len(truth)), truth]
    return float(-np.log(np.maximum(given, SMALLEST_PROBABILITY)).mean())


def correlation(truth: Floats, estimate: Floats) -> float:
    """Pearson's. An estimate that never changes explains nothing, and gets 0."""
    return float(np.corrcoef(truth, estimate)[0, 1]) if np.ptp(truth) and np.ptp(estimate) > 1e-12 else 0.0


def switch_delay(truth: Ints, estimate: Ints) -> tuple[float, float]:
    """The mean steps from a switch until the new state is first named, and the share never named.

    A stay that ends unnamed counts with its whole length. Without a switch, both are NaN.
    """
    starts = np.flatnonzero(truth[1:] != truth[:-1]) + 1
    if len(starts) == 0:
        return np.nan, np.nan
    ends = np.append(starts[1:], len(truth))
    hits = np.append(np.flatnonzero(truth == estimate), len(truth))
    named = np.minimum(hits[np.searchsorted(hits, starts)], ends)
    return float(np.mean(named - starts)), float(np.mean(named == ends))


def counted_matrix(truth: Ints, states: int) -> Floats:
    """The matrix from counting the true transitions. The row of a state that is never seen is NaN."""
    pairs = truth[:-1].astype(np.int64) * states + truth[1:]
    counts = np.bincount(pairs, minlength=states * states).reshape(states, states)
    with np.errstate(invalid="ignore"):
        return counts / counts.sum(axis=1, keepdims=True)


def matrix_error(truth: Floats, estimate: Floats | None) -> float:
    """The mean absolute error over the entries that the estimate has."""
    return np.nan if estimate is None else float(np.nanmean(np.abs(estimate - truth)))
