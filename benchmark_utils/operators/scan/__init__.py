"""Ptychography: the Fourier transform of a probe times each of many overlapping windows of a complex object."""

import dataclasses
from typing import Any, Self

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.operators.base import Products
from benchmark_utils.operators.scan.framed import Framed, illumination
from benchmark_utils.operators.scan.frames import Geometry
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.problem import Problem

# NumPy takes a scan in batches of about this many pixels, which stay in the cache.
_BATCH = 2**17


def floored(light: Array) -> Array:
    """Safe to divide by, where hardly any light falls."""
    return light + 0.01 * light.max()


@dataclasses.dataclass(frozen=True)
class Ptychography(Framed):
    """`z[j] = fft2(probe * x[window j])`, unitary. A window's first pixel is at the row and column `corners[j]`."""

    probe: Array
    corners: Array
    image_shape: tuple[int, int]
    kind = "scan"
    is_complex = True

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.probe[None], self.corners, *self.image_shape, 2)

    def solution(self, x: Vector) -> dict[str, Array]:
        return super().solution(x) | {"probe": self.probe}

    def illumination(self) -> Array:
        return illumination(self.geometry)

    def column_scales(self) -> Vector:
        return np.repeat(np.sqrt(floored(self.illumination())), 2)

    def default_solver(self, problem: Problem, is_repeated: bool = False) -> str:
        return "PAPGM" if isinstance(problem.penalty, TV) else "APGM"

    def with_frames(self, chosen: Any) -> Self:
        return dataclasses.replace(self, corners=self.corners[chosen])

    @property
    def numpy_batches(self) -> int:
        """Each batch returns a whole object, so it should not be much smaller than one."""
        return min(-(-self.output_shape[1] // max(_BATCH, self.size // 2)), self.max_blocks)

    def in_numpy(self, dtype: Any) -> Products:
        kind, (height, width) = np.result_type(dtype, np.complex64), self.probe.shape
        probe, conjugate = self.probe.astype(kind), self.probe.conj().astype(kind)

        def forward(x: Array) -> Array:
            waves = sliding_window_view(x.view(kind).reshape(self.shape), probe.shape)[*self.corners.T]
            waves *= probe
            return scipy.fft.fft2(waves, norm="ortho", overwrite_x=True).reshape(1, -1)

        def adjoint(z: Array) -> Array:
            waves = scipy.fft.ifft2(z.reshape(-1, height, width), norm="ortho", overwrite_x=True)
            x = np.zeros(self.shape, kind)
            waves *= conjugate
            for wave, (top, left) in zip(waves, self.corners, strict=True):
                x[top : top + height, left : left + width] += wave
            return x.ravel().view(dtype)

        return Products(forward, adjoint)
