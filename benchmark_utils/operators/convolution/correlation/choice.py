"""`Aᵀ` of a convolution, applied once to many rows, in whichever way is cheapest."""

import math
from typing import TYPE_CHECKING

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.compiler.lanes import DOUBLES
from benchmark_utils.compiler.threads import count_parts

from .blocks import count_pairs
from .few_rows import by_blocks
from .many_rows import by_rows
from .plain_sums import TILE, directly
from .rows import Data
from .short import MOST_TAPS, by_pieces

if TYPE_CHECKING:
    from benchmark_utils.operators.convolution import Convolution
DIRECT, SHORT, FEW_ROWS, MANY_ROWS = range(4)


@jit
def _cheaper(one: tuple[float, int, int], other: tuple[float, int, int]) -> tuple[float, int, int]:
    return other if other[0] < one[0] else one


@jit
def cheapest_way(rows: int, channels: int, taps: int, signals: int, samples: int) -> tuple[float, int, int]:
    """The cost in nanoseconds, the way, and its FFT length."""
    lanes, fours, total = -(-rows // DOUBLES) * DOUBLES, -(-rows // 4), signals * (samples + 100)
    best = total * (0.3 * (rows + channels) + 0.58 * fours * -(-channels * taps // 4)), DIRECT, 0
    if taps <= MOST_TAPS:
        each = (2.5 * (rows + channels) + 5.3 * fours * -(-channels // 4)) / (DOUBLES + 1 - taps)
        best = _cheaper(best, (60_000 + signals * (samples + 200) * (0.3 * (rows + channels) + each), SHORT, 0))
    for exponent in range(6, int(math.log2(samples + taps)) + 3):
        length = 1 << exponent
        if length > taps:
            pairs = count_pairs(signals, samples, taps, length)
            each = 0.3 + 0.06 * exponent * min(1 + length / 4096, 1.5)
            block, ends = 30 + each * length, 30 * length + 2 * each * length * lanes * channels
            cost = ends + 2 * pairs * (block * (lanes + channels) + 0.135 * length * lanes * channels)
            best = _cheaper(best, (cost, MANY_ROWS, length))
            if rows * channels < 2 * DOUBLES:
                ends = 30 * length + 2 * each * length * DOUBLES * rows * channels
                pairs = -(-pairs // DOUBLES) * DOUBLES
                cost = ends + 2 * pairs * (block * (rows + channels) + 0.25 * length * rows * channels)
                best = _cheaper(best, (cost, FEW_ROWS, length))
    return best


def correlations(design: "Convolution", targets: Array2D, weights: Vector) -> tuple[Array, Array2D]:
    """The sums, as (rows, channels, taps). And for each row its total, and a target's weighted sum of squares."""
    outputs, channels, taps = design.shape
    rows = outputs + channels + design.intercept
    data = Data(design.signals, design.shift, targets, weights, rows, taps, design.samples)
    cost, way, length = cheapest_way(rows, channels, taps, len(design.signals), design.samples)
    if length:
        return (by_blocks if way == FEW_ROWS else by_rows)(data, length, cost)
    parts = count_parts(cost, min(targets.shape[1] // (8 * TILE), 2**21 // (rows * channels * taps)))
    return (by_pieces if way == SHORT else directly)(data, parts)
