"""Convolution of a picture or a stack with a known blur, periodic at the borders."""

import dataclasses
from typing import Any

import numpy as np
import scipy.fft

from benchmark_utils import srgb
from benchmark_utils.axes import CHANNEL, Axis
from benchmark_utils.compiler.arrays import Array, Vector, as_vector
from benchmark_utils.operators.base import Design, Operator, Products
from benchmark_utils.operators.blur.filter import Filter, wrap_around
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.problem import Problem


@dataclasses.dataclass(frozen=True)
class Blur(Design):
    """The blur `psf` is centred on its entry `shape // 2`. Any further axis of the image holds colours.

    With open borders the image is a larger scene, of which users see the `frame`. With `is_srgb` the
    unknowns are linear light, which users see encoded.
    """

    psf: Array
    shape: tuple[int, ...]
    frame: tuple[slice, ...] = ()
    is_srgb: bool = False
    spacings: tuple[float, ...] = ()
    kind = "blur"
    may_have_large_mean = False

    @property
    def output_shape(self) -> tuple[int, int]:
        return 1, self.size

    @property
    def extent(self) -> tuple[int, ...]:
        """The shape without the colours."""
        return self.shape[: self.psf.ndim]

    @property
    def axes(self) -> tuple[Axis, ...]:
        space = (Axis("space", spacing) for spacing in self.spacings or (1.0,) * self.psf.ndim)
        return *space, *(CHANNEL,) * (len(self.shape) - self.psf.ndim)

    @property
    def margins(self) -> list[tuple[int, int]]:
        """Along each axis, how much of the scene lies before the frame, and after it."""
        spans = [range(side)[part] for side, part in zip(self.shape, self.frame + (np.s_[:],) * 3, strict=False)]
        return [(span.start, side - span.stop) for side, span in zip(self.shape, spans, strict=True)]

    def in_view(self, x: Array) -> Array:
        return x.reshape(self.shape)[self.frame]

    def solution(self, x: Vector) -> dict[str, Array]:
        return {"x": srgb.encode(self.in_view(x)) if self.is_srgb else self.in_view(x)}

    def entries_of(self, shown: Array) -> Vector:
        """Beyond the frame, the scene goes on as at its edge."""
        return as_vector(np.pad(srgb.decode(shown) if self.is_srgb else shown, self.margins, "edge"))

    def default_solver(self, problem: Problem, is_repeated: bool = False) -> str:
        if problem.loss.name == "counts" and (isinstance(problem.penalty.bare, TV) or not problem.reg):
            return "APGM" if is_repeated else "AEM"
        return "ADMM" if problem.loss.is_quadratic else super().default_solver(problem)

    def impulse_response(self, dtype: Any = np.float64) -> Array:
        """The blur of a point at the first pixel."""
        wrap_around(self.psf, point := np.zeros(self.extent, dtype))
        return point

    def frequency_response(self, dtype: Any = np.float64) -> Array:
        return scipy.fft.rfftn(self.impulse_response(dtype))

    def prepare(self, narrow: bool = False) -> Operator:
        return Filter(self.psf, self.extent)

    def in_numpy(self, dtype: Any) -> Products:
        response, axes = self.frequency_response(dtype)[..., None], range(self.psf.ndim)
        conjugate = response.conj()

        def filtered(image: Array, gain: Array) -> Array:
            spectrum = scipy.fft.rfftn(image.reshape(*self.extent, -1), axes=axes)
            return scipy.fft.irfftn(spectrum * gain, self.extent, axes, overwrite_x=True).ravel()

        return Products(lambda x: filtered(x, response)[None], lambda z: filtered(z, conjugate))
