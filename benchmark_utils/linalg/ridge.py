"""Solving `(G + reg) x = b` for a Gram matrix `G` that may be singular, and a `b` in its range."""

from collections.abc import Callable

import numpy as np
import scipy.linalg
from scipy.linalg import lapack

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.linalg.vectors import EPSILON


def ridge_solver(gram: Array2D, sizes: Vector, reg: float) -> Callable[[Array2D], Array2D]:
    """A function of a `b` in each column. It takes over `gram`, whose diagonal was rounded at these `sizes`."""
    # So light a ridge would magnify rounding in the null space, where the answer has nothing.
    if reg <= 1e-8 * sizes.max():
        scales, tolerance = np.sqrt(np.where(sizes > 0, sizes, 1.0)), EPSILON * max(len(gram), 100)
        if (gram.diagonal() <= tolerance * sizes).all():
            return np.zeros_like
        factor, order, rank, _ = lapack.dpstrf((gram / scales / scales[:, None]).T, tolerance, 1, overwrite_a=1)
        if rank < len(gram):
            return _within_range(np.tril(factor[:, :rank]) * scales[order - 1, None], order - 1, reg)
    gram.flat[:: len(gram) + 1] += reg
    return definite_solver(gram)


def _within_range(factor: Array2D, order: Array, reg: float) -> Callable[[Array2D], Array2D]:
    """In this `order`, `G = F Fᵀ` for the tall `factor`. So for `b = F c`, `x = F (FᵀF + reg)⁻¹ c`."""
    rank = factor.shape[1]
    r = scipy.linalg.qr(np.vstack([factor, np.sqrt(reg) * np.eye(rank)]) if reg else factor, mode="raw")[1]

    def solve(b: Array2D) -> Array2D:
        c = scipy.linalg.solve_triangular(factor[:rank], b[order[:rank]], lower=True)
        return (factor @ scipy.linalg.cho_solve((r, False), c))[np.argsort(order)]

    return solve


def definite_solver(matrix: Array2D) -> Callable[[Array], Array]:
    """By a Cholesky factor, with the least damping that lets one through."""
    diagonal = np.where(matrix.diagonal() > 0, matrix.diagonal(), 1.0)
    for damping in 10.0 ** np.arange(-15, 1):
        damped = matrix.copy()
        damped.flat[:: len(matrix) + 1] += damping * diagonal
        factor, failure = lapack.dpotrf(damped.T, 1, clean=0, overwrite_a=1)
        if not failure:
            break
    return lambda b: lapack.dpotrs(factor, b, 1)[0]
