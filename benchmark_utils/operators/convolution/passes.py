"""Choosing how to apply a convolution, and adding its intercepts."""

import math

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import joined, total
from benchmark_utils.operators.base import Operator
from benchmark_utils.operators.convolution.direct import DirectConvolution
from benchmark_utils.operators.convolution.overlap_save import OverlapSave


def fastest_operator(signals: Array, outputs: int, taps: int, shift: int, samples: int) -> Operator:
    geometry = signals, outputs, taps, shift, samples
    length = cheapest_pass(outputs, signals.shape[1], taps, len(signals), samples)[0]
    return OverlapSave(*geometry, length) if length else DirectConvolution(*geometry)


@jit
def cheapest_pass(outputs: int, channels: int, taps: int, signals: int, samples: int) -> tuple[int, float]:
    """The FFT length that makes a pass cheapest, or 0 if direct sums are cheaper; and its cost in nanoseconds."""
    pairs = outputs * channels

    def cost(length: int) -> float:
        blocks = signals * math.ceil(samples / (length - taps + 1))
        # Long transforms leave the cache.
        transform = 0.12 * length * math.log2(length) * (1 + length / 2**15)
        mixing = 0.1 * length * (1.0 if pairs * length < 2**14 else 1.5)
        # The signals' own transforms are shared out over the passes of a short run.
        each_block = (outputs + channels / 4) * transform + pairs * (mixing + 2)
        return 4000 + blocks * each_block + pairs * (transform + 0.5 * length) * (1 + min(blocks // 16, 8))

    best, least = 0, signals * (samples + 60) * (0.045 * pairs * (taps + 2) + 0.1 * channels)
    for exponent in range(3, int(math.log2(samples + taps)) + 4):
        for length in (4 << exponent, 5 << exponent, 6 << exponent):
            if length >= taps and cost(length) < least:
                best, least = length, cost(length)
    return best, least


class WithIntercept(Operator):
    """Adds one bias to each row of another operator's output. The biases come last in `x`."""

    inner: Operator
    scale: float

    def forward(self, x: Vector, z: Array2D) -> None:
        first = x.size - len(z)
        self.inner.forward(x[:first], z)
        for c in range(len(z)):
            row, bias = z[c], self.scale * x[first + c]
            for i in range(row.size):
                row[i] += bias

    def adjoint(self, z: Array2D) -> Vector:
        return joined(self.inner.adjoint(z), np.array([self.scale * total(z[c]) for c in range(len(z))]))
