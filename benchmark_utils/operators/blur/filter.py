"""A blur as an operator: a product in the Fourier domain, for each colour."""

from typing import Any

import numpy as np

from benchmark_utils.compiler import pages
from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.fourier.stacks import Mode, Volume, empty_response, filter_stack, volume_for
from benchmark_utils.linalg.vectors import EPSILON
from benchmark_utils.operators.base import Operator, stencil_of
from benchmark_utils.penalties.base import Penalty


def wrap_around(psf: Array, image: Array) -> None:
    """Add the blur of a point at the first pixel."""
    _add_wrapped(np.array(psf, float, ndmin=3, order="C"), image.reshape(-1, *image.shape[-2:]))


@jit
def _add_wrapped(psf: Array, stack: Array) -> None:
    (planes, rows, columns), (depth, height, width) = psf.shape, stack.shape
    for k, i, j in np.ndindex(psf.shape):
        stack[(k - planes // 2) % depth, (i - rows // 2) % height, (j - columns // 2) % width] += psf[k, i, j]


def transformed(psf: Array, extent: tuple[int, ...], dtype: Any) -> tuple[Volume, Array]:
    """The plans for images of this extent, and the blur's spectrum."""
    volume, point = volume_for(extent, dtype), np.zeros(extent, dtype)
    wrap_around(psf, point)
    filter_stack(volume, point.ravel(), point.ravel(), response := empty_response(volume), Mode.KEEP)
    return volume, response


@jit
def _filter_colours(volume: Volume, pixels: int, source: Vector, target: Vector, response: Array, mode: Mode) -> None:
    colours = source.size // pixels
    if colours == 1:
        return filter_stack(volume, source, target, response, mode)
    plane = pages.empty(pixels)
    for c in range(colours):
        for i in range(pixels):
            plane[i] = source[i * colours + c]
        filter_stack(volume, plane, plane, response, mode)
        for i in range(pixels):
            target[i * colours + c] = plane[i]


class Filter(Operator):
    """Once they have been needed, `stencil` is the spectrum of `KᵀK`, and `inverse` that of `(AᵀA + rho KᵀK)⁻¹`."""

    volume: Volume
    pixels: int
    response: Array
    stencil: Array
    inverse: Array
    rho: float

    def __init__(self, psf: Array, extent: tuple[int, ...]) -> None:
        volume, response = transformed(psf, extent, np.float64)
        unknown = {"stencil": response[:0], "inverse": response[:0], "rho": np.nan}
        super().__init__(volume=volume, pixels=int(np.prod(extent)), response=response, **unknown)

    def forward(self, x: Vector, z: Array2D) -> None:
        _filter_colours(self.volume, self.pixels, x, z[0], self.response, Mode.FORWARD)

    def adjoint(self, z: Array2D) -> Vector:
        x = pages.empty(z.size)
        _filter_colours(self.volume, self.pixels, z[0], x, self.response, Mode.ADJOINT)
        return x

    def solve_normal(self, penalty: Penalty, b: Vector, rho: float) -> Vector:
        if not self.stencil.size:
            self.stencil, self.inverse = pages.empty(self.response.shape), pages.zeros(self.response.shape)
            column = stencil_of(penalty, b.size)[:: b.size // self.pixels].copy()
            filter_stack(self.volume, column, column, self.stencil, Mode.KEEP)
        if rho != self.rho:
            self.rho, gains, lanes = rho, self.response.reshape(-1), self.response.shape[3]
            stencil, inverse = self.stencil.reshape(-1), self.inverse.reshape(-1)
            # This keeps the solution finite where the blur and the stencil both vanish.
            least = EPSILON**2 * (1e4 * gains[0] ** 2 + rho) + 1e-300
            for start in range(0, gains.size, 2 * lanes):
                for i in range(start, start + lanes):
                    inverse[i] = 1.0 / max(gains[i] ** 2 + gains[i + lanes] ** 2 + rho * stencil[i], least)
        x = pages.empty(b.size)
        _filter_colours(self.volume, self.pixels, b, x, self.inverse, Mode.FORWARD)
        return x
