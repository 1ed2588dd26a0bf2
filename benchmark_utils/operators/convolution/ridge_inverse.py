"""The inverse Hessian of ridge regression on a kernel, from its stored Gram matrix."""

import contextlib
from collections.abc import Callable

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.linalg.ridge import ridge_solver
from benchmark_utils.operators.convolution.normal import DenseNormal


def ridge_inverse(normal: DenseNormal, reg: float) -> Callable[[Vector], Vector]:
    """Intercepts are eliminated first, so where several kernels fit alike, it leads to the shortest."""
    (column, corner), width, taps = normal.border, len(normal.matrix), normal.diagonals.windows.shape[2]
    # A tap that reads no data holds only the rounding of the others in its channel.
    sizes = normal.matrix.diagonal().reshape(-1, taps).max(axis=1).repeat(taps)
    means = column / corner
    gram = normal.matrix - np.outer(column, means) if column.size else normal.matrix.copy()
    with best_threads(0) if width > 64 else contextlib.nullcontext():
        solve = ridge_solver(gram, sizes, reg)

    def inverse(g: Vector) -> Vector:
        size = g.size // (width + (column.size > 0)) * width
        right, biases = g[:size].reshape(-1, width), g[size:]
        with best_threads(0) if size > 1024 else contextlib.nullcontext():
            kernel = solve((right - np.outer(biases, means) if column.size else right).T).T
        return np.append(kernel, biases / corner - (kernel * means).sum(axis=1) if column.size else biases)

    return inverse
