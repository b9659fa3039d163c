"""Running the trained networks, in single precision and without PyTorch.

Each step does the same arithmetic whatever follows it, so appending prices never changes an earlier row.
"""

import numpy as np
from numpy.typing import NDArray

from marketmood.core.arrays import Floats, Ints
from marketmood.core.compiled import kernel

Singles = NDArray[np.float32]
_single = np.float32


@kernel(fastmath={"contract"})
def rnn_probabilities(
    symbols: Ints, drive: Singles, recurrent: Singles, head: Singles, bias: Singles
) -> Floats:
    """(T, K), given each symbol's (B, H) drive, the (H, H) recurrent matrix and the (K, H) output layer."""
    hidden = len(recurrent)
    probabilities = np.empty((len(symbols), len(bias)))
    memory, total = np.zeros(hidden, _single), np.zeros(hidden, _single)
    for t in range(len(symbols)):
        for j in range(hidden):
            total[j] = drive[symbols[t], j]
        _add_product(memory, recurrent, total)
        for j in range(hidden):
            memory[j] = tanh(total[j])
        _softmax(memory, head, bias, probabilities[t])
    return probabilities


@kernel(fastmath={"contract"})
def lstm_probabilities(features: Singles, gates: Singles, head: Singles, bias: Singles) -> Floats:
    """(T, K). The rows of `gates` weigh the F features, the H outputs and a 1; its columns are PyTorch's."""
    width, hidden = features.shape[1], head.shape[1]
    probabilities = np.empty((len(features), len(bias)))
    inputs, cell = np.zeros(width + hidden, _single), np.zeros(hidden, _single)
    total, output = np.zeros(4 * hidden, _single), inputs[width:]
    half = _single(0.5)
    # sigmoid(z) = (1 + tanh(z / 2)) / 2 lets one loop serve all four gates.
    gain = np.zeros(4 * hidden, _single)
    for j in range(4 * hidden):
        gain[j] = 1 if 2 * hidden <= j < 3 * hidden else half
    admit, keep, new, show = total[:hidden], total[hidden:], total[2 * hidden :], total[3 * hidden :]
    for t in range(len(features)):
        for j in range(width):
            inputs[j] = features[t, j]
        for j in range(4 * hidden):
            total[j] = gates[width + hidden, j]
        _add_product(inputs, gates, total)
        for j in range(4 * hidden):
            total[j] = gain[j] * tanh(gain[j] * total[j]) + (_single(1) - gain[j])
        for j in range(hidden):
            cell[j] = keep[j] * cell[j] + admit[j] * new[j]
        for j in range(hidden):
            output[j] = show[j] * tanh(cell[j])
        _softmax(output, head, bias, probabilities[t])
    return probabilities


@kernel(fastmath={"contract"})
def tanh(value: np.float32) -> np.float32:
    """A minimax ratio of polynomials, right to single precision. Unlike libm's, it vectorises."""
    x = min(max(value, _single(-9)), _single(9))
    s = x * x
    above = (_single(1.34198236e-08) * s + _single(2.06612638e-05)) * s + _single(0.00349899615)
    above = (above * s + _single(0.133839803)) * s + _single(1)
    below = (_single(7.80473006e-07) * s + _single(0.00032910385)) * s + _single(0.0258902067)
    below = (below * s + _single(0.467173018)) * s + _single(1)
    return x * above / below


@kernel(fastmath={"contract"})
def _add_product(vector: Singles, matrix: Singles, total: Singles) -> None:
    """total += vector @ matrix, four rows at a time, so that `total` is stored a quarter as often."""
    whole = len(vector) // 4
    for block in range(whole):
        i = 4 * block
        a, b, c, d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        for j in range(len(total)):
            total[j] += a * matrix[i, j] + b * matrix[i + 1, j] + c * matrix[i + 2, j] + d * matrix[i + 3, j]
    for i in range(4 * whole, len(vector)):
        for j in range(len(total)):
            total[j] += vector[i] * matrix[i, j]


@kernel(fastmath={"contract", "reassoc"})
def _softmax(memory: Singles, head: Singles, bias: Singles, row: Floats) -> None:
    largest, total = -np.inf, 0.0
    for k in range(len(row)):
        output = bias[k]
        for j in range(len(memory)):
            output += head[k, j] * memory[j]
        row[k] = output
        largest = max(largest, row[k])
    for k in range(len(row)):
        row[k] = np.exp(row[k] - largest)
        total += row[k]
    for k in range(len(row)):
        row[k] /= total
