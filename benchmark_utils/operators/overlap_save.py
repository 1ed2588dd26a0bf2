"""Convolution by FFT on overlapping blocks, whose spectra are stored. Best for long kernels."""

from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Planes, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.operators.base import Operator
from benchmark_utils.operators.fft import irfft_rows, rfft_rows
from benchmark_utils.vectors import add_to, assign, copy_window, fill


class Blocks(NamedTuple):
    """Each block reads `length` inputs, and its last `hop` outputs are free of wrap-around."""

    length: int
    hop: int
    samples: int
    per_signal: int
    # Blocks transformed in one call: the FFT vectorises across them.
    batch: int


@kernel
def _outputs_of(block: int, blocks: Blocks) -> tuple[int, int]:
    signal, start = block // blocks.per_signal, block % blocks.per_signal * blocks.hop
    return signal * blocks.samples + start, signal * blocks.samples + min(start + blocks.hop, blocks.samples)


@kernel
def _add_products(out: Array, left: Array, i: int, i_step: int, right: Array, j: int, j_step: int, count: int) -> None:
    """`out += Σ left[i + n * i_step] * right[j + n * j_step]` for `n < count`, four rows to a sweep."""
    for _ in range(count // 4):
        a0, a1, a2, a3 = left[i], left[i + i_step], left[i + 2 * i_step], left[i + 3 * i_step]
        b0, b1, b2, b3 = right[j], right[j + j_step], right[j + 2 * j_step], right[j + 3 * j_step]
        for f in range(out.size):
            out[f] += a0[f] * b0[f] + a1[f] * b1[f] + a2[f] * b2[f] + a3[f] * b3[f]
        i, j = i + 4 * i_step, j + 4 * j_step
    for n in range(count % 4):
        a0, b0 = left[i + n * i_step], right[j + n * j_step]
        for f in range(out.size):
            out[f] += a0[f] * b0[f]


@jit
def _transform_signals(part: int, parts: int, signals: Array, shift: int, blocks: Blocks, spectra: Array) -> None:
    channels = signals.shape[1]
    windows = np.empty((blocks.batch, blocks.length))
    first, last = share(len(spectra), part, parts)
    for start in range(first, last, blocks.batch):
        count = min(blocks.batch, last - start)
        for i in range(count):
            block, d = divmod(start + i, channels)
            m, position = divmod(block, blocks.per_signal)
            copy_window(windows[i], signals[m, d], (position + 1) * blocks.hop + shift - blocks.length)
        rfft_rows(windows[:count], spectra[start : start + count], False)


@jit
def _store_spectra(parts: int, signals: Array, shift: int, blocks: Blocks, spectra: Array) -> None:
    spread(_transform_signals, parts, (signals, shift, blocks, spectra))


@jit
def _filter(part: int, parts: int, spectra: Array, blocks: Blocks, responses: Array, z: Planes) -> None:
    outputs, channels = len(z), len(responses) // len(z)
    products = np.empty((blocks.batch * outputs, spectra.shape[1]), np.complex128)
    windows = np.empty((blocks.batch * outputs, blocks.length))
    first, last = share(len(spectra) // channels, part, parts)
    for start in range(first, last, blocks.batch):
        rows = min(blocks.batch, last - start) * outputs
        for row in range(rows):
            block, c = start + row // outputs, row % outputs
            fill(products[row], 0.0)
            _add_products(products[row], spectra, block * channels, 1, responses, c * channels, 1, channels)
        irfft_rows(products[:rows], windows[:rows], False)
        for row in range(rows):
            lo, hi = _outputs_of(start + row // outputs, blocks)
            assign(z[row % outputs, lo:hi], windows[row, blocks.length - blocks.hop :])


@jit
def _correlate(part: int, parts: int, spectra: Array, blocks: Blocks, z: Planes, sums: Array) -> None:
    outputs, channels = len(z), sums.shape[1] // len(z)
    transforms = np.empty((blocks.batch * outputs, spectra.shape[1]), np.complex128)
    windows = np.empty((blocks.batch * outputs, blocks.length))
    fill(sums[part].ravel(), 0.0)
    first, last = share(len(spectra) // channels, part, parts)
    for start in range(first, last, blocks.batch):
        count = min(blocks.batch, last - start)
        for row in range(count * outputs):
            lo, hi = _outputs_of(start + row // outputs, blocks)
            copy_window(windows[row], z[row % outputs, lo:hi], blocks.hop - blocks.length)
        rfft_rows(windows[: count * outputs], transforms[: count * outputs], True)
        for d in range(channels):
            for c in range(outputs):
                _add_products(sums[part, c * channels + d], spectra, start * channels + d, channels, transforms, c, outputs, count)


class OverlapSave(Operator):
    """`spectra` has a row per block and channel; a kernel's `responses` a row per output and channel."""

    spectra: Array
    sums: Array
    blocks: Blocks
    taps: int

    def __init__(self, signals: Array, outputs: int, taps: int, shift: int, samples: int, length: int) -> None:
        hop = length - taps + 1
        blocks = Blocks(length, hop, samples, -(-samples // hop), max(8192 // (length * outputs), 4))
        count, channels, frequencies = len(signals) * blocks.per_signal, signals.shape[1], length // 2 + 1
        parts = count_parts(count * length * outputs * (1.0 + 0.2 * channels), count // 4)
        spectra = np.empty((count * channels, frequencies), np.complex128)
        _store_spectra(parts, signals, shift, blocks, spectra)
        sums = np.empty((parts, outputs * channels, frequencies), np.complex128)
        super().__init__(spectra=spectra, sums=sums, blocks=blocks, taps=taps)

    def forward(self, x: Vector, z: Planes) -> None:
        taps, length, responses = self.taps, self.blocks.length, self.sums[0]
        padded = np.zeros((len(responses), length))
        for row in range(len(padded)):
            add_to(padded[row, :taps], 1.0 / length, x[row * taps :])
        rfft_rows(padded, responses, False)
        spread(_filter, len(self.sums), (self.spectra, self.blocks, responses, z))

    def adjoint(self, z: Planes) -> Vector:
        taps, length, sums = self.taps, self.blocks.length, self.sums
        spread(_correlate, len(sums), (self.spectra, self.blocks, z, sums))
        for part in range(1, len(sums)):
            add_to(sums[0].ravel(), 1.0, sums[part].ravel())
        lags = np.empty((sums.shape[1], length))
        irfft_rows(sums[0], lags, True)
        result = np.zeros(len(lags) * taps)
        for row in range(len(lags)):
            add_to(result[row * taps : (row + 1) * taps], 1.0 / length, lags[row])
        return result
