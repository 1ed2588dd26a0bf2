"""An approximate inverse of a block Toeplitz matrix, at a cost linear in the taps.

Only the first few lags are factored. They define an autoregressive filter that whitens the signals, and
sliding that filter along the taps, forwards and then backwards, inverts the matrix.
"""

from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.lanes import DOUBLES, load, same, store
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.linalg.cholesky import inverse_factor, solve_with
from benchmark_utils.linalg.vectors import assign, fill, scaled

# Positions filtered at a time: four registers.
_RUN = 4 * DOUBLES


class Shape(NamedTuple):
    outputs: int
    channels: int
    taps: int
    bias_scale: float = 1.0


class Preconditioner(NamedTuple):
    """`factor` whitens a run of consecutive taps, all channels of one tap being adjacent."""

    factor: Array2D
    # The last tap's rows of `factor`, and their adjoint.
    filters: Array
    outputs: int
    taps: int
    # The curvature of whatever `factor` does not cover: the intercepts, or with no factor everything.
    bias: float


@jit
def factorise(covariance: Array2D, curvature: float, reg: float, shape: Shape) -> Preconditioner:
    matrix, channels = scaled(curvature, covariance.reshape(-1)).reshape(covariance.shape), shape.channels
    for i in range(len(matrix)):
        # The small relative ridge keeps duplicated channels from making the matrix singular.
        matrix[i, i] = matrix[i, i] * (1.0 + 1e-10) + reg
    (factor, is_definite), last = inverse_factor(matrix), len(matrix) - channels
    if not is_definite:
        return identity()
    filters = np.empty((2, channels, len(matrix)))
    for d in range(channels):
        for first in range(0, len(matrix), channels):
            for e in range(channels):
                filters[0, d, first + e] = filters[1, e, last - first + d] = factor[last + d, first + e]
    return Preconditioner(factor, filters, shape.outputs, shape.taps, curvature * shape.bias_scale**2)


@jit
def identity() -> Preconditioner:
    return Preconditioner(np.empty((0, 0)), np.empty((2, 0, 0)), 0, 0, 1.0)


@kernel
def _slide(part: int, parts: int, weights: Array2D, source: Array2D, target: Array2D, runs: int) -> None:
    """`target[i, t] = Σ weights[i, lag * channels + d] * source[d, t + lag]`, two rows at a time."""
    channels, stride = source.shape
    first, last = share(runs, part, parts)
    for t in range(first * _RUN, last * _RUN, _RUN):
        for i in range(0, channels, 2):
            j = min(i + 1, channels - 1)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = same(source, 0.0)
            for d in range(channels):
                at = d * stride + t
                for k in range(d, weights.shape[1], channels):
                    a, b = same(source, weights[i, np.uintp(k)]), same(source, weights[j, np.uintp(k)])
                    p, q = load(source, at), load(source, at + DOUBLES)
                    r, s = load(source, at + 2 * DOUBLES), load(source, at + 3 * DOUBLES)
                    a0, a1, a2, a3 = a0 + a * p, a1 + a * q, a2 + a * r, a3 + a * s
                    b0, b1, b2, b3, at = b0 + b * p, b1 + b * q, b2 + b * r, b3 + b * s, at + 1
            for row, (p, q, r, s) in ((i, (a0, a1, a2, a3)), (j, (b0, b1, b2, b3))):
                store(target[row], t, p)
                store(target[row], t + DOUBLES, q)
                store(target[row], t + 2 * DOUBLES, r)
                store(target[row], t + 3 * DOUBLES, s)


@jit
def _filter_twice(p: Preconditioner, g: Vector, early: int) -> Array2D:
    """The share of the taps after the `early` ones, in a row for each channel with the outputs end to end."""
    channels, taps, runs = p.filters.shape[1], p.taps, -(-p.outputs * p.taps // _RUN)
    rows, whitened = np.zeros((2, channels, runs * _RUN + early // 8 * 8 + 8))
    parts = count_parts(0.04 * p.filters[0].size * runs * _RUN, runs)
    for c in range(p.outputs):
        for d in range(channels):
            assign(rows[d, early + c * taps : early + (c + 1) * taps], g[(c * channels + d) * taps :])
    spread(_slide, parts, (p.filters[0], rows, whitened, runs))
    for d in range(channels):
        for start in range(0, p.outputs * taps + 1, taps):
            fill(whitened[d, start : start + early], 0.0)
    spread(_slide, parts, (p.filters[1], whitened, rows, runs))
    return rows


@jit
def precondition(p: Preconditioner, g: Vector) -> Vector:
    result, channels, taps = scaled(1.0 / p.bias, g), p.filters.shape[1], p.taps
    if not channels:
        return result
    # The first taps have too few before them for the whole filter.
    early = len(p.factor) // channels - 1
    rows, by_tap = _filter_twice(p, g, early), np.empty(early * channels)
    for c in range(p.outputs):
        first = c * channels * taps
        for d in range(channels):
            assign(result[first + d * taps : first + (d + 1) * taps], rows[d, c * taps :])
            for k in range(early):
                by_tap[k * channels + d] = g[first + d * taps + k]
        solved = solve_with(p.factor[: by_tap.size], by_tap)
        for d in range(channels):
            for k in range(early):
                result[first + d * taps + k] += solved[k * channels + d]
    return result
