"""Multichannel convolution, as a linear map of the kernel."""

import dataclasses
import math

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.compiler.threads import share
from benchmark_utils.linalg.vectors import assign, total
from benchmark_utils.operators.base import Design, Operator, positive_roots
from benchmark_utils.operators.direct import DirectConvolution
from benchmark_utils.operators.overlap_save import OverlapSave


@dataclasses.dataclass(frozen=True)
class Convolution(Design):
    """`z[c, m, t] = Σ w[c, d, k] * signals[m, d, t - k + shift]` for `t < samples`; zero outside a signal.

    With `intercept`, one bias per output follows the kernel among the unknowns, and adds `bias_scale` times
    itself. The channels' `means` and the targets' `offsets` are what was taken out of the user's data.
    """

    signals: Array
    taps: int
    samples: int
    outputs: int = 1
    shift: int = 0
    intercept: bool = False
    bias_scale: float = 1.0
    means: Array | float = 0.0
    offsets: Array | float = 0.0
    is_mean = True

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.outputs, self.signals.shape[1], self.taps

    @property
    def output_shape(self) -> tuple[int, int]:
        return self.outputs, len(self.signals) * self.samples

    @property
    def unknowns(self) -> int:
        return self.size + self.intercept * self.outputs

    def solution(self, x: Vector) -> dict[str, Array]:
        kernel = x[: self.size].reshape(self.shape)
        if not self.intercept:
            return {"x": kernel}
        level = (kernel.sum(axis=2) * self.means).sum(axis=1)
        return {"x": kernel, "intercept": self.bias_scale * x[self.size :] + self.offsets - level}

    def channel_scales(self) -> Vector:
        """The root of each channel's mean square."""
        return positive_roots(np.einsum("mdt,mdt->d", self.signals, self.signals) / self.signals[:, 0].size)

    def column_scales(self) -> Vector:
        kernel = np.broadcast_to(self.channel_scales()[:, None], self.shape)
        return np.append(kernel, np.full(self.unknowns - self.size, self.bias_scale))

    def within(self, lo: int, hi: int) -> tuple["Convolution", slice]:
        """A design for little more than the measurements `lo:hi`, and the measurements that it has."""
        first, last = lo // self.samples, (hi - 1) // self.samples
        part = dataclasses.replace(self, signals=self.signals[first : last + 1])
        if first < last:
            return part, slice(first * self.samples, (last + 1) * self.samples)
        return part._between(lo - first * self.samples, hi - first * self.samples), slice(lo, hi)

    def excerpt(self, start: int, stop: int) -> Array:
        """These samples of every signal, with zeros where it has none."""
        result, lo = np.zeros((*self.signals.shape[:2], stop - start)), max(start, 0)
        recorded = self.signals[:, :, lo : max(stop, 0)]
        result[:, :, lo - start : lo - start + recorded.shape[2]] = recorded
        return result

    @property
    def nanoseconds(self) -> float:
        """About how long a pass takes."""
        return cheapest_pass(*self.shape, len(self.signals), self.samples)[1]

    @property
    def max_blocks(self) -> int:
        return self.samples

    def prepare(self, narrow: bool = False) -> Operator:
        return self._operator(cheapest_pass(*self.shape, len(self.signals), self.samples)[0])

    def without_set_up(self) -> Operator:
        """Direct sums, whatever the kernel's length."""
        return self._operator(0)

    def _operator(self, length: int) -> Operator:
        geometry = self.signals, self.outputs, self.taps, self.shift, self.samples
        operator = OverlapSave(*geometry, length) if length else DirectConvolution(*geometry)
        return WithIntercept(inner=operator, scale=self.bias_scale) if self.intercept else operator

    def block(self, index: int, count: int, targets: Array2D) -> tuple[Design, Array2D]:
        lo, hi = share(self.samples, index, count)
        targets = targets.reshape(len(targets), -1, self.samples)[:, :, lo:hi]
        return self._between(lo, hi), targets.reshape(len(targets), -1)

    def _between(self, lo: int, hi: int) -> "Convolution":
        """The predictions from `lo` to `hi` in every signal."""
        first = max(lo + self.shift - self.taps + 1, 0)
        signals = np.ascontiguousarray(self.signals[:, :, first : max(hi + self.shift, 0)])
        return dataclasses.replace(self, signals=signals, samples=hi - lo, shift=self.shift + lo - first)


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
        inner = self.inner.adjoint(z)
        result = np.empty(inner.size + len(z))
        assign(result[: inner.size], inner)
        for c in range(len(z)):
            result[inner.size + c] = self.scale * total(z[c])
        return result
