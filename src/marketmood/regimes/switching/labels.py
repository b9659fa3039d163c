"""Doubt about labels.

If a series hardly needs one of the states, that state could lie anywhere among the rest.
Then the switches are clear but their labels are not: the states that are visited may be 0 and 1, or 1 and 2.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from marketmood.core.arrays import Floats

LOG_SCALE_NOISE = 0.7  # about the error of a log scale that is judged from one step
_NEEDED = 150.0  # a state's visits, times its squared distance in noise scales from the nearest other
_GAIN_AT_FACE_VALUE, _MOST_CAUTION = 150.0, 3.0
_MAJORITY = 0.55
_NEGLIGIBLE = 0.02  # weight of an alternative, against the best


class Labelled(NamedTuple):
    """One fit, as far as its labels go."""

    drift: Floats  # falling
    visits: Floats
    form: Hashable
    evidence: float


def by_labelling(fits: Sequence[Labelled], gain: float, merge_forms: bool = True) -> tuple[list[int], Floats]:
    """The best fit of each labelling that matters, likeliest first, and the labellings' probabilities.

    `gain` is the log evidence for having states at all. The clearer they are, the more a fit gains from
    mending small flaws of the model with a spare state, so the less its evidence is taken at face value.
    """
    caution = min(max(gain / _GAIN_AT_FACE_VALUE, 1), _MOST_CAUTION)
    ranked = sorted(range(len(fits)), key=lambda i: -fits[i].evidence)
    groups: dict[int, dict[Hashable, float]] = {}
    for i in ranked:
        if fits[i].evidence < fits[ranked[0]].evidence + caution * np.log(_NEGLIGIBLE):
            break
        alike = (
            j
            for j in groups
            if (merge_forms or fits[j].form == fits[i].form) and same_labels(*fits[j][:2], fits[i].drift)
        )
        # Several starts may have found one optimum, which counts once.
        groups.setdefault(next(alike, i), {}).setdefault(fits[i].form, fits[i].evidence)
    if len(groups) == 1:
        return list(groups), np.ones(1)
    weights = weights_of([np.logaddexp.reduce(list(group.values())) / caution for group in groups.values()])
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    weights = weights[order]
    if caution > 1 and weights[0] < _MAJORITY:
        # Caution adds doubt, but must not let several weaker labellings outvote the best.
        weights = np.append(_MAJORITY, weights[1:] * (1 - _MAJORITY) / weights[1:].sum())
    return [list(groups)[i] for i in order], weights


def other_placings(drift: Floats, visits: Floats, scale: float) -> list[Floats]:
    """Falling drifts, with the least needed state in each place in turn; none if every state is needed."""
    if len(drift) < 2:
        return []
    gaps = -np.diff(drift)
    nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    need = visits * (nearest / scale) ** 2
    if need.min() > _NEEDED:
        return []
    rest = np.delete(drift, need.argmin())
    gap = -np.diff(rest).max() if len(rest) > 1 else gaps[0]
    places = [rest[0] + gap, *(rest[:-1] + rest[1:]) / 2, rest[-1] - gap]
    return [np.insert(rest, position, place) for position, place in enumerate(places)]


def same_labels(drift: Floats, visits: Floats, other: Floats) -> bool:
    """Whether most steps in the states of `drift` would keep their label under the `other` falling drifts."""
    places, counts = other.tolist(), visits.tolist()
    nearest = [min(places, key=lambda place: abs(place - own)) for own in drift.tolist()]
    return sum(count for count, a, b in zip(counts, nearest, places, strict=True) if a == b) > 0.97 * sum(
        counts
    )


def weights_of(evidences: Sequence[float]) -> Floats:
    """Posterior probabilities, with the negligible ones set to 0."""
    weights = np.exp(np.subtract(evidences, max(evidences)))
    weights[weights < _NEGLIGIBLE] = 0
    return weights / weights.sum()
