"""Two-dimensional convolution with a known blur, periodic at the borders."""

import dataclasses
from typing import Any

import numpy as np
import scipy.fft

from benchmark_utils import srgb
from benchmark_utils.compiler import pages
from benchmark_utils.compiler.arrays import Array, Array2D, Vector, as_vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.compiler.lanes import aligned_empty
from benchmark_utils.fourier.images import (
    Plane,
    Spectra,
    filter_image,
    plane_for,
    solve_image,
    spectrum_shape,
    write_spectrum,
)
from benchmark_utils.operators.base import Design, Operator, Products, stencil_of
from benchmark_utils.penalties.base import Penalty
from benchmark_utils.problem import Problem


@dataclasses.dataclass(frozen=True)
class Blur(Design):
    """The blur `psf` is centred on its entry `shape // 2`.

    With open borders the image is a larger scene, of which users see the `frame`. With `is_srgb` the
    unknowns are linear light, which users see encoded.
    """

    psf: Array
    shape: tuple[int, int]
    frame: tuple[slice, slice] = (slice(None), slice(None))
    is_srgb: bool = False
    kind = "blur"
    may_have_large_mean = False

    @property
    def output_shape(self) -> tuple[int, int]:
        return 1, self.size

    def solution(self, x: Vector) -> dict[str, Array]:
        light = x.reshape(self.shape)[self.frame]
        return {"x": srgb.encode(light) if self.is_srgb else light}

    def entries_of(self, shown: Array) -> Vector:
        """Beyond the frame, the scene goes on as at its edge."""
        spans = [range(side)[part] for side, part in zip(self.shape, self.frame, strict=True)]
        margins = [(span.start, side - span.stop) for side, span in zip(self.shape, spans, strict=True)]
        return as_vector(np.pad(srgb.decode(shown) if self.is_srgb else shown, margins, "edge"))

    def default_solver(self, problem: Problem, is_repeated: bool = False) -> str:
        return "ADMM" if problem.loss.is_quadratic else super().default_solver(problem)

    def impulse_response(self, dtype: Any = np.float64) -> Array:
        """The blur of a point at the image's first pixel."""
        padded = np.zeros(self.shape, dtype)
        wrap_around(self.psf, padded)
        return padded

    def frequency_response(self, dtype: Any = np.float64) -> Array:
        return scipy.fft.rfft2(self.impulse_response(dtype))

    def prepare(self, narrow: bool = False) -> Operator:
        plane = plane_for(self.shape, np.float64)
        response = aligned_empty(spectrum_shape(plane), np.float64)
        write_spectrum(plane, self.impulse_response().ravel(), response)
        return Filter(plane=plane, response=response, power=np.empty((0, 0, 0, 0)), stencil=np.empty((0, 0, 0, 0)))

    def in_numpy(self, dtype: Any) -> Products:
        response, shape = self.frequency_response(dtype), self.shape
        conjugate = response.conj()

        def filtered(image: Array, gain: Array) -> Array:
            return scipy.fft.irfft2(scipy.fft.rfft2(image.reshape(shape)) * gain, shape, overwrite_x=True).ravel()

        return Products(lambda x: filtered(x, response)[None], lambda z: filtered(z, conjugate))


@jit
def wrap_around(psf: Array, image: Array) -> None:
    """Add the blur of a point at the first pixel."""
    (rows, columns), (height, width) = psf.shape, image.shape
    for i in range(rows):
        for j in range(columns):
            image[(i - rows // 2) % height, (j - columns // 2) % width] += psf[i, j]


class Filter(Operator):
    """`power` and `stencil` are the spectra of `AᵀA` and `KᵀK`, once they have been needed."""

    plane: Plane
    response: Array
    power: Array
    stencil: Array

    def forward(self, x: Vector, z: Array2D) -> None:
        filter_image(self.plane, x, z[0], self.response, False)

    def adjoint(self, z: Array2D) -> Vector:
        x = pages.empty(z.size)
        filter_image(self.plane, z[0], x, self.response, True)
        return x

    def solve_normal(self, penalty: Penalty, b: Vector, rho: float) -> Vector:
        x = np.zeros(b.size)
        if not self.stencil.size:
            whole = np.empty_like(self.response)
            write_spectrum(self.plane, stencil_of(penalty, b.size), whole)
            self.stencil = whole[:, :, :1].copy()
            self.power = np.empty_like(self.stencil)
            for i, (re, im) in enumerate(self.response.reshape(-1, 2, whole.shape[3])):
                line = self.power.reshape(-1)[i * re.size :]
                for lane in range(re.size):
                    line[lane] = re[lane] ** 2 + im[lane] ** 2
        levels = np.zeros((len(self.power), 1, 1, self.power.shape[3]))
        solve_image(self.plane, b, x, Spectra(self.response[:0], self.power, self.stencil, levels, rho))
        return x
