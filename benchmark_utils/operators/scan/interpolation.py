"""Windows at fractions of a pixel: between two pixels the object is a cubic, with slopes from finite differences."""

from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import inlined, kernel
from benchmark_utils.compiler.lanes import lanes_of, load, same, store

# The difference that gives a pixel's slope. It is exact for lines, and within 6% up to a quarter of a cycle a pixel.
_SLOPE = np.array([0.135, -0.77, 0.0, 0.77, -0.135])
TAPS = len(_SLOPE) + 1
# How many of the taps lie before the pixel that a position is past.
BEFORE = TAPS // 2 - 1
_KNOWN = np.array([np.eye(TAPS)[BEFORE], np.eye(TAPS)[BEFORE + 1], [*_SLOPE, 0], [0, *_SLOPE]])
# Each tap's weight is a cubic in the fraction. Row `k` holds the coefficients of its `k`th power.
CUBICS = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [-3, 3, -2, -1], [2, -2, 1, 1]]) @ _KNOWN
WEIGHTS, REVERSED, SLOPES = range(3)


@kernel
def write_taps(fraction: float, taps: Array) -> None:
    """The rows of `taps` become the weights, the same in reverse, and their derivatives."""
    for t in range(TAPS):
        a, b, c, d = CUBICS[0, t], CUBICS[1, t], CUBICS[2, t], CUBICS[3, t]
        taps[WEIGHTS, t] = taps[REVERSED, TAPS - 1 - t] = a + fraction * (b + fraction * (c + fraction * d))
        taps[SLOPES, t] = b + fraction * (2 * c + 3 * fraction * d)


@inlined
def _in_registers(taps: Array) -> tuple[Any, ...]:
    return taps[0], taps[1], taps[2], taps[3], taps[4], taps[5]


@inlined
def _mixed(source: Array, at: int, step: int, taps: tuple[Any, ...]) -> Any:
    total = load(source, at) * same(source, taps[0])
    for t in range(1, TAPS):
        total = total + load(source, at + t * step) * same(source, taps[t])
    return total


@kernel
def resample(
    source: Array,
    start: int,
    target: Array,
    place: int,
    size: tuple[int, int],
    taps: tuple[Array, Array],
    lines: Array,
    adds: bool,
) -> None:
    """Write or add to `size` rows and columns of `target` the `source` under these taps, down and along.

    Both hold two parts, each by columns, and the offsets are into a part. Rows go on to a whole register.
    """
    (rows, columns), down, along, lanes = size, _in_registers(taps[0]), _in_registers(taps[1]), lanes_of(lines)
    # Most reads are of whole cache lines. Both parts go through `lines` together, so that its stores have time to land.
    early, stride = start % lanes, source.shape[2]
    length = ((rows - 1) // lanes + (early + TAPS - 2) // lanes + 2) * lanes
    for j in range(columns):
        for part in range(2):
            for i in range(0, length, lanes):
                store(lines, part * length + i, _mixed(source[part], start - early + j * stride + i, stride, along))
        for part in range(2):
            for i in range(0, rows, lanes):
                at, value = place + j * target.shape[2] + i, _mixed(lines, part * length + early + i, 1, down)
                store(target[part], at, load(target[part], at) + value if adds else value)
