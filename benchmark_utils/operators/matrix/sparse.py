"""A sparse matrix, real or complex. Time and memory follow its non-zeros."""

import dataclasses
from typing import Any

import numpy as np
import scipy.sparse

from benchmark_utils.compiler.arrays import Array2D, Vector
from benchmark_utils.compiler.threads import share
from benchmark_utils.operators.base import Design, Operator, Products, positive_roots
from benchmark_utils.operators.matrix.stored import Stored


@dataclasses.dataclass(frozen=True)
class SparseMatrix(Design):
    """`stacked` is in CSR form: the real part and, below it if there are two `planes`, the imaginary part."""

    stacked: Any
    planes: int
    image_shape: tuple[int, ...]
    kind = "sparse"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.image_shape

    @property
    def output_shape(self) -> tuple[int, int]:
        return self.planes, self.stacked.shape[0] // self.planes

    def column_scales(self) -> Vector:
        return positive_roots(np.bincount(self.stacked.indices, self.stacked.data**2, self.size))

    def prepare(self, narrow: bool = False) -> Operator:
        return Stored(self.stacked)

    def block(self, index: int, count: int, targets: Array2D) -> tuple[Design, Array2D]:
        lo, hi = share(self.output_shape[1], index, count)
        rows = np.arange(self.stacked.shape[0]).reshape(self.planes, -1)[:, lo:hi]
        return dataclasses.replace(self, stacked=self.stacked[rows.ravel()]), targets[:, lo:hi]

    def in_numpy(self, dtype: Any) -> Products:
        matrix = self.stacked.astype(dtype, copy=False)
        transposed = matrix.T
        return Products(lambda x: (matrix @ x).reshape(self.output_shape), lambda z: transposed @ z.ravel())


def sparse_design(matrix: Any, shape: tuple[int, ...]) -> SparseMatrix:
    planes = [matrix.real, matrix.imag] if np.iscomplexobj(matrix) else [matrix]
    return SparseMatrix(scipy.sparse.vstack(planes, "csr", float), len(planes), shape)
