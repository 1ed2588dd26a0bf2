"""The operators as a NumPy and SciPy expert would write them, for the solvers of other libraries."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.operators.base import Design
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.diffraction import CodedDiffraction
from benchmark_utils.operators.matrix import Matrix


class Products(NamedTuple):
    forward: Callable[[Array], Array]
    adjoint: Callable[[Array], Array]


def padded_signals(design: Convolution, length: int) -> Array:
    """`length` samples of each signal, starting with the earliest that the first prediction reads."""
    signals, start = design.signals, design.shift - design.taps + 1
    padded = np.zeros((*signals.shape[:2], length))
    lo, hi = max(start, 0), min(start + length, signals.shape[2])
    if lo < hi:
        padded[:, :, lo - start : hi - start] = signals[:, :, lo:hi]
    return padded


def lag_matrix(design: Convolution) -> Array:
    """A row per prediction; a column per channel and tap, then one of ones for an intercept."""
    (_, channels, taps), rows = design.shape, design.output_shape[1]
    windows = sliding_window_view(padded_signals(design, design.samples + taps - 1), taps, axis=2)
    matrix = windows[..., ::-1].transpose(0, 2, 1, 3).reshape(rows, channels * taps)
    return np.column_stack([matrix, np.ones(rows)]) if design.intercept else np.ascontiguousarray(matrix)


@functools.singledispatch
def products(design: Design) -> Products:
    raise NotImplementedError


@products.register
def _(design: Convolution) -> Products:
    """Overlap-save on stored spectra, with one matrix product per frequency to mix the channels."""
    (outputs, channels, taps), signals, samples = design.shape, len(design.signals), design.samples
    whole = scipy.fft.next_fast_len(samples + taps - 1, real=True)
    length = min(whole, 2 ** math.ceil(math.log2(max(6 * taps, 256))))
    hop, size = length - taps + 1, outputs * channels * taps
    blocks = -(-samples // hop)
    windows = sliding_window_view(padded_signals(design, blocks * hop + taps - 1), length, axis=2)[:, :, ::hop]
    spectra = scipy.fft.rfft(windows).transpose(0, 2, 1, 3).reshape(signals * blocks, channels, -1)
    # With one channel there is nothing to mix, and broadcasting is faster.
    spectra = spectra[:, 0] if channels == 1 else np.ascontiguousarray(spectra.transpose(2, 1, 0))
    residuals = np.zeros((outputs, signals, blocks * hop))
    frames = np.zeros((outputs, signals * blocks, length))

    def forward(x: Array) -> Array:
        w = scipy.fft.rfft(x[:size].reshape(design.shape), length)
        mixed = (
            w * spectra if channels == 1 else (np.ascontiguousarray(w.transpose(2, 0, 1)) @ spectra).transpose(1, 2, 0)
        )
        z = scipy.fft.irfft(mixed, length)[..., taps - 1 :].reshape(outputs, signals, -1)[..., :samples]
        return z.reshape(outputs, -1) + x[size:, None] if design.intercept else z.reshape(outputs, -1)

    def adjoint(z: Array) -> Array:
        residuals[..., :samples] = z.reshape(outputs, signals, samples)
        frames[..., taps - 1 :] = residuals.reshape(outputs, -1, hop)
        r = scipy.fft.rfft(frames).conj()
        if channels == 1:
            mixed = (r * spectra).sum(axis=1)
        else:
            mixed = (spectra @ np.ascontiguousarray(r.transpose(2, 1, 0))).transpose(2, 1, 0)
        gradient = scipy.fft.irfft(mixed.conj(), length)[..., :taps].ravel()
        return np.concatenate([gradient, z.sum(axis=1)]) if design.intercept else gradient

    return Products(forward, adjoint)


@products.register
def _(design: Matrix) -> Products:
    matrix = design.planes.reshape(-1, design.unknowns)
    return Products(lambda x: (matrix @ x).reshape(design.output_shape), lambda z: z.ravel() @ matrix)


@products.register
def _(design: Blur) -> Products:
    response, shape = design.frequency_response(), design.shape
    conjugate = response.conj()

    def filtered(image: Array, gain: Array) -> Array:
        return scipy.fft.irfft2(scipy.fft.rfft2(image.reshape(shape)) * gain, shape, overwrite_x=True).ravel()

    return Products(lambda x: filtered(x, response)[None], lambda z: filtered(z, conjugate))


@products.register
def _(design: CodedDiffraction) -> Products:
    """Predictions stay complex here."""
    masks, conjugates = design.masks, design.masks.conj()

    def forward(x: Array) -> Array:
        return scipy.fft.fft2(masks * x.reshape(design.shape), norm="ortho", overwrite_x=True).reshape(1, -1)

    def adjoint(z: Array) -> Array:
        return (conjugates * scipy.fft.ifft2(z.reshape(masks.shape), norm="ortho")).real.sum(axis=0).ravel()

    return Products(forward, adjoint)
