"""Multichannel convolution, as a linear map of the kernel."""

import dataclasses
from typing import Any

import numpy as np

from benchmark_utils.axes import CHANNEL, TAP, Axis
from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.threads import share
from benchmark_utils.losses import Loss
from benchmark_utils.operators.base import Design, Operator, Route, positive_roots
from benchmark_utils.operators.convolution import centring, choice, folds, gram, numpy_form, preconditioner
from benchmark_utils.operators.convolution.direct import DirectConvolution
from benchmark_utils.operators.convolution.passes import WithIntercept, cheapest_pass, fastest_operator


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
    kind = "convolution"
    is_mean = True

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.outputs, self.signals.shape[1], self.taps

    @property
    def output_shape(self) -> tuple[int, int]:
        return self.outputs, len(self.signals) * self.samples

    @property
    def axes(self) -> tuple[Axis, ...]:
        return CHANNEL, CHANNEL, TAP

    @property
    def unknowns(self) -> int:
        return self.size + self.intercept * self.outputs

    def solution(self, x: Vector) -> dict[str, Array]:
        kernel = x[: self.size].reshape(self.shape)
        if not self.intercept:
            return {"x": kernel}
        level = (kernel.sum(axis=2) * self.means).sum(axis=1)
        return {"x": kernel, "intercept": self.bias_scale * x[self.size :] + self.offsets - level}

    @property
    def notes(self) -> dict[str, Any]:
        return {"shift": self.shift}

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

    def prepare(self, narrow: bool = False, build: Any = fastest_operator) -> Operator:
        operator = build(self.signals, self.outputs, self.taps, self.shift, self.samples)
        return WithIntercept(inner=operator, scale=self.bias_scale) if self.intercept else operator

    def route(self, loss: Loss, weights: Array | None, narrow: bool, horizon: float) -> Route:
        if not (loss.is_quadratic and (plan := gram.plan(self, weights, horizon))):
            return super().route(loss, weights, narrow, horizon)
        return gram.route(self, gram.sums_of(self, loss.targets, weights), plan, self.without_set_up())

    def without_set_up(self) -> Operator:
        """Direct sums, whatever the kernel's length."""
        return self.prepare(build=DirectConvolution)

    # Each of these answers has a file of its own.
    centred = centring.centred
    folds = folds.kernel_folds
    default_solver = choice.default_solver
    last_resort = choice.last_resort
    preconditioner = preconditioner.for_hessian
    in_numpy = numpy_form.products

    def block(self, index: int, count: int, targets: Array2D) -> tuple[Design, Array2D]:
        lo, hi = share(self.samples, index, count)
        targets = targets.reshape(len(targets), -1, self.samples)[:, :, lo:hi]
        return self._between(lo, hi), targets.reshape(len(targets), -1)

    def _between(self, lo: int, hi: int) -> "Convolution":
        """The predictions from `lo` to `hi` in every signal."""
        first = max(lo + self.shift - self.taps + 1, 0)
        signals = np.ascontiguousarray(self.signals[:, :, first : max(hi + self.shift, 0)])
        return dataclasses.replace(self, signals=signals, samples=hi - lo, shift=self.shift + lo - first)
