"""Convolution by FFT on overlapping blocks, whose spectra are stored. Best for long kernels."""

from typing import Any, NamedTuple

import numpy as np
import rocket_fft

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import inlined, jit, kernel
from benchmark_utils.compiler.lanes import (
    COMPLEXES,
    aligned,
    aligned_empty,
    complex_products,
    imaginary,
    load,
    pair,
    real,
    same,
    store,
    swap_neighbours,
)
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.linalg.vectors import add_to, assign, copy_window, fill, scaled
from benchmark_utils.operators.base import Operator


class Blocks(NamedTuple):
    """Each block reads `length` inputs, and its last `hop` outputs are free of wrap-around."""

    length: int
    hop: int
    samples: int
    per_signal: int
    total: int
    # Blocks handled together: the FFT vectorises across them.
    batch: int
    channels: int
    # The frequencies of a block, rounded up to whole registers.
    width: int


@jit
def _rfft_rows(values: Array, spectra: Array, conjugate: bool) -> None:
    """Not normalised. A `conjugate` spectrum turns products into correlations. Its rows may be longer than needed."""
    rocket_fft.r2c(values, spectra[:, : values.shape[1] // 2 + 1], np.ones(1, np.int64), not conjugate, 1.0, 1)


@jit
def _irfft_rows(spectra: Array, values: Array, conjugate: bool) -> None:
    rocket_fft.c2r(spectra[:, : values.shape[1] // 2 + 1], values, np.ones(1, np.int64), conjugate, 1.0, 1)


@kernel
def _outputs_of(block: int, blocks: Blocks) -> tuple[int, int]:
    signal, start = block // blocks.per_signal, block % blocks.per_signal * blocks.hop
    return signal * blocks.samples + start, signal * blocks.samples + min(start + blocks.hop, blocks.samples)


@jit
def _work_space(rows: int, blocks: Blocks) -> tuple[Array2D, Array]:
    """Room for this many blocks, in time and in frequency."""
    spectra = aligned(np.empty(rows * blocks.width + COMPLEXES, np.complex128)).reshape(rows, blocks.width)
    for row in range(rows):
        # No transform writes the spare lanes.
        fill(spectra[row, -COMPLEXES:], 0.0)
    return np.empty((rows, blocks.length)), spectra


@inlined
def _add_product(total: Any, a: Any, b: Any) -> Any:
    """A sum of complex products is kept as (re·re, im·im) and (re·im, im·re), so a term costs two instructions."""
    return total + pair(a * b, a * swap_neighbours(b))


@inlined
def _store_sum(out: Array, offset: int, total: Any, adding: bool) -> None:
    value = complex_products(real(total), imaginary(total))
    store(out, offset, value + load(out, offset) if adding else value)


@kernel
def _mix(
    out: Array, spectra: Array, other: Array, count: int, count_step: int, terms: int, term_step: int, adding: bool
) -> None:
    """At each frequency, `out[i, c] = Σ spectra[i * count_step + k * term_step] * other[k, c]` over `k < terms`.

    `out` and `other` have a row per pair of indices. `spectra` is (frequencies / COMPLEXES, rows, COMPLEXES), so
    that it streams from memory in order. Four values of `i` share each load of `other`.
    With `adding`, the sums are added to `out`.
    """
    width, outputs = out.shape[1], len(out) // count
    for tile in range(len(spectra)):
        x, frequency = spectra[tile], tile * COMPLEXES
        for i in range(0, count, 4):
            spare = count - 1 - i
            i1, i2, i3 = min(1, spare) * count_step, min(2, spare) * count_step, min(3, spare) * count_step
            for c in range(outputs):
                s0 = s1 = s2 = s3 = pair(same(out, 0.0), same(out, 0.0))
                for k in range(terms):
                    factor, row = load(other, (k * outputs + c) * width + frequency), i * count_step + k * term_step
                    s0 = _add_product(s0, load(x, row * COMPLEXES), factor)
                    s1 = _add_product(s1, load(x, (row + i1) * COMPLEXES), factor)
                    s2 = _add_product(s2, load(x, (row + i2) * COMPLEXES), factor)
                    s3 = _add_product(s3, load(x, (row + i3) * COMPLEXES), factor)
                target = (i * outputs + c) * width + frequency
                _store_sum(out, target, s0, adding)
                if spare >= 1:
                    _store_sum(out, target + outputs * width, s1, adding)
                if spare >= 2:
                    _store_sum(out, target + 2 * outputs * width, s2, adding)
                if spare >= 3:
                    _store_sum(out, target + 3 * outputs * width, s3, adding)


@kernel
def _interleave(spectra: Array, first: int, rows: Array) -> None:
    for tile in range(len(spectra)):
        for i in range(len(rows)):
            for lane in range(COMPLEXES):
                spectra[tile, first + i, lane] = rows[i, tile * COMPLEXES + lane]


@jit
def _transform_signals(part: int, parts: int, signals: Array, shift: int, blocks: Blocks, spectra: Array) -> None:
    group = max(8192 // blocks.length, 4)
    windows, transforms = _work_space(group, blocks)
    first, last = share(len(spectra), part, parts)
    for batch in range(first, last):
        rows = min(blocks.batch, blocks.total - batch * blocks.batch) * blocks.channels
        for start in range(0, rows, group):
            count = min(group, rows - start)
            for i in range(count):
                block, d = divmod(start + i, blocks.channels)
                m, position = divmod(batch * blocks.batch + block, blocks.per_signal)
                copy_window(windows[i], signals[m, d], (position + 1) * blocks.hop + shift - blocks.length)
            _rfft_rows(windows[:count], transforms[:count], False)
            _interleave(spectra[batch], start, transforms[:count])


@jit
def _store_spectra(parts: int, signals: Array, shift: int, blocks: Blocks, spectra: Array) -> None:
    spread(_transform_signals, parts, (signals, shift, blocks, spectra))


@jit
def _filter(part: int, parts: int, spectra: Array, blocks: Blocks, responses: Array, z: Array2D) -> None:
    outputs, channels = len(z), blocks.channels
    windows, products = _work_space(blocks.batch * outputs, blocks)
    first, last = share(len(spectra), part, parts)
    for batch in range(first, last):
        start = batch * blocks.batch
        count = min(blocks.batch, blocks.total - start)
        rows = count * outputs
        _mix(products[:rows], spectra[batch], responses, count, channels, channels, 1, False)
        _irfft_rows(products[:rows], windows[:rows], False)
        for row in range(rows):
            lo, hi = _outputs_of(start + row // outputs, blocks)
            assign(z[row % outputs, lo:hi], windows[row, blocks.length - blocks.hop :])


@jit
def _correlate(part: int, parts: int, spectra: Array, blocks: Blocks, z: Array2D, sums: Array) -> None:
    outputs, channels = len(z), blocks.channels
    windows, transforms = _work_space(blocks.batch * outputs, blocks)
    first, last = share(len(spectra), part, parts)
    for batch in range(first, last):
        start = batch * blocks.batch
        count = min(blocks.batch, blocks.total - start)
        for row in range(count * outputs):
            lo, hi = _outputs_of(start + row // outputs, blocks)
            copy_window(windows[row], z[row % outputs, lo:hi], blocks.hop - blocks.length)
        _rfft_rows(windows[: count * outputs], transforms[: count * outputs], True)
        _mix(sums[part], spectra[batch], transforms, channels, 1, count, channels, batch > first)


@kernel
def _taps_of(row: int, outputs: int, blocks: Blocks) -> tuple[int, int]:
    """Where in `x` the taps of a row of spectra are. Rows go by channel first, and `x` by output first."""
    taps = blocks.length - blocks.hop + 1
    d, c = divmod(row, outputs)
    start = (c * blocks.channels + d) * taps
    return start, start + taps


class OverlapSave(Operator):
    """`sums` has a part's spectra for each channel and output; `kernels` and `lags` the same rows in time."""

    spectra: Array
    sums: Array
    kernels: Array2D
    lags: Array2D
    blocks: Blocks

    def __init__(self, signals: Array, outputs: int, taps: int, shift: int, samples: int, length: int) -> None:
        hop, channels, tiles = length - taps + 1, signals.shape[1], length // 2 // COMPLEXES + 1
        per_signal = -(-samples // hop)
        total = len(signals) * per_signal
        batch = min(total, max(8192 // (length * outputs) // 4 * 4, 8 if channels > 4 else 4))
        blocks = Blocks(length, hop, samples, per_signal, total, batch, channels, tiles * COMPLEXES)
        batches = -(-total // batch)
        parts = count_parts(total * length * outputs * (1.0 + 0.2 * channels), batches // 2)
        spectra = aligned_empty((batches, tiles, batch * channels, COMPLEXES), complex)
        _store_spectra(parts, signals, shift, blocks, spectra)
        sums = aligned_empty((parts, channels * outputs, blocks.width), complex)
        sums[0] = 0.0
        kernels, lags = np.zeros((2, channels * outputs, length))
        super().__init__(spectra=spectra, sums=sums, kernels=kernels, lags=lags, blocks=blocks)

    def forward(self, x: Vector, z: Array2D) -> None:
        blocks, kernels = self.blocks, self.kernels
        taps = scaled(1.0 / blocks.length, x)
        for row in range(len(kernels)):
            lo, hi = _taps_of(row, len(z), blocks)
            assign(kernels[row, : hi - lo], taps[lo:hi])
        _rfft_rows(kernels, self.sums[0], False)
        spread(_filter, len(self.sums), (self.spectra, blocks, self.sums[0], z))

    def adjoint(self, z: Array2D) -> Vector:
        blocks, sums = self.blocks, self.sums
        spread(_correlate, len(sums), (self.spectra, blocks, z, sums))
        for part in range(1, len(sums)):
            add_to(sums[0].ravel(), 1.0, sums[part].ravel())
        _irfft_rows(sums[0], self.lags, True)
        x = np.empty(len(self.lags) * (blocks.length - blocks.hop + 1))
        for row in range(len(self.lags)):
            lo, hi = _taps_of(row, len(z), blocks)
            assign(x[lo:hi], self.lags[row])
        return scaled(1.0 / blocks.length, x)
