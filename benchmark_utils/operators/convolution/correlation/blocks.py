"""Cutting the samples into blocks for the FFT.

Two blocks are the real and imaginary parts of one transform: the real part of their correlation is then the sum
of the two that are wanted.
"""

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import DOUBLES, prefetch, transpose
from benchmark_utils.fourier.panels import Plan
from benchmark_utils.linalg.vectors import fill

from .rows import Data, read_inputs, read_row, zeros


@jit
def count_pairs(signals: int, samples: int, taps: int, length: int) -> int:
    return -(-signals * -(-samples // (length - taps + 1)) // 2)


@kernel
def locate(data: Data, length: int, block: int) -> tuple[int, int, int]:
    """A block's signal, first sample and number of samples. The one after the last is empty."""
    hop, samples = length - data.taps + 1, data.samples
    m, index = divmod(block, -(-samples // hop))
    return (m, index * hop, min(hop, samples - index * hop)) if m < len(data.signals) else (0, 0, 0)


@kernel
def read_block_of_row(
    data: Data, row: int, length: int, place: tuple[int, int, int], line: Vector, totals: Vector
) -> None:
    """The line's first `taps - 1` entries are left as they are, and must be zeros."""
    m, lo, size = place
    read_row(data, row, m, lo, line[data.taps - 1 : data.taps - 1 + size], totals)
    fill(line[data.taps - 1 + size : length], 0.0)


@kernel
def read_block_of_inputs(data: Data, d: int, length: int, block: int, line: Vector) -> None:
    m, lo, size = locate(data, length, block)
    read_inputs(data, d, m, lo, line[: length * (size > 0)])
    fill(line[length * (size > 0) : length], 0.0)


@kernel
def into_panel(plan: Plan, lines: Array2D, offsets: Array, side: int, panel: Vector, soon: Array2D, start: int) -> None:
    """Meanwhile fetch as much of each row of `soon` from `start`."""
    for t in range(0, len(plan.roots), DOUBLES):
        for row in range(len(soon)):
            prefetch(soon, row * soon.shape[1] + start + t)
        transpose(lines, t, offsets, panel, (2 * t + side) * DOUBLES, plan.natural)


@jit
def lines_for(plan: Plan) -> tuple[Array2D, Array]:
    """Eight sequences, kept out of each other's cache sets, and their offsets."""
    return zeros(DOUBLES, len(plan.roots) + DOUBLES), np.arange(DOUBLES) * (len(plan.roots) + DOUBLES)
