"""`AᵀA` of a convolution, from how its diagonals start and change.

It is block Toeplitz but for the edges: along a diagonal, neighbouring entries differ by one product for each
place where the weights change. So one correlation for each pair of channels, and those places, define it.
"""

from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.products import add_rows
from benchmark_utils.linalg.vectors import assign, copy_window, largest_magnitude


class Diagonals(NamedTuple):
    first_columns: Array
    # The inputs just before each change of weight, latest first, and the size of that change.
    windows: Array
    jumps: Vector


@jit
def find_edges(signals: Array, taps: int, shift: int, samples: int, weights: Vector) -> tuple[Array, Vector]:
    """The `windows` and `jumps`, without those where the inputs are silent."""
    places, jumps = [(0, 0)][:0], [0.0][:0]
    for m in range(len(signals)):
        earlier = 0.0
        for t in range(0, samples + 1, 1 if weights.size else samples):
            now = 0.0 if t == samples else weights[m * samples + t] if weights.size else 1.0
            if now != earlier:
                places.append((m, t))
                jumps.append(now - earlier)
            earlier = now
    windows, window, count = np.empty((len(places), signals.shape[1], taps)), np.empty(taps), 0
    for j, (m, t) in enumerate(places):
        for d in range(signals.shape[1]):
            copy_window(window, signals[m, d], t + shift - taps)
            for k in range(taps):
                windows[count, d, k] = window[taps - 1 - k]
        jumps[count] = jumps[j]
        # One is always kept, so that no operator is empty.
        count += largest_magnitude(windows[count].ravel()) > 0.0 or (j + 1, count) == (len(places), 0)
    return windows[:count], np.array(jumps[:count])


@jit
def fill_in(diagonals: Diagonals, taps: int) -> Array2D:
    """The matrix for this many taps. Each row follows from the one above, moved one place along."""
    (first_columns, whole_windows, jumps), channels = diagonals, len(diagonals.first_columns)
    windows = whole_windows[:, :, :taps].copy().reshape(len(jumps), channels * taps)
    matrix, scaled = np.empty((channels * taps, channels * taps)), np.empty(len(jumps))
    for i in range(len(matrix)):
        d, k = divmod(i, taps)
        if k == 0:
            for e in range(channels):
                assign(matrix[i, e * taps : (e + 1) * taps], first_columns[d, e])
            continue
        for j in range(len(jumps)):
            scaled[j] = jumps[j] * windows[j, i - 1]
        assign(matrix[i, 1:], matrix[i - 1])
        add_rows(windows, scaled, matrix[i, 1:])
        for e in range(channels):
            matrix[i, e * taps] = first_columns[e, d, k]
    return matrix


@jit
def leading(diagonals: Diagonals, lags: int) -> Array2D:
    """The block for this many first taps, with all channels of one tap adjacent."""
    block, channels = fill_in(diagonals, lags), len(diagonals.first_columns)
    result = np.empty(block.shape)
    for i in range(len(block)):
        row = block[i % channels * lags + i // channels]
        for k in range(lags):
            for d in range(channels):
                result[i, k * channels + d] = row[d * lags + k]
    return result
