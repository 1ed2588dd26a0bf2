"""The steps of a scan as an expert would write them with NumPy and SciPy's FFT, for the rivals."""

from typing import Any

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg.blas import get_blas_funcs

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.scan.geometry import Geometry
from benchmark_utils.operators.scan.interpolation import BEFORE, CUBICS, TAPS


class NumpyScan:
    """Windows may move by `reach` beyond the object. Those at fractions of a pixel need margins anyway."""

    def __init__(self, geometry: Geometry, dtype: Any, reach: int = 0) -> None:
        self.kind, self._frame = np.result_type(dtype, np.complex64), geometry.probes.shape[1:]
        self._margin = reach + TAPS // 2 if reach or (geometry.corners % 1).any() else 0
        self._shape = geometry.height + 2 * self._margin, geometry.width + 2 * self._margin
        self._transfer = np.outer(*geometry.transfer).astype(self.kind)

    def padded(self, image: Array) -> Array:
        return np.pad(image, self._margin, "edge") if self._margin else image

    def empty_object(self) -> Array:
        return np.zeros(self._shape, self.kind)

    def folded(self, image: Array) -> Array:
        """The adjoint of `padded`."""
        for axis in range(2 if self._margin else 0):
            image = np.add.reduceat(image, [0, *range(self._margin + 1, self._shape[axis] - self._margin)], axis)
        return image

    def propagate(self, waves: Array, back: bool = False) -> Array:
        """It overwrites `waves`."""
        if not self._transfer.size:
            return (scipy.fft.ifft2 if back else scipy.fft.fft2)(waves, norm="ortho", overwrite_x=True)
        waves = scipy.fft.fft2(waves, overwrite_x=True)
        waves *= self._transfer.conj() if back else self._transfer
        return scipy.fft.ifft2(waves, overwrite_x=True)

    def windows(self, image: Array, corners: Array, slope_axis: int | None = None) -> Array:
        """Of a padded image, or their derivatives by their corners' row or column."""
        if not self._margin:
            return sliding_window_view(image, self._frame)[*corners.astype(int).T]
        wider = sliding_window_view(image, np.add(self._frame, TAPS - 1))[*self._firsts(corners).T]
        return self._filtered(wider, *(self._taps(corners[:, axis], axis == slope_axis) for axis in (0, 1)))

    def add_windows(self, image: Array, windows: Array, corners: Array) -> None:
        """The adjoint of `windows`."""
        if self._margin:
            wider = np.zeros((len(windows), *np.add(self._frame, 2 * TAPS - 2)), self.kind)
            wider[:, TAPS - 1 : 1 - TAPS, TAPS - 1 : 1 - TAPS] = windows
            windows = self._filtered(wider, *(self._taps(corners[:, axis])[:, ::-1].copy() for axis in (0, 1)))
        for window, (top, left) in zip(windows, self._firsts(corners), strict=True):
            image[top : top + len(window), left : left + window.shape[1]] += window

    def _firsts(self, corners: Array) -> Array:
        return np.floor(corners).astype(int) + (self._margin - BEFORE if self._margin else 0)

    def _taps(self, places: Array, are_slopes: bool = False) -> Array:
        cubics = np.polynomial.polynomial.polyder(CUBICS, are_slopes)
        return np.polynomial.polynomial.polyval(places % 1, cubics).T.astype(np.finfo(self.kind).dtype, order="C")

    def _filtered(self, windows: Array, down: Array, along: Array) -> Array:
        """A window is filtered as one row of real numbers, by BLAS. That is faster than any sum over its axes."""
        (count, height, width), axpy = windows.shape, get_blas_funcs("axpy", dtype=down.dtype)
        result, line = (
            np.zeros((count, height - TAPS + 1, width), self.kind),
            np.empty((height - TAPS + 1) * 2 * width, down.dtype),
        )
        rows = (each.reshape(count, -1).view(down.dtype) for each in (windows, result))
        for window, out, first, second in zip(*rows, down.tolist(), along.tolist(), strict=True):
            np.multiply(window[: line.size], first[0], out=line)
            for t in range(1, TAPS):
                axpy(window, line, line.size, first[t], 2 * width * t)
            for t in range(TAPS):
                axpy(line, out, line.size - 2 * TAPS + 2, second[t], 2 * t)
        return result[..., : 1 - TAPS]
