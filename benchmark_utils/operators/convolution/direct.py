"""Convolution by direct sums, a tile of samples at a time. Best for short kernels."""

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.linalg.vectors import copy_window, fill, sum_of_rows
from benchmark_utils.operators.base import Operator

_TILE = 1024


@kernel
def _padded(taps: int) -> int:
    """Taps go four to a sweep over the samples; those past the last count as zero."""
    return (taps + 3) // 4 * 4


@kernel
def _add_filtered(out: Vector, window: Vector, taps: Vector) -> None:
    for k in range(0, taps.size, 4):
        left, x = taps.size - k, window[_padded(taps.size) - k - 4 :]
        w0, w1 = taps[k], taps[k + 1] if left > 1 else 0.0
        w2, w3 = taps[k + 2] if left > 2 else 0.0, taps[k + 3] if left > 3 else 0.0
        for t in range(out.size):
            out[t] += w3 * x[t] + w2 * x[t + 1] + w1 * x[t + 2] + w0 * x[t + 3]


@kernel
def _add_correlation(taps: Vector, window: Vector, z: Vector) -> None:
    for k in range(0, taps.size, 4):
        x = window[_padded(taps.size) - k - 4 :]
        s0 = s1 = s2 = s3 = 0.0
        for t in range(z.size):
            s3 += z[t] * x[t]
            s2 += z[t] * x[t + 1]
            s1 += z[t] * x[t + 2]
            s0 += z[t] * x[t + 3]
        for i, term in enumerate((s0, s1, s2, s3)):
            if k + i < taps.size:
                taps[k + i] += term


@kernel
def _sweep(
    part: int, parts: int, signals: Array, shift: int, kernels: Array, z: Array2D, windows: Array2D, is_adjoint: bool
) -> None:
    w = kernels[part if is_adjoint else 0]
    samples, taps = z.shape[1] // len(signals), _padded(w.shape[2])
    tiles = -(-samples // _TILE)
    first, last = share(len(signals) * tiles, part, parts)
    for tile in range(first, last):
        m, start = tile // tiles, tile % tiles * _TILE
        size = min(_TILE, samples - start)
        earliest, lo = start + shift - taps + 1, m * samples + start
        is_inside = earliest >= 0 and start + shift + size <= signals.shape[2]
        for d in range(signals.shape[1]):
            window = signals[m, d, earliest:] if is_inside else windows[part, : size + taps - 1]
            if not is_inside:
                copy_window(window, signals[m, d], earliest)
            for c in range(len(z)):
                if is_adjoint:
                    _add_correlation(w[c, d], window, z[c, lo : lo + size])
                    continue
                if d == 0:
                    fill(z[c, lo : lo + size], 0.0)
                _add_filtered(z[c, lo : lo + size], window, w[c, d])


@jit
def _apply(signals: Array, shift: int, kernels: Array2D, z: Array2D, parts: int, is_adjoint: bool) -> None:
    shaped = kernels.reshape(len(kernels), len(z), signals.shape[1], -1)
    windows = np.empty((parts, _TILE + shaped.shape[3] + 8))
    spread(_sweep, parts, (signals, shift, shaped, z, windows, is_adjoint))


class DirectConvolution(Operator):
    signals: Array
    size: int
    shift: int
    parts: int

    def __init__(self, signals: Array, outputs: int, taps: int, shift: int, samples: int) -> None:
        size = outputs * signals.shape[1] * taps
        parts = count_parts(0.05 * size * len(signals) * samples, len(signals) * -(-samples // _TILE))
        super().__init__(signals=signals, size=size, shift=shift, parts=parts)

    def forward(self, x: Vector, z: Array2D) -> None:
        _apply(self.signals, self.shift, x.reshape(1, -1), z, self.parts, False)

    def adjoint(self, z: Array2D) -> Vector:
        partial = np.zeros((self.parts, self.size))
        _apply(self.signals, self.shift, partial, z, self.parts, True)
        return sum_of_rows(partial)
