"""Ptychography: the Fourier transform of a probe times each of many overlapping windows of a complex object."""

import dataclasses
from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector, as_vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.compiler.threads import share
from benchmark_utils.linalg.moduli import stretched
from benchmark_utils.linalg.vectors import add_to, largest_magnitude
from benchmark_utils.losses import Amplitude, Loss
from benchmark_utils.operators.base import Design, Operator, stencil_of
from benchmark_utils.operators.frames import NOTHING, Measured, Mode, Scan, scan_for, sweep
from benchmark_utils.operators.precisions import TwoPrecisions
from benchmark_utils.penalties.base import Penalty


@dataclasses.dataclass(frozen=True)
class Ptychography(Design):
    """`z[j] = fft2(probe * x[window j])`, unitary. A window's first pixel is at the row and column `corners[j]`."""

    probe: Array
    corners: Array
    image_shape: tuple[int, int]
    is_complex = True

    @property
    def shape(self) -> tuple[int, ...]:
        return self.image_shape

    @property
    def output_shape(self) -> tuple[int, int]:
        return 2, len(self.corners) * self.probe.size

    @property
    def max_blocks(self) -> int:
        return len(self.corners)

    def solution(self, x: Vector) -> dict[str, Array]:
        return super().solution(x) | {"probe": self.probe}

    def illumination(self) -> Array:
        """The light that falls on each pixel: the diagonal, and all, of `AᵀA`."""
        return _illumination(np.abs(self.probe) ** 2, self.corners, *self.image_shape)

    def column_scales(self) -> Vector:
        light = self.illumination()
        return np.repeat(np.sqrt(light + 0.01 * light.max()), 2)

    def prepare(self, narrow: bool = False) -> Operator:
        return Frames(**self._fields(NOTHING, np.float64))

    def fused(self, loss: Amplitude, weights: Array | None, narrow: bool) -> Operator:
        """An operator for this loss and these weights alone, which stores no predictions."""
        measured = Measured(loss.targets[0], np.empty(0) if weights is None else as_vector(weights), loss.beta)
        exact = FusedFrames(**self._fields(measured, np.float64))
        return TwoPrecisions(exact, FusedFrames(**self._fields(measured, np.float32)), self.size) if narrow else exact

    def block(self, index: int, count: int, targets: Array2D) -> tuple[Design, Array2D]:
        (lo, hi), size = share(len(self.corners), index, count), self.probe.size
        return dataclasses.replace(self, corners=self.corners[lo:hi]), targets[:, lo * size : hi * size]

    def _fields(self, measured: Measured, dtype: Any) -> dict[str, Any]:
        scan = scan_for(self.probe, self.corners, self.image_shape, dtype)
        return {"scan": scan, "measured": measured, "light": np.abs(self.probe) ** 2}


@jit
def _illumination(light: Array2D, corners: Array, height: int, width: int) -> Array2D:
    result = np.zeros((height, width))
    for top, left in corners:
        for i in range(len(light)):
            add_to(result[top + i, left : left + light.shape[1]], 1.0, light[i])
    return result


class Frames(Operator):
    scan: Scan
    measured: Measured
    light: Array2D

    def forward(self, x: Vector, z: Array2D) -> None:
        sweep(self.scan, self.measured, x, z, Mode.FORWARD)

    def adjoint(self, z: Array2D) -> Vector:
        return sweep(self.scan, self.measured, z[0], z, Mode.ADJOINT)[1]

    def solve_normal(self, penalty: Penalty, b: Vector, rho: float) -> Vector:
        stencil = stencil_of(penalty, b.size)
        if rho and largest_magnitude(stencil[1:]):
            return np.empty(0)
        factors = _illumination(self.light, self.scan.corners, self.scan.height, self.scan.width).reshape(-1)
        least = 1e-12 * largest_magnitude(factors)
        for i in range(factors.size):
            factors[i] = 1.0 / max(factors[i] + rho * stencil[0], least)
        return stretched(b, factors)


class FusedFrames(Frames):
    def cost(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> float:
        return sweep(self.scan, self.measured, x, z, Mode.COST)[0]

    def pull_back(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> tuple[float, Vector]:
        return sweep(self.scan, self.measured, x, z, Mode.GRADIENT)

    def gram_times(self, loss: Loss, v: Vector, z: Array2D) -> Vector:
        zeros = Measured(self.measured.amplitudes[:0], self.measured.weights, 0.0)
        return sweep(self.scan, zeros, v, z, Mode.GRADIENT)[1]
