"""Convolution by direct sums, a tile of samples at a time. Best for short kernels."""

import numpy as np

from benchmark_utils.compiler.arrays import Array, Planes, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.operators.base import Operator
from benchmark_utils.vectors import add_to, copy_window, dot, fill, sum_of_rows

_TILE = 1024


@kernel
def _add_filtered(out: Vector, window: Vector, taps: Vector) -> None:
    """`out[t] += Σ taps[k] * window[t + last - k]`, four taps to a sweep."""
    last, grouped = taps.size - 1, taps.size // 4 * 4
    for k in range(0, grouped, 4):
        w0, w1, w2, w3, x = taps[k + 3], taps[k + 2], taps[k + 1], taps[k], window[last - k - 3 :]
        for t in range(out.size):
            out[t] += w0 * x[t] + w1 * x[t + 1] + w2 * x[t + 2] + w3 * x[t + 3]
    for k in range(grouped, taps.size):
        add_to(out, taps[k], window[last - k :])


@kernel
def add_correlation(taps: Vector, window: Vector, z: Vector) -> None:
    """`taps[k] += Σ z[t] * window[t + last - k]`: the adjoint of filtering."""
    last, grouped = taps.size - 1, taps.size // 4 * 4
    for k in range(0, grouped, 4):
        s0 = s1 = s2 = s3 = 0.0
        x = window[last - k - 3 :]
        for t in range(z.size):
            s0 += z[t] * x[t]
            s1 += z[t] * x[t + 1]
            s2 += z[t] * x[t + 2]
            s3 += z[t] * x[t + 3]
        taps[k + 3] += s0
        taps[k + 2] += s1
        taps[k + 1] += s2
        taps[k] += s3
    for k in range(grouped, taps.size):
        taps[k] += dot(z, window[last - k :])


@kernel
def _sweep(
    part: int, parts: int, signals: Array, shift: int, kernels: Array, z: Planes, windows: Planes, is_adjoint: bool
) -> None:
    w = kernels[part if is_adjoint else 0]
    samples, taps = z.shape[1] // len(signals), w.shape[2]
    tiles = -(-samples // _TILE)
    first, last = share(len(signals) * tiles, part, parts)
    for tile in range(first, last):
        m, start = tile // tiles, tile % tiles * _TILE
        size = min(_TILE, samples - start)
        window, lo = windows[part, : size + taps - 1], m * samples + start
        for d in range(signals.shape[1]):
            copy_window(window, signals[m, d], start + shift - taps + 1)
            for c in range(len(z)):
                if is_adjoint:
                    add_correlation(w[c, d], window, z[c, lo : lo + size])
                    continue
                if d == 0:
                    fill(z[c, lo : lo + size], 0.0)
                _add_filtered(z[c, lo : lo + size], window, w[c, d])


@jit
def _apply(signals: Array, shift: int, kernels: Planes, z: Planes, parts: int, is_adjoint: bool) -> None:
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

    def forward(self, x: Vector, z: Planes) -> None:
        _apply(self.signals, self.shift, x.reshape(1, -1), z, self.parts, False)

    def adjoint(self, z: Planes) -> Vector:
        partial = np.zeros((self.parts, self.size))
        _apply(self.signals, self.shift, partial, z, self.parts, True)
        return sum_of_rows(partial)
