"""Multichannel convolution, as a linear map of the kernel."""

import dataclasses
import functools
import math

import numpy as np

from benchmark_utils.compiler.arrays import Array, Planes, Vector
from benchmark_utils.compiler.threads import share
from benchmark_utils.operators.base import Design, Operator
from benchmark_utils.operators.direct import DirectConvolution
from benchmark_utils.operators.overlap_save import OverlapSave
from benchmark_utils.vectors import assign, total


@dataclasses.dataclass(frozen=True)
class Convolution(Design):
    """`z[c, m, t] = Σ w[c, d, k] * signals[m, d, t - k + shift]` for `t < samples`; zero outside a signal.

    With `intercept`, one bias per output follows the kernel among the unknowns.
    """

    signals: Array
    taps: int
    samples: int
    outputs: int = 1
    shift: int = 0
    intercept: bool = False

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.outputs, self.signals.shape[1], self.taps

    @property
    def output_shape(self) -> tuple[int, int]:
        return self.outputs, len(self.signals) * self.samples

    @property
    def unknowns(self) -> int:
        return math.prod(self.shape) + self.intercept * self.outputs

    @property
    def max_blocks(self) -> int:
        return self.samples

    def prepare(self, narrow: bool = False) -> Operator:
        geometry = self.signals, self.outputs, self.taps, self.shift, self.samples
        length = best_fft_length(*self.shape, len(self.signals), self.samples)
        operator = OverlapSave(*geometry, length) if length else DirectConvolution(*geometry)
        return WithIntercept(operator) if self.intercept else operator

    def block(self, index: int, count: int, targets: Planes) -> tuple[Design, Planes]:
        lo, hi = share(self.samples, index, count)
        first = max(lo + self.shift - self.taps + 1, 0)
        signals = np.ascontiguousarray(self.signals[:, :, first : max(hi + self.shift, 0)])
        part = dataclasses.replace(self, signals=signals, samples=hi - lo, shift=self.shift + lo - first)
        return part, targets.reshape(len(targets), -1, self.samples)[:, :, lo:hi].reshape(len(targets), -1)


@functools.cache
def best_fft_length(outputs: int, channels: int, taps: int, signals: int, samples: int) -> int:
    """The FFT length that makes a pass cheapest, or 0 if direct sums are cheaper. Costs are in nanoseconds."""
    pairs = outputs * channels

    def cost(length: int) -> float:
        blocks = signals * math.ceil(samples / (length - taps + 1))
        # Long transforms leave the cache.
        transform = 0.12 * length * math.log2(length) * (1 + length / 2**15)
        mixing = 0.1 * length * (1.0 if pairs * length < 2**14 else 1.5)
        # The signals' own transforms are shared out over the passes of a short run.
        each_block = (outputs + channels / 4) * transform + pairs * (mixing + 2)
        return 4000 + blocks * each_block + pairs * (transform + 0.5 * length) * (1 + min(blocks // 16, 8))

    span = samples + taps
    lengths = [f * 2**e for f in (4, 5, 6) for e in range(3, span.bit_length() + 3) if f * 2**e >= taps]
    best = min(lengths, key=cost)
    return best if cost(best) < signals * (samples + 60) * (0.045 * pairs * (taps + 2) + 0.1 * channels) else 0


class WithIntercept(Operator):
    """Adds one bias to each row of another operator's output. The biases come last in `x`."""

    inner: Operator

    def __init__(self, inner: Operator) -> None:
        super().__init__(inner=inner)

    def forward(self, x: Vector, z: Planes) -> None:
        first = x.size - len(z)
        self.inner.forward(x[:first], z)
        for c in range(len(z)):
            row, bias = z[c], x[first + c]
            for i in range(row.size):
                row[i] += bias

    def adjoint(self, z: Planes) -> Vector:
        inner = self.inner.adjoint(z)
        result = np.empty(inner.size + len(z))
        assign(result[: inner.size], inner)
        for c in range(len(z)):
            result[inner.size + c] = total(z[c])
        return result
