"""Coded diffraction: the Fourier transform of the image behind each of a few masks."""

import dataclasses
from typing import Any, Self

import numpy as np
import scipy.fft

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.base import Products
from benchmark_utils.operators.scan.framed import Framed
from benchmark_utils.operators.scan.geometry import Geometry


@dataclasses.dataclass(frozen=True)
class CodedDiffraction(Framed):
    """`z[k] = fft2(masks[k] * x) / √pixels`, for complex `masks` of shape (masks, rows, columns)."""

    masks: Array
    is_complex: bool = False

    @property
    def geometry(self) -> Geometry:
        count, height, width = self.masks.shape
        return Geometry(self.masks, np.zeros((count, 2)), height, width, 1 + self.is_complex)

    def with_frames(self, chosen: Any) -> Self:
        return dataclasses.replace(self, masks=self.masks[chosen])

    def in_numpy(self, dtype: Any) -> Products:
        masks, shape = self.masks.astype(np.result_type(dtype, np.complex64), copy=False), self.shape
        conjugates = masks.conj()

        def forward(x: Array) -> Array:
            image = (x.view(masks.dtype) if self.is_complex else x).reshape(shape)
            return scipy.fft.fft2(masks * image, norm="ortho", overwrite_x=True).reshape(1, -1)

        def adjoint(z: Array) -> Array:
            image = (conjugates * scipy.fft.ifft2(z.reshape(masks.shape), norm="ortho")).sum(axis=0).ravel()
            return image.view(dtype) if self.is_complex else image.real

        return Products(forward, adjoint)
