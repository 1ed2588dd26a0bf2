"""The rows to correlate with the inputs: the weighted targets, the weighted inputs, and the weights."""

from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import DOUBLES, aligned
from benchmark_utils.linalg.vectors import copy_window, fill, sum_of_rows


class Data(NamedTuple):
    signals: Array
    shift: int
    targets: Array2D
    # Empty for ones.
    weights: Vector
    rows: int
    taps: int
    samples: int


@kernel
def read_row(data: Data, row: int, m: int, lo: int, out: Vector, totals: Vector) -> None:
    """The weighted samples of one signal from `lo` on, which also go into the row's `totals`."""
    outputs, start = len(data.targets), m * data.samples + lo
    source, weights = out, data.weights[start:]
    if row < outputs:
        source = data.targets[row, start:]
    elif row < outputs + data.signals.shape[1]:
        copy_window(out, data.signals[m, row - outputs], lo + data.shift)
    else:
        fill(out, 1.0)
    total = energy = 0.0
    if row < outputs and not weights.size:
        for t in range(out.size):
            out[t] = value = source[t]
            total, energy = total + value, energy + value * value
    elif row < outputs:
        for t in range(out.size):
            value = source[t]
            out[t] = weighted = weights[t] * value
            total, energy = total + weighted, energy + weighted * value
    else:
        for t in range(out.size):
            out[t] *= weights[t] if weights.size else 1.0
            total += out[t]
    totals[0] += total
    totals[1] += energy


@kernel
def read_inputs(data: Data, d: int, m: int, lo: int, out: Vector) -> None:
    """What one channel gives to the samples from `lo` on."""
    copy_window(out, data.signals[m, d], lo + data.shift - data.taps + 1)


@jit
def zeros(rows: int, columns: int) -> Array2D:
    return aligned(np.zeros(rows * columns + DOUBLES)).reshape(rows, columns)


@jit
def room_for_sums(data: Data, parts: int) -> tuple[Array, Array]:
    return np.zeros((parts, data.rows, data.signals.shape[1] * data.taps)), np.zeros((parts, data.rows, DOUBLES))


@jit
def added_up(data: Data, sums: Array, totals: Array) -> tuple[Array, Array2D]:
    whole = sum_of_rows(sums.reshape(len(sums), -1)).reshape(data.rows, -1, data.taps)
    return whole, sum_of_rows(totals.reshape(len(sums), -1)).reshape(-1, DOUBLES)
