"""Densities, probabilities and quantiles of the mixtures in `predictive`. Rows never affect each other."""

import math

import numpy as np

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel
from marketmood.core.student import CELLS, KNEE

# Lighter components are left out of probabilities, though never out of densities.
NEGLIGIBLE = 1e-15


@kernel()
def mean(weights: Floats, locations: Floats, scales: Floats, offsets: Floats) -> Floats:
    """Summed in order, so that components of weight 0 do not change even the last bit."""
    result = np.zeros(len(weights))
    for t in range(len(weights)):
        for k in range(len(offsets)):
            result[t] += weights[t, k] * (locations[t, k] + scales[t, k] * offsets[k])
    return result


@kernel()
def log_density(
    weights: Floats,
    locations: Floats,
    scales: Floats,
    skews: Floats,
    dof: Floats,
    log_peaks: Floats,
    points: Floats,
) -> Floats:
    result = np.empty(points.shape)
    for t in range(points.shape[0]):
        for i in range(points.shape[1]):
            top, total = -1e300, 0.0
            for k in range(len(dof)):
                if weights[t, k] <= 0:
                    continue
                distance = points[t, i] - locations[t, k]
                z = distance / (scales[t, k] * (1 - skews[k] if distance < 0 else 1 + skews[k]))
                decay = z * z if dof[k] == np.inf else (dof[k] + 1) * math.log1p(z * z / dof[k])
                term = log_peaks[k] - 0.5 * decay
                if term > top:
                    total *= math.exp(top - term)
                    top = term
                total += weights[t, k] / scales[t, k] * math.exp(term - top)
            result[t, i] = top + math.log(total)
    return result


@kernel()
def _area_and_height(
    weights: Floats, locations: Floats, scales: Floats, skews: Floats, kinds: Ints, tables: Floats, x: float
) -> tuple[float, float]:
    """The distribution function and the density of one mixture at x."""
    area = height = 0.0
    for k in range(len(weights)):
        if weights[k] < NEGLIGIBLE:
            continue
        distance = x - locations[k]
        stretch = 1 - skews[k] if distance < 0 else 1 + skews[k]
        knee = KNEE * scales[k] * stretch
        inverse = 1 / (abs(distance) + knee)
        position = CELLS * (1 - knee * inverse)
        cell = min(max(int(position), 0), CELLS - 1)
        f, kind = position - cell, kinds[k]
        c1, c2, c3 = tables[kind, cell, 1], tables[kind, cell, 2], tables[kind, cell, 3]
        tail = stretch * max(tables[kind, cell, 0] + f * (c1 + f * (c2 + f * c3)), 0.0)
        area += weights[k] * (tail if distance < 0 else 1 - tail)
        height -= weights[k] * stretch * (c1 + f * (2 * c2 + 3 * f * c3)) * CELLS * knee * inverse * inverse
    return min(area, 1.0), height


@kernel()
def cdf(
    weights: Floats,
    locations: Floats,
    scales: Floats,
    skews: Floats,
    kinds: Ints,
    tables: Floats,
    points: Floats,
) -> Floats:
    result = np.empty(points.shape)
    for t in range(points.shape[0]):
        for i in range(points.shape[1]):
            result[t, i] = _area_and_height(
                weights[t], locations[t], scales[t], skews, kinds, tables, points[t, i]
            )[0]
    return result


@kernel()
def quantiles(
    weights: Floats,
    locations: Floats,
    scales: Floats,
    skews: Floats,
    kinds: Ints,
    tables: Floats,
    levels: Floats,
) -> Floats:
    """Newton's method on the log odds, which are nearly straight, kept inside a shrinking bracket."""
    result = np.empty((len(weights), len(levels)))
    for t in range(len(weights)):
        centre = spread = 0.0
        for k in range(len(skews)):
            centre += weights[t, k] * locations[t, k]
        for k in range(len(skews)):
            spread += weights[t, k] * (scales[t, k] ** 2 + (locations[t, k] - centre) ** 2)
        spread = math.sqrt(spread)
        for i in range(len(levels)):
            target = math.log(levels[i] / (1 - levels[i]))
            x, low, high = centre + 0.6 * spread * target, -np.inf, np.inf
            for _ in range(200):
                area, height = _area_and_height(weights[t], locations[t], scales[t], skews, kinds, tables, x)
                if area < levels[i]:
                    low = x
                else:
                    high = x
                miss = target - math.log(area / (1 - area))
                step = miss * area * (1 - area) / height
                if abs(miss) < 1e-6 and height > 0:
                    x += step
                    break
                longest_step = spread + abs(x - centre)
                if abs(step) < longest_step and low < x + step < high:
                    x += step
                elif high - low < np.inf:
                    x = 0.5 * (low + high)
                else:
                    x += longest_step if area < levels[i] else -longest_step
            result[t, i] = x
    return result
