"""A preconditioner for deconvolution, from the signals' autocorrelation.

The Hessian is close to the block Toeplitz matrix of that autocorrelation, times the loss's curvature, plus
`reg`. Only its first few lags are estimated and factored. They define an autoregressive filter that whitens
the signals, and sliding that filter along the taps inverts the matrix at a cost linear in the taps.
"""

from typing import NamedTuple

import numpy as np

from benchmark_utils.cholesky import whitener
from benchmark_utils.compiler.arrays import Array, Planes, Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.operators.dense import add_rows, multiply
from benchmark_utils.vectors import add_to, dot, sum_of_rows

# The most lags × channels to factor, and the samples to read for each of them.
_LARGEST_FACTOR, _SAMPLES_PER_ROW = 128, 192
_EXCERPT = 1024
# Memory grows as the square of the channels, and time as their cube.
MAX_CHANNELS = 1024


class Preconditioner(NamedTuple):
    """`factor` whitens a run of consecutive taps, all channels of one tap being adjacent."""

    factor: Planes
    outputs: int
    channels: int
    taps: int
    # The curvature of an intercept.
    bias: float


@jit
def _correlate_excerpts(part: int, parts: int, signals: Array, lags: int, count: int, sums: Planes) -> None:
    """Add up lagged products over evenly spaced excerpts. The last sum is the length that they amount to."""
    n_signals, channels, samples = signals.shape
    size, taper = min(samples, _EXCERPT), np.ones(min(samples, _EXCERPT))
    if size < samples:
        # A hard cut would leak power into the weak frequencies, which matter most here.
        for t in range(size // 4):
            rise = (t + 0.5) / (size // 4)
            taper[t] = taper[size - 1 - t] = rise * rise * (3.0 - 2.0 * rise)
    excerpt, products = np.zeros((channels, size + lags)), np.empty(channels)
    first, last = share(count, part, parts)
    for index in range(first, last):
        m, start = divmod((2 * index + 1) * n_signals * (samples - size + 1) // (2 * count), samples - size + 1)
        for d in range(channels):
            row, signal = excerpt[d], signals[m, d, start:]
            for t in range(size):
                row[t] = taper[t] * signal[t]
        for lag in range(lags):
            for d in range(channels):
                multiply(excerpt, excerpt[d, lag : lag + size], products)
                add_to(sums[part, (lag * channels + d) * channels :][:channels], 1.0, products)
        sums[part, -1] += dot(taper, taper)


@jit
def autocorrelation(signals: Array, taps: int) -> Array:
    """`r[lag, d, e]`, the mean of `x[d, t + lag] * x[e, t]`, for as many lags as are worth their cost."""
    n_signals, channels, samples = signals.shape
    # Factoring should cost a few passes at most, and applying the factor a fraction of one.
    worth = min(_LARGEST_FACTOR, int(3.0 * signals.size ** (1 / 3)), max(n_signals * samples // taps, 8))
    lags, size = min(taps, max(2, worth // channels)), min(samples, _EXCERPT)
    count = min(-(-_SAMPLES_PER_ROW * max(lags * channels, 64) // size), n_signals * -(-samples // size))
    sums = np.zeros((count_parts(0.05 * count * size * lags * channels**2, count), lags * channels**2 + 1))
    spread(_correlate_excerpts, len(sums), (signals, lags, count, sums))
    totals = sum_of_rows(sums)
    return (totals[:-1] / totals[-1]).reshape(lags, channels, channels)


@jit
def factorise(r: Array, curvature: float, reg: float, outputs: int, taps: int) -> Preconditioner:
    lags, channels, _ = r.shape
    matrix = np.empty((lags * channels, lags * channels))
    for i in range(len(matrix)):
        k, d = divmod(i, channels)
        for lag in range(k + 1):
            for e in range(channels):
                matrix[i, (k - lag) * channels + e] = curvature * r[lag, e, d]
        # The small relative ridge keeps duplicated channels from making the matrix singular.
        matrix[i, i] = matrix[i, i] * (1.0 + 1e-10) + reg
    return Preconditioner(whitener(matrix)[0], outputs, channels, taps, curvature + reg)


@jit
def identity() -> Preconditioner:
    return Preconditioner(np.empty((0, 0)), 0, 0, 0, 1.0)


@jit
def precondition(p: Preconditioner, g: Vector) -> Vector:
    result, channels, taps = np.empty(g.size), p.channels, p.taps
    by_tap, whitened, solved = np.empty(taps * channels), np.empty(channels), np.empty(taps * channels)
    for c in range(p.outputs):
        first = c * channels * taps
        for d in range(channels):
            for k in range(taps):
                by_tap[k * channels + d], solved[k * channels + d] = g[first + d * taps + k], 0.0
        for end in range(channels, by_tap.size + 1, channels):
            span = min(end, len(p.factor))
            rows = p.factor[span - channels : span]
            multiply(rows, by_tap[end - span : end], whitened)
            add_rows(rows, whitened, solved[end - span : end])
        for d in range(channels):
            for k in range(taps):
                result[first + d * taps + k] = solved[k * channels + d]
    for i in range(p.outputs * channels * taps, g.size):
        result[i] = g[i] / p.bias
    return result
