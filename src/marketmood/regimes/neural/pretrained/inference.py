"""Running the pretrained network without PyTorch. The layers are those of network.py, under the same names.

Only one vector for each patch is held for the whole series; all else is computed a block at a time. Every sum
is taken in a fixed order, so appending prices never changes an earlier causal row, even by rounding.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from marketmood.core.arrays import Floats
from marketmood.core.numerics.small_products import COLUMNS, ROWS, matmul
from marketmood.regimes.neural.inference import Singles, lstm_outputs
from marketmood.regimes.neural.pretrained.features import PATCH, features_of, new_summary

BLOCK = 128  # patches; a block's working arrays fit in a core's own cache
SHIFT = PATCH // 2


class Layers:
    """The weights by PyTorch's names, with each matrix transposed."""

    def __init__(self, stored: Mapping[str, np.ndarray]) -> None:
        self.stored = stored
        self.singles: dict[str, Singles] = {}

    def __getitem__(self, name: str) -> Singles:
        if name not in self.singles:
            self.singles[name] = np.ascontiguousarray(self.stored[name], np.float32)
        return self.singles[name]

    def linear(self, name: str, inputs: Singles) -> Singles:
        return _affine(inputs, self[f"{name}.weight"], self[f"{name}.bias"])

    def lstm(self, name: str, inputs: Singles, memory: Singles, backward: bool, suffix: str = "") -> Singles:
        weights, recurrent, bias, other_bias = (
            self[f"{name}.lstm.{part}_l0{suffix}"]
            for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        return lstm_outputs(_affine(inputs, weights, bias + other_bias), recurrent, memory, backward)


def probabilities(weights: Mapping[str, np.ndarray], prices: Floats, states: int, hindsight: bool) -> Floats:
    """(T, states), for prices that are NaN where missing.

    The series is read twice: as it is, and upside down with its patches moved by half their length. The two
    readings err differently, so the mean of their scores is better than either.
    """
    layers = Layers(weights)
    result = scores(layers, prices, states, hindsight, mirrored=False)
    moved = np.append(np.full(SHIFT, np.nan), prices)
    result += scores(layers, moved, states, hindsight, mirrored=True)[SHIFT:, ::-1]
    for first in range(0, len(result), BLOCK * PATCH):
        rows = result[first : first + BLOCK * PATCH]
        # States go on the first axis, where NumPy's reductions are quick.
        odds = np.ascontiguousarray(rows.T) * (weights["sharpening"] / 2)
        odds = np.exp(odds - odds.max(axis=0))
        rows[:] = (odds / odds.sum(axis=0)).T
    return result


def scores(layers: Layers, prices: Floats, states: int, hindsight: bool, mirrored: bool) -> Floats:
    """(T, states): the network's output, before the softmax."""
    patches = np.empty((-(-len(prices) // PATCH), len(layers["patch.bias"])), np.float32)
    for block, features in _features(prices, states, mirrored):
        steps = _relu(layers.linear("step", features))
        patches[block] = layers.linear("patch", steps.reshape(len(steps), -1))
    _recurrent(layers, "shared", patches)
    if hindsight:
        _recurrent(layers, "hindsight.0", patches, backward=True)
        _summary(layers, "hindsight.1", patches, running=False)
        _recurrent(layers, "hindsight.2", patches)
        _recurrent(layers, "hindsight.3", patches, backward=True)
    else:
        _summary(layers, "causal.0", patches, running=True)
        _recurrent(layers, "causal.1", patches)
        patches[1:], patches[0] = patches[:-1], 0
    result = np.empty((len(patches), PATCH, states))
    for block, features in _features(prices, states, mirrored):
        steps = layers.linear("detail", features)
        result[block] = _decoded(layers, steps, patches[block], hindsight)[..., :states]
    return result.reshape(-1, states)[: len(prices)]


def _blocks(patches: int) -> list[slice]:
    return [slice(first, first + BLOCK) for first in range(0, patches, BLOCK)]


def _features(prices: Floats, states: int, mirrored: bool) -> Iterator[tuple[slice, Singles]]:
    """Each block with its (patches, PATCH, FEATURES). Missing prices fill the last patch."""
    summary = new_summary()
    for block in _blocks(-(-len(prices) // PATCH)):
        log_prices = np.log(prices[block.start * PATCH : block.stop * PATCH])
        filled = np.append(log_prices, [np.nan] * (-len(log_prices) % PATCH))
        features = features_of(filled, states, summary, mirrored)
        yield block, features.reshape(len(features) // PATCH, PATCH, -1)


def _recurrent(layers: Layers, name: str, patches: Singles, backward: bool = False) -> None:
    memory = np.zeros((1, 2, patches.shape[1]), np.float32)
    for block in _blocks(len(patches))[:: -1 if backward else 1]:
        patches[block] += layers.lstm(name, patches[None, block], memory, backward)[0]


def _summary(layers: Layers, name: str, patches: Singles, running: bool) -> None:
    def adjust(rows: Singles, means: Floats, maxima: Floats) -> None:
        mixed = _relu(layers.linear(f"{name}.mix", np.hstack([means, maxima], dtype=np.float32)))
        gain, shift = np.hsplit(layers.linear(f"{name}.adjust", mixed), 2)
        rows *= 1 + np.tanh(gain)
        rows += shift

    totals = maxima = np.zeros((1, patches.shape[1] // 2))
    for block in _blocks(len(patches)):
        averaged, maximised = np.hsplit(_relu(layers.linear(f"{name}.measure", patches[block])), 2)
        totals = totals[-1] + averaged.cumsum(axis=0, dtype=np.float64)
        maxima = np.maximum(maxima[-1], np.maximum.accumulate(maximised))
        if running:
            adjust(patches[block], totals / (block.start + 1 + np.arange(len(totals)))[:, None], maxima)
    if not running:
        adjust(patches, totals[-1:] / len(patches), maxima[-1:])


def _decoded(layers: Layers, steps: Singles, context: Singles, hindsight: bool) -> Singles:
    name = "hindsight_decoder" if hindsight else "causal_decoder"
    context = context + _relu(layers.linear(f"{name}.context", context))
    gain, shift = np.split(layers.linear(f"{name}.adjust", context)[:, None], 2, axis=-1)
    steps = steps * (1 + gain) + shift
    outputs = [
        layers.lstm(name, steps, np.zeros((len(steps), 2, steps.shape[2]), np.float32), bool(suffix), suffix)
        for suffix in (["", "_reverse"] if hindsight else [""])
    ]
    by_step = layers.linear(f"{name}.head", np.concatenate(outputs, axis=-1))
    return by_step + layers.linear(f"{name}.prior", context)[:, None]


def _affine(inputs: Singles, weights: Singles, bias: Singles) -> Singles:
    """Padded to a whole tile, since a smaller product would go to BLAS, which sums in an order of its own."""
    rows = inputs.reshape(-1, len(weights))
    left, right = _padded(rows, ROWS, rows.shape[1]), _padded(weights, len(weights), COLUMNS)
    product = np.empty((len(left), right.shape[1]), np.float32)
    matmul(left[None], right[None], product[None])
    result = np.ascontiguousarray(product[: len(rows), : len(bias)])
    result += bias
    return result.reshape(*inputs.shape[:-1], -1)


def _padded(matrix: Singles, rows: int, columns: int) -> Singles:
    if len(matrix) >= rows and matrix.shape[1] >= columns:
        return matrix
    padded = np.zeros((max(len(matrix), rows), max(matrix.shape[1], columns)), np.float32)
    padded[: len(matrix), : matrix.shape[1]] = matrix
    return padded


def _relu(values: Singles) -> Singles:
    return np.maximum(values, 0, out=values)
