"""The normal equations of a dense matrix, solved for any weight from one eigendecomposition.

With `M = KᵀK` and `A M⁻¹ Aᵀ = U Λ Uᵀ`, Woodbury's identity inverts `AᵀA + rho M` as `(M⁻¹ - Wᵀ (Λ + rho)⁻¹ W) / rho`,
where `W = Uᵀ A M⁻¹`. That cancels digits, so it preconditions conjugate gradients, which then take one step.
"""

import math
from typing import Any

import numpy as np
import rocket_fft
import scipy.fft
import scipy.linalg

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.linalg.products import add_rows, multiply
from benchmark_utils.operators.base import Design, Route, stencil_of
from benchmark_utils.operators.matrix.stored import StoredMatrix
from benchmark_utils.penalties.base import Penalty
from benchmark_utils.problem import Problem

# The longest shorter side. The set-up cannot be interrupted, and grows as its cube.
_LARGEST = 2048


def is_invertible(problem: Problem) -> bool:
    design: Any = problem.design
    is_plain = design.kind == "matrix" and design.is_dense and len(design.shape) <= 3 and problem.penalty.is_stencil
    return is_plain and problem.loss.is_quadratic and _rank(design) <= _LARGEST


def _rank(design: Design) -> int:
    return min(math.prod(design.output_shape), design.size)


def with_inverse(problem: Problem) -> Route:
    with best_threads(0):
        operator = InvertedDense(problem.design, problem.weights, problem.penalty)
    # Products of matrices do about sixteen times the work of a pass in the same time.
    rank, entries = _rank(problem.design), math.prod(problem.design.output_shape) * problem.design.size
    costs = rank / 16 * (3 + 8 * rank**2 / entries), 1 + rank * problem.design.size / entries
    return Route(operator, operator, None, problem.design.output_shape, True, *costs)


class InvertedDense(StoredMatrix):
    """`gains` is the spectrum of `M⁻¹`. Every unknown is taken as a volume."""

    gains: Array
    modes: Array2D
    eigenvalues: Vector

    def __init__(self, design: Any, weights: Array | None, penalty: Penalty) -> None:
        shape = (1, 1, *design.shape)[-3:]
        symbol = scipy.fft.rfftn(stencil_of(penalty, design.size).reshape(shape)).real
        # Total variation leaves the mean to the data.
        symbol[0, 0, 0] = symbol[0, 0, 0] if symbol[0, 0, 0] > 1e-9 else symbol.flat[1:].min(initial=1.0)
        rows = design.planes if weights is None else (design.planes * np.sqrt(weights)[:, None])[:, weights > 0]
        rows = rows.reshape(-1, design.size)
        if len(rows) > design.size:
            rows = scipy.linalg.qr(rows, mode="raw")[1]
        spectra = scipy.fft.rfftn(rows.reshape(-1, *design.shape), design.shape) / symbol
        smoothed = scipy.fft.irfftn(spectra, design.shape).reshape(rows.shape)
        eigenvalues, vectors = np.linalg.eigh(smoothed @ rows.T)
        inverse = {"gains": 1 / symbol, "modes": vectors.T @ smoothed, "eigenvalues": np.maximum(eigenvalues, 0.0)}
        super().__init__(design.planes, **inverse)

    def precondition_normal(self, penalty: Penalty, b: Vector, rho: float) -> Vector:
        (depth, height, _), axes = self.gains.shape, np.arange(3)
        result, spectrum = np.empty(b.size), np.empty(self.gains.shape, np.complex128)
        rocket_fft.r2c(b.reshape(depth, height, -1), spectrum, axes, True, 1.0, 1)
        flat, gains = spectrum.reshape(-1), self.gains.reshape(-1)
        for i in range(flat.size):
            flat[i] *= gains[i]
        rocket_fft.c2r(spectrum, result.reshape(depth, height, -1), axes, False, 1.0 / b.size, 1)
        amounts = np.empty(len(self.modes))
        multiply(self.modes, b, amounts)
        for i in range(amounts.size):
            amounts[i] /= -self.eigenvalues[i] - max(rho, 1e-12 * self.eigenvalues[-1])
        add_rows(self.modes, amounts, result)
        return result
