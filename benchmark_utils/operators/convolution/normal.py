"""`0.5 xᵀG x - bᵀx + c` as an operator and a loss, so that every method of a `Model` applies to it unchanged.

The "predictions" of `x` are two rows, `G x` and `x`. The loss's slope is the gradient, in the second.
"""

from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.linalg.cholesky import inverse_factor
from benchmark_utils.linalg.lagged import add_lagged_products
from benchmark_utils.linalg.products import multiply
from benchmark_utils.linalg.vectors import add_to, assign, dot, fill, largest_magnitude
from benchmark_utils.linalg.whitening import Preconditioner, Shape, factorise, identity, precondition
from benchmark_utils.losses import Loss
from benchmark_utils.operators.base import Operator, stencil_of
from benchmark_utils.operators.convolution.diagonals import Diagonals, fill_in, leading
from benchmark_utils.penalties.base import Penalty

# The channels × lags from which `G` is roughly inverted.
_ROUGH_SPAN = 32


class QuadraticForm(Loss):
    has_unit_curvature = True
    curvature_bound = 1.0
    constant: float

    def evaluate(self, z: Array2D, slope: Array2D, lo: int, hi: int) -> float:
        curved, x, b, gradient = z[0, lo:hi], z[1, lo:hi], self.targets[0, lo:hi], slope[1, lo:hi]
        fill(slope[0, lo:hi], 0.0)
        total = 0.0
        for i in range(x.size):
            gradient[i] = curved[i] - b[i]
            total += x[i] * (0.5 * curved[i] - b[i])
        return total + (0.0 if lo else self.constant)

    def curve(self, z: Array2D, slope: Array2D, change: Array2D, out: Array2D, lo: int, hi: int) -> None:
        fill(out[0, : hi - lo], 0.0)
        assign(out[1, : hi - lo], change[0, lo:hi])


class Border(NamedTuple):
    """An intercept's column of `G`: beside one output's taps, and on the diagonal. It is empty with no intercept."""

    column: Vector
    corner: float


@jit
def _finish(border: Border, x: Vector, z: Array2D) -> None:
    """Given the product of the kernel alone, add the intercepts' share, and the second row."""
    size = border.column.size
    outputs = x.size // (size + 1) if size else 0
    for c in range(outputs):
        taps, bias = slice(c * size, (c + 1) * size), outputs * size + c
        add_to(z[0][taps], x[bias], border.column)
        z[0, bias] = dot(border.column, x[taps]) + border.corner * x[bias]
    assign(z[1], x)


class Normal(Operator):
    """`rough` is an approximate inverse of `G + rough_rho KᵀK`."""

    diagonals: Diagonals
    border: Border
    rough: Preconditioner
    rough_rho: float

    def __init__(self, diagonals: Diagonals, border: Border, **fields: Any) -> None:
        super().__init__(diagonals=diagonals, border=border, rough=identity(), rough_rho=np.nan, **fields)

    def precondition_normal(self, penalty: Penalty, b: Vector, rho: float) -> Vector:
        # Where the system may be singular, only plain steps lead to its shortest solution.
        if rho <= 1e-10 * largest_magnitude(self.diagonals.first_columns.ravel()):
            return b
        if rho != self.rough_rho:
            (channels, _, taps), stencil = self.diagonals.first_columns.shape, stencil_of(penalty, b.size)
            block = leading(self.diagonals, min(taps, max(_ROUGH_SPAN // channels, 2)))
            for i in range(len(block)):
                for j in range(i % channels, len(block), channels):
                    block[i, j] += rho * stencil[abs(i - j) // channels]
            outputs = b.size // (channels * taps + (self.border.column.size > 0))
            shape = Shape(outputs, channels, taps, self.border.corner**0.5)
            self.rough, self.rough_rho = factorise(block, 1.0, 0.0, shape), rho
        return precondition(self.rough, b)

    def adjoint(self, z: Array2D) -> Vector:
        return z[1].copy()

    def gram_times(self, loss: Loss, v: Vector, z: Array2D) -> Vector:
        self.forward(v, z)
        return z[0].copy()


class ToeplitzNormal(Normal):
    """`G` as a convolution with the correlations, mended by one with the inputs at each edge."""

    toeplitz: Operator
    edges: Operator
    at_edges: Array2D

    def __init__(self, diagonals: Diagonals, border: Border, toeplitz: Operator, edges: Operator, outputs: int) -> None:
        at_edges = np.empty((outputs, diagonals.jumps.size * (diagonals.windows.shape[2] - 1)))
        super().__init__(diagonals, border, toeplitz=toeplitz, edges=edges, at_edges=at_edges)

    def forward(self, x: Vector, z: Array2D) -> None:
        at_edges, jumps = self.at_edges, self.diagonals.jumps
        size = x.size - len(at_edges) * (self.border.column.size > 0)
        self.toeplitz.forward(x[:size], z[0, :size].reshape(len(at_edges), -1))
        self.edges.forward(x[:size], at_edges)
        for i, row in enumerate(at_edges.reshape(len(at_edges) * jumps.size, -1)):
            jump = jumps[i % jumps.size]
            for k in range(row.size):
                row[k] *= jump
        add_to(z[0, :size], 1.0, self.edges.adjoint(at_edges))
        _finish(self.border, x, z)


@kernel
def _multiply_each(part: int, parts: int, matrix: Array2D, vectors: Array2D, products: Array2D) -> None:
    if len(vectors) >= 3 * parts:
        lo, hi = share(len(vectors), part, parts)
        for c in range(lo, hi):
            fill(products[c], 0.0)
        add_lagged_products(vectors[lo:hi], 0, matrix, 1, len(matrix), products[lo:hi])
    else:
        lo, hi = share(len(matrix), part, parts)
        for c in range(len(vectors)):
            multiply(matrix[lo:hi], vectors[c], products[c, lo:])


@jit
def _times(matrix: Array2D, vectors: Vector, products: Vector) -> None:
    size, outputs = len(matrix), vectors.size // len(matrix)
    parts = count_parts(0.05 * size * vectors.size, outputs // 8 if outputs >= 16 else size // 32)
    spread(_multiply_each, parts, (matrix, vectors.reshape(-1, size), products.reshape(-1, size)))


class DenseNormal(Normal):
    """One output's block of `G`, stored. Any `factors` are the inverse Cholesky factor at `rho` and its transpose.

    They are made once `products`, counted for each output since the last time, have cost as much as they would.
    """

    matrix: Array2D
    factors: np.ndarray
    rho: float
    is_definite: bool
    products: int
    patience: int

    def __init__(self, diagonals: Diagonals, border: Border, is_factored: bool) -> None:
        matrix = fill_in(diagonals, diagonals.windows.shape[2])
        state = {"factors": np.empty((2, 0, 0)), "rho": np.nan, "is_definite": False, "products": 0}
        super().__init__(diagonals, border, matrix=matrix, **state, patience=0 if is_factored else 4 * len(matrix))

    def forward(self, x: Vector, z: Array2D) -> None:
        size = x.size // (len(self.matrix) + (self.border.column.size > 0)) * len(self.matrix)
        _times(self.matrix, x[:size], z[0, :size])
        self.products += 1 + size // (4 * len(self.matrix))
        _finish(self.border, x, z)

    def solve_normal(self, penalty: Penalty, b: Vector, rho: float) -> Vector:
        (column, corner), width, taps = self.border, len(self.matrix), self.diagonals.windows.shape[2]
        x, outputs = np.zeros(b.size), b.size // (width + (column.size > 0))
        if rho != self.rho:
            if self.products < self.patience:
                return np.empty(0)
            self.factors, self.products = np.empty((2, width, width)), 0
            stencil, system = stencil_of(penalty, b.size), self.matrix.copy()
            for i in range(width):
                for k in range(taps):
                    system[i, i - i % taps + k] += rho * stencil[abs(i % taps - k)]
                # The intercepts are eliminated first.
                add_to(system[i, : column.size], -column[i] / corner if column.size else 0.0, column)
            factor, self.is_definite = inverse_factor(system)
            for i in range(width):
                for j in range(width):
                    self.factors[0, i, j], self.factors[1, i, j] = factor[i, j], factor[j, i]
            self.rho = rho
        if not self.is_definite:
            return np.empty(0)
        size, biases = outputs * width, b[outputs * width :]
        assign(x[:size], b)
        for c in range(biases.size):
            add_to(x[c * width : (c + 1) * width], -biases[c] / corner, column)
        whitened = np.empty(size)
        _times(self.factors[0], x[:size], whitened)
        _times(self.factors[1], whitened, x[:size])
        for c in range(biases.size):
            x[size + c] = (biases[c] - dot(column, x[c * width :])) / corner
        return x
