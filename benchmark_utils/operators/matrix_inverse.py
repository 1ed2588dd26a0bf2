"""The normal equations of a dense matrix, solved for any weight from one eigendecomposition.

With `M = KᵀK` and `A M⁻¹ Aᵀ = U Λ Uᵀ`, Woodbury's identity inverts `AᵀA + rho M` as `(M⁻¹ - Wᵀ (Λ + rho)⁻¹ W) / rho`,
where `W = Uᵀ A M⁻¹`. That cancels digits, so it preconditions conjugate gradients, which then take one step.
"""

import numpy as np
import scipy.fft
import scipy.linalg

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.linalg.products import add_rows, multiply
from benchmark_utils.operators.base import Design, Operator, stencil_of
from benchmark_utils.operators.blur import Blur
from benchmark_utils.operators.dense import Dense
from benchmark_utils.operators.matrix import Matrix
from benchmark_utils.operators.shortcuts import Shortcut
from benchmark_utils.penalties.base import Penalty

# The longest shorter side. The set-up cannot be interrupted, and grows as its cube.
_LARGEST = 2048


def is_invertible(design: Design, penalty: Penalty) -> bool:
    return isinstance(design, Matrix) and penalty.is_stencil and _rank(design) <= _LARGEST


def _rank(design: Matrix) -> int:
    return min(design.planes.size // design.size, design.size)


def with_inverse(design: Design, weights: Array | None, penalty: Penalty) -> Shortcut:
    assert isinstance(design, Matrix)
    with best_threads(0):
        operator = InvertedDense(design, weights, penalty)
    # Products of matrices do about sixteen times the work of a pass in the same time.
    rank, entries = _rank(design), design.planes.size
    costs = rank / 16 * (3 + 8 * rank**2 / entries), 1 + rank * design.size / entries
    return Shortcut(operator, operator, None, design.output_shape, True, *costs)


class InvertedDense(Dense):
    smoother: Operator
    modes: Array2D
    eigenvalues: Vector

    def __init__(self, design: Matrix, weights: Array | None, penalty: Penalty) -> None:
        shape = design.size // design.shape[-1], design.shape[-1]
        symbol = scipy.fft.rfft2(stencil_of(penalty, design.size).reshape(shape)).real
        # Total variation leaves the mean to the data.
        symbol[0, 0] = symbol[0, 0] if symbol[0, 0] > 1e-9 else symbol.flat[1:].min(initial=1.0)
        rows = design.planes if weights is None else (design.planes * np.sqrt(weights)[:, None])[:, weights > 0]
        rows = rows.reshape(-1, design.size)
        if len(rows) > design.size:
            rows = scipy.linalg.qr(rows, mode="raw")[1]
        smoothed = scipy.fft.irfft2(scipy.fft.rfft2(rows.reshape(-1, *shape)) / symbol, shape).reshape(rows.shape)
        eigenvalues, vectors = np.linalg.eigh(smoothed @ rows.T)
        response = scipy.fft.fftshift(scipy.fft.irfft2(1 / symbol, shape))
        Operator.__init__(
            self,
            **Dense(design.planes).fields,
            smoother=Blur(response, shape, range(shape[0])).prepare(),
            modes=vectors.T @ smoothed,
            eigenvalues=np.maximum(eigenvalues, 0.0),
        )

    def precondition_normal(self, penalty: Penalty, b: Vector, rho: float) -> Vector:
        result, amounts = np.empty((1, b.size)), np.empty(len(self.modes))
        self.smoother.forward(b, result)
        multiply(self.modes, b, amounts)
        for i in range(amounts.size):
            amounts[i] /= -self.eigenvalues[i] - max(rho, 1e-12 * self.eigenvalues[-1])
        add_rows(self.modes, amounts, result[0])
        return result[0]
