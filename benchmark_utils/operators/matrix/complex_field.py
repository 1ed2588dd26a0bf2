"""Any operator on real unknowns, applied to complex ones."""

import dataclasses
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from benchmark_utils.compiler.arrays import Array2D, Vector
from benchmark_utils.linalg.vectors import add_to, assign, fill
from benchmark_utils.operators.base import Design, Operator, Products
from benchmark_utils.operators.matrix import Matrix


@dataclasses.dataclass(frozen=True)
class ComplexField(Design):
    inner: Design
    is_complex = True

    @property
    def shape(self) -> tuple[int, ...]:
        return self.inner.shape

    @property
    def output_shape(self) -> tuple[int, int]:
        return 2, self.inner.output_shape[1]

    @property
    def hides_conjugation(self) -> bool:
        return self.inner.output_shape[0] == 1

    @property
    def max_blocks(self) -> int:
        return self.inner.max_blocks

    @property
    def has_blocks(self) -> bool:
        return self.inner.has_blocks

    def numpy_threads(self) -> AbstractContextManager[None]:
        return self.inner.numpy_threads()

    def column_scales(self) -> Vector:
        return np.repeat(self.inner.column_scales(), 2)

    def prepare(self, narrow: bool = False) -> Operator:
        return PartByPart(
            inner=self.inner.prepare(), rows=self.inner.output_shape[0], turned=np.empty(self.output_shape)
        )

    def block(self, index: int, count: int, targets: Array2D) -> tuple[Design, Array2D]:
        part, targets = self.inner.block(index, count, targets)
        return ComplexField(part), targets

    def in_numpy(self, dtype: Any) -> Products:
        if not (isinstance(self.inner, Matrix) and self.inner.is_dense):
            return super().in_numpy(dtype)
        kind = np.result_type(dtype, np.complex64)
        matrix = (self.inner.planes[0] + 1j * self.inner.planes[1:].sum(axis=0)).astype(kind)
        return Products(lambda x: (matrix @ x.view(kind))[None], lambda z: (z[0].conj() @ matrix).conj().view(dtype))


class PartByPart(Operator):
    """`A x = A re(x) + i A im(x)`, where `A` gives one row if it is real and two if it is complex."""

    inner: Operator
    rows: int
    turned: Array2D

    def forward(self, x: Vector, z: Array2D) -> None:
        fill(z[1], 0.0)
        self.inner.forward(x[::2].copy(), z[: self.rows])
        self.inner.forward(x[1::2].copy(), self.turned[: self.rows])
        for c in range(self.rows):
            add_to(z[1 - c], 1.0 - 2.0 * c, self.turned[c])

    def adjoint(self, z: Array2D) -> Vector:
        assign(self.turned[0], z[1])
        fill(self.turned[1], 0.0)
        add_to(self.turned[1], -1.0, z[0])
        re, im = self.inner.adjoint(z[: self.rows]), self.inner.adjoint(self.turned[: self.rows])
        x = np.empty(2 * re.size)
        for i in range(re.size):
            x[2 * i], x[2 * i + 1] = re[i], im[i]
        return x
