"""Products with a stored matrix, dense or sparse. Memory traffic bounds them, so a gradient reads each row once."""

from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.jit import jit, kernel
from benchmark_utils.compiler.threads import count_parts, share, spread
from benchmark_utils.linalg.products import BAND, add_rows, multiply
from benchmark_utils.linalg.vectors import sum_of_rows
from benchmark_utils.losses import Loss
from benchmark_utils.operators.base import Operator


class Rows(NamedTuple):
    """Dense `planes`, or else compressed rows. Unsigned indices need no test for wrapping around."""

    planes: Array
    starts: Array = np.empty(0, np.uint64)
    columns: Array = np.empty(0, np.uint32)
    values: Vector = np.empty(0)


@kernel
def _multiply(rows: Rows, x: Vector, z: Array2D, lo: int, hi: int) -> None:
    for c in range(len(rows.planes)):
        multiply(rows.planes[c, lo:hi], x, z[c, lo:hi])
    for c in range(len(z) - len(rows.planes)):
        starts = rows.starts[c * z.shape[1] :]
        for i in range(lo, hi):
            total = 0.0
            for k in range(starts[i], starts[i + 1]):
                total += rows.values[k] * x[rows.columns[k]]
            z[c, i] = total


@kernel
def _add(rows: Rows, z: Array2D, lo: int, hi: int, sums: Vector) -> None:
    for c in range(len(rows.planes)):
        add_rows(rows.planes[c, lo:hi], z[c, lo:hi], sums)
    for c in range(len(z) - len(rows.planes)):
        starts = rows.starts[c * z.shape[1] :]
        for i in range(lo, hi):
            factor = z[c, i]
            for k in range(starts[i], starts[i + 1]):
                sums[rows.columns[k]] += factor * rows.values[k]


@kernel
def _forward(part: int, parts: int, rows: Rows, x: Vector, z: Array2D) -> None:
    lo, hi = share(z.shape[1], part, parts)
    _multiply(rows, x, z, lo, hi)


@kernel
def _adjoint(part: int, parts: int, rows: Rows, z: Array2D, sums: Array2D) -> None:
    lo, hi = share(z.shape[1], part, parts)
    _add(rows, z, lo, hi, sums[part])


@jit
def _pull_back(
    part: int, parts: int, rows: Rows, loss: Loss, x: Vector, z: Array2D, slope: Array2D, sums: Array2D, costs: Vector
) -> None:
    first, last = share(z.shape[1], part, parts)
    cost, band = 0.0, BAND if rows.planes.size else 8 * BAND
    for lo in range(first, last, band):
        hi = min(lo + band, last)
        _multiply(rows, x, z, lo, hi)
        cost += loss.evaluate(z, slope, lo, hi)
        _add(rows, slope, lo, hi, sums[part])
    costs[part] = cost


class StoredMatrix(Operator):
    rows: Rows
    size: int
    parts: int

    def __init__(self, matrix: Any, **fields: Any) -> None:
        """From dense planes, or a matrix in CSR form that has one plane below the other."""
        if isinstance(matrix, np.ndarray):
            rows, parts = Rows(matrix), count_parts(0.1 * matrix.size, matrix.shape[1] // 64)
        else:
            starts, columns = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32)
            # Each part sums into a vector of its own, which must stay cheap beside its non-zeros.
            parts = count_parts(float(matrix.nnz), matrix.nnz // (8 * matrix.shape[1]) + 1)
            rows = Rows(np.empty((0, 0, 0)), starts, columns, matrix.data)
        super().__init__(rows=rows, size=int(matrix.shape[-1]), parts=parts, **fields)

    def forward(self, x: Vector, z: Array2D) -> None:
        spread(_forward, self.parts, (self.rows, x, z))

    def adjoint(self, z: Array2D) -> Vector:
        sums = np.zeros((self.parts, self.size))
        spread(_adjoint, self.parts, (self.rows, z, sums))
        return sum_of_rows(sums)

    def pull_back(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> tuple[float, Vector]:
        sums, costs = np.zeros((self.parts, x.size)), np.empty(self.parts)
        spread(_pull_back, self.parts, (self.rows, loss, x, z, slope, sums, costs))
        return costs.sum(), sum_of_rows(sums)
