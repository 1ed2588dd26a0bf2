"""A convolution in NumPy, for the solvers of other libraries."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.base import Products

if TYPE_CHECKING:
    from benchmark_utils.operators.convolution import Convolution


def _windows(design: "Convolution", length: int, count: int, dtype: Any = float) -> Array:
    """Runs of each signal, a sample apart. The first starts with the earliest that the first prediction reads."""
    start = design.shift - design.taps + 1
    signals = design.excerpt(start, start + count + length - 1).astype(dtype, copy=False)
    return sliding_window_view(signals, length, axis=2)


def lag_matrix(design: "Convolution", rows: Array | None = None) -> Array:
    """A row for each prediction, or for those marked in `rows`, and a column for each channel and tap."""
    windows = _windows(design, design.taps, design.samples)[..., ::-1].transpose(0, 2, 1, 3)
    chosen = windows if rows is None else windows[rows.reshape(len(windows), -1)]
    return np.ascontiguousarray(chosen).reshape(-1, design.size // design.outputs)


def products(design: "Convolution", dtype: Any) -> Products:
    """Overlap-save on stored spectra, with one matrix product per frequency to mix the channels."""
    (outputs, channels, taps), signals, samples = design.shape, len(design.signals), design.samples
    whole = scipy.fft.next_fast_len(samples + taps - 1, real=True)
    length = min(whole, 2 ** math.ceil(math.log2(max(6 * taps, 256))))
    hop, size = length - taps + 1, outputs * channels * taps
    blocks = -(-samples // hop)
    windows = _windows(design, length, (blocks - 1) * hop + 1, dtype)[:, :, ::hop]
    spectra = scipy.fft.rfft(windows).transpose(0, 2, 1, 3).reshape(signals * blocks, channels, -1)
    # With one channel there is nothing to mix, and broadcasting is faster.
    spectra = spectra[:, 0] if channels == 1 else np.ascontiguousarray(spectra.transpose(2, 1, 0))
    residuals = np.zeros((outputs, signals, blocks * hop), dtype)
    frames = np.zeros((outputs, signals * blocks, length), dtype)

    def forward(x: Array) -> Array:
        w = scipy.fft.rfft(x[:size].reshape(design.shape), length)
        mixed = (
            w * spectra if channels == 1 else (np.ascontiguousarray(w.transpose(2, 0, 1)) @ spectra).transpose(1, 2, 0)
        )
        z = scipy.fft.irfft(mixed, length)[..., taps - 1 :].reshape(outputs, signals, -1)[..., :samples]
        z = z.reshape(outputs, -1)
        return z + design.bias_scale * x[size:, None] if design.intercept else z

    def adjoint(z: Array) -> Array:
        residuals[..., :samples] = z.reshape(outputs, signals, samples)
        frames[..., taps - 1 :] = residuals.reshape(outputs, -1, hop)
        r = scipy.fft.rfft(frames).conj()
        if channels == 1:
            mixed = (r * spectra).sum(axis=1)
        else:
            mixed = (spectra @ np.ascontiguousarray(r.transpose(2, 1, 0))).transpose(2, 1, 0)
        gradient = scipy.fft.irfft(mixed.conj(), length)[..., :taps].ravel()
        return np.concatenate([gradient, design.bias_scale * z.sum(axis=1)]) if design.intercept else gradient

    return Products(forward, adjoint)
