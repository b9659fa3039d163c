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
    total, output, gain = np.zeros(4 * hidden, _single), inputs[width:], _gains(hidden)
    for t in range(len(features)):
        for j in range(width):
            inputs[j] = features[t, j]
        for j in range(4 * hidden):
            total[j] = gates[width + hidden, j]
        _add_product(inputs, gates, total)
        _lstm_step(total, gain, cell, output)
        _softmax(output, head, bias, probabilities[t])
    return probabilities


@kernel(fastmath={"contract"})
def lstm_outputs(drive: Singles, recurrent: Singles, memory: Singles, backward: bool) -> Singles:
    """(N, T, H), given the (N, T, 4H) part of the gates that the inputs drive, which is overwritten.

    `memory` is (N, 2, H): each sequence's output and cell. It is updated, so that a later call can carry on.
    """
    sequences, steps, hidden = len(drive), drive.shape[1], len(recurrent)
    outputs, gain = np.empty((sequences, steps, hidden), _single), _gains(hidden)
    for step in range(steps):
        t = steps - 1 - step if backward else step
        for n in range(sequences):
            total, output = drive[n, t], memory[n, 0]
            _add_product(output, recurrent, total)
            _lstm_step(total, gain, memory[n, 1], output)
            for j in range(hidden):
                outputs[n, t, j] = output[j]
    return outputs


@kernel()
def _gains(hidden: int) -> Singles:
    """sigmoid(z) = (1 + tanh(z / 2)) / 2 lets one loop serve all four gates."""
    gain = np.zeros(4 * hidden, _single)
    for j in range(4 * hidden):
        gain[j] = 1 if 2 * hidden <= j < 3 * hidden else 0.5
    return gain


@kernel(fastmath={"contract"}, inline="always")
def _lstm_step(total: Singles, gain: Singles, cell: Singles, output: Singles) -> None:
    hidden = len(cell)
    admit, keep, new, show = total[:hidden], total[hidden:], total[2 * hidden :], total[3 * hidden :]
    for j in range(4 * hidden):
        total[j] = gain[j] * tanh(gain[j] * total[j]) + (_single(1) - gain[j])
    for j in range(hidden):
        cell[j] = keep[j] * cell[j] + admit[j] * new[j]
    for j in range(hidden):
        output[j] = show[j] * tanh(cell[j])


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
