"""`AᵀA` and `Aᵀy` of a convolution in NumPy."""

import dataclasses
from typing import NamedTuple, cast

import numpy as np

from benchmark_utils.adapter.needs import Need
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.data.sizes import available_memory
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.convolution.numpy_form import lag_matrix
from benchmark_utils.problem import Problem

ROOM = Need(
    "room in memory for the normal equations",
    lambda problem: 48 * (problem.design.size / problem.design.shape[0]) ** 2 < available_memory(),
)
# The lag matrix is built in pieces of about this many numbers, which stay in the cache.
_PIECE = 2**18


def from_lags(design: Convolution, rows: Array, weights: Array | None) -> tuple[Array, Array]:
    """`AᵀWA` and `rows @ A`, by matrix products."""
    size, shaped = design.size // design.outputs, rows.reshape(len(rows), len(design.signals), -1)
    gram, sums, span = np.zeros((size, size)), np.zeros((len(rows), size)), max(_PIECE // size, 2 * size)
    for m in range(len(design.signals)):
        for lo in range(0, design.samples, span):
            count, first = min(span, design.samples - lo), m * design.samples + lo
            piece = dataclasses.replace(
                design, signals=design.signals[m : m + 1], samples=count, shift=design.shift + lo
            )
            # Built as its transpose, the matrix is copied along time.
            padded = piece.excerpt(piece.shift - design.taps + 1, piece.shift + count)[0]
            lags = np.lib.stride_tricks.sliding_window_view(padded, count, axis=1)[:, ::-1].reshape(size, count).copy()
            sums += shaped[:, m, lo : lo + count] @ lags.T
            if weights is not None and (weights[first : first + count] != 1).any():
                lags *= np.sqrt(weights[first : first + count])
            gram += lags @ lags.T
    return gram, sums


def from_correlations(design: Convolution, rows: Array, weights: Array | None) -> tuple[Array, Array]:
    """The same by FFT: the Toeplitz matrix of all windows, mended by the few whose weight is not one."""
    (count, channels, length), taps = design.signals.shape, design.taps
    every = Convolution(design.signals, taps, length + taps - 1, channels + len(rows))
    lo, hi = np.clip([design.shift, design.shift + design.samples], 0, every.samples)
    inside = np.s_[..., lo - design.shift : hi - design.shift] if lo < hi else np.s_[..., :0]
    stacked, excess = np.zeros((every.outputs, count, every.samples)), np.full((count, every.samples), -1.0)
    stacked[:channels, :, :length] = design.signals.transpose(1, 0, 2)
    stacked[channels:, :, lo:hi] = rows.reshape(len(rows), count, -1)[inside]
    excess[:, lo:hi] += 1.0 if weights is None else weights.reshape(count, -1)[inside]
    sums = every.in_numpy(np.float64).adjoint(stacked).reshape(-1, channels, taps)

    lags = np.concatenate([sums[:channels, :, :0:-1].transpose(1, 0, 2), sums[:channels]], axis=2)
    toeplitz = np.lib.stride_tricks.sliding_window_view(lags, taps, axis=2)[:, :, ::-1]
    odd = lag_matrix(every, excess != 0)
    gram = toeplitz.transpose(0, 2, 1, 3).reshape(channels * taps, -1) + (odd.T * excess[excess != 0]) @ odd
    return gram, sums[channels:].reshape(len(rows), -1)


class Equations(NamedTuple):
    """Of the mean loss, with the intercepts eliminated: they are `levels - kernel @ means`."""

    gram: Array
    sums: Array
    means: Array
    levels: Array


def normal_equations(problem: Problem, form: str | None) -> Equations:
    design, rows, weights = cast(Convolution, problem.design), problem.loss.targets, problem.weights
    if weights is not None and not ((weights == 0) | (weights == 1)).all():
        rows = rows * weights
    if design.intercept:
        rows = np.vstack([rows, np.ones(rows.shape[1]) if weights is None else weights])
    form = form or ("lags" if design.taps <= 8 or design.size <= design.outputs**2 else "correlations")
    gram, sums = (from_lags if form == "lags" else from_correlations)(design, rows, weights)
    gram, sums = problem.weight * gram, problem.weight * sums
    if not design.intercept:
        return Equations(gram, sums, np.zeros(len(gram)), np.zeros(design.outputs))
    means, levels = sums[-1], problem.weight * rows[:-1].sum(axis=1)
    return Equations(gram - np.outer(means, means), sums[:-1] - np.outer(levels, means), means, levels)
