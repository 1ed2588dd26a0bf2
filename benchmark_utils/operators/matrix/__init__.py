"""A stored matrix: dense or sparse, real or complex."""

import dataclasses
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import scipy.sparse

from benchmark_utils.compiler.arrays import Array2D, Vector
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.compiler.threads import share
from benchmark_utils.operators.base import Design, Operator, Products, positive_roots
from benchmark_utils.operators.matrix.inverse import is_invertible
from benchmark_utils.operators.matrix.narrow import NarrowDense
from benchmark_utils.operators.matrix.stored import StoredMatrix
from benchmark_utils.problem import Problem

# Below this many bytes a matrix stays in cache, and a narrower copy does not pay for itself.
_WORTH_NARROWING = 2**20


@dataclasses.dataclass(frozen=True)
class Matrix(Design):
    """`planes` holds the real part and any imaginary part: as one array, or as a list of matrices in CSR form."""

    planes: Any
    shape: tuple[int, ...]
    kind = "matrix"

    @property
    def is_dense(self) -> bool:
        return isinstance(self.planes, np.ndarray)

    @property
    def output_shape(self) -> tuple[int, int]:
        return len(self.planes), self.planes[0].shape[0]

    def stacked(self) -> Any:
        """One plane below the other."""
        if self.is_dense:
            return self.planes.reshape(-1, self.size)
        return scipy.sparse.vstack(self.planes, "csr") if self.planes[1:] else self.planes[0]

    def column_scales(self) -> Vector:
        rows = self.stacked()
        return positive_roots(np.einsum("ij,ij->j", rows, rows) if self.is_dense else rows.power(2).sum(axis=0))

    def prepare(self, narrow: bool = False) -> Operator:
        exact = StoredMatrix(self.planes if self.is_dense else self.stacked())
        return NarrowDense(exact) if narrow and exact.rows.planes.nbytes > _WORTH_NARROWING else exact

    def default_solver(self, problem: Problem, is_repeated: bool = False) -> str:
        return "ADMM" if problem.reg and is_invertible(problem) else super().default_solver(problem)

    def block(self, index: int, count: int, targets: Array2D) -> tuple[Design, Array2D]:
        lo, hi = share(self.output_shape[1], index, count)
        planes = np.ascontiguousarray(self.planes[:, lo:hi]) if self.is_dense else [rows[lo:hi] for rows in self.planes]
        return Matrix(planes, self.shape), targets[:, lo:hi]

    def numpy_threads(self) -> AbstractContextManager[None]:
        return best_threads(self.planes.size if self.is_dense else 0)

    def in_numpy(self, dtype: Any) -> Products:
        matrix = self.stacked().astype(dtype, copy=False)
        transposed = matrix.T
        return Products(lambda x: (matrix @ x).reshape(self.output_shape), lambda z: transposed @ z.ravel())
