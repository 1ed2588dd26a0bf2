"""A dense matrix, real or complex."""

import dataclasses
from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array, Array2D, Vector
from benchmark_utils.compiler.threads import share
from benchmark_utils.operators.base import Design, Operator, Products, positive_roots
from benchmark_utils.operators.matrix.inverse import is_invertible
from benchmark_utils.operators.matrix.narrow import NarrowDense
from benchmark_utils.operators.matrix.stored import Stored
from benchmark_utils.problem import Problem

# Below this many bytes a matrix stays in cache, and a narrower copy does not pay for itself.
_WORTH_NARROWING = 2**20


@dataclasses.dataclass(frozen=True)
class Matrix(Design):
    """`planes` holds the real part and, for a complex matrix, the imaginary part."""

    planes: Array
    image_shape: tuple[int, ...]
    kind = "matrix"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.image_shape

    @property
    def output_shape(self) -> tuple[int, int]:
        return self.planes.shape[:2]

    def column_scales(self) -> Vector:
        return positive_roots(np.einsum("cij,cij->j", self.planes, self.planes))

    def prepare(self, narrow: bool = False) -> Operator:
        exact = Stored(self.planes)
        return NarrowDense(exact) if narrow and self.planes.nbytes > _WORTH_NARROWING else exact

    def default_solver(self, problem: Problem, is_repeated: bool = False) -> str:
        return "ADMM" if problem.reg and is_invertible(problem) else super().default_solver(problem)

    def block(self, index: int, count: int, targets: Array2D) -> tuple[Design, Array2D]:
        lo, hi = share(self.planes.shape[1], index, count)
        return Matrix(np.ascontiguousarray(self.planes[:, lo:hi]), self.image_shape), targets[:, lo:hi]

    @property
    def matrix_entries(self) -> int:
        return self.planes.size

    def in_numpy(self, dtype: Any) -> Products:
        matrix = self.planes.reshape(-1, self.unknowns).astype(dtype, copy=False)
        return Products(lambda x: (matrix @ x).reshape(self.output_shape), lambda z: z.ravel() @ matrix)
