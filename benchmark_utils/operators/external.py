"""A linear operator in plain Python: anything that SciPy's `aslinearoperator` takes."""

import dataclasses
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import scipy.sparse.linalg

from benchmark_utils.compiler.arrays import Array, Array2D, Vector, as_vector
from benchmark_utils.compiler.bridge import call_method
from benchmark_utils.data.user_code import UserObject
from benchmark_utils.linalg.vectors import assign
from benchmark_utils.operators.base import Design, Operator, Products


class UserOperator(UserObject):
    """Between vectors of real numbers. The user's functions get copies, so they may change or keep them."""

    def __init__(self, source: Any, takes_complex: bool) -> None:
        super().__init__(source, takes_complex)
        self._operator = scipy.sparse.linalg.aslinearoperator(self.given)
        self.rows, self.columns = map(int, self._operator.shape)
        # A declared type is often just the default.
        self.gives_complex = np.iscomplexobj(self._operator.matvec(np.random.default_rng(0).random(self.columns)))
        self.takes_complex = takes_complex and self.gives_complex

    def forward(self, x: Vector) -> Vector:
        z = np.asarray(self._operator.matvec((x.view(complex) if self.takes_complex else x).copy()))
        return np.concatenate([z.real, z.imag], dtype=float) if self.gives_complex else z.astype(float)

    def adjoint(self, z: Vector) -> Vector:
        x = np.asarray(self._operator.rmatvec(z[: self.rows] + 1j * z[self.rows :] if self.gives_complex else z.copy()))
        return as_vector(x.astype(complex)) if self.takes_complex else x.real.astype(float)

    def response(self, generator: np.random.Generator) -> Array:
        return self.forward(generator.standard_normal((1 + self.takes_complex) * self.columns))


@dataclasses.dataclass(frozen=True)
class External(Design):
    user: UserOperator
    shape: tuple[int, ...]
    kind = "external"

    @property
    def is_complex(self) -> bool:  # type: ignore[override]
        return self.user.takes_complex

    @property
    def output_shape(self) -> tuple[int, int]:
        return 1 + self.user.gives_complex, self.user.rows

    def prepare(self, narrow: bool = False) -> Operator:
        return Bridged(user=self.user)

    def in_numpy(self, dtype: Any) -> Products:
        forward, adjoint, shape = self.user.forward, self.user.adjoint, self.output_shape
        return Products(lambda x: forward(as_vector(x)).reshape(shape), lambda z: adjoint(z.ravel()))

    def numpy_threads(self) -> AbstractContextManager[None]:
        """The user's code has the same threads under every solver."""
        return nullcontext()


class Bridged(Operator):
    user: UserOperator

    def forward(self, x: Vector, z: Array2D) -> None:
        assign(z.reshape(-1), call_method(self.user, "forward", (x,)))

    def adjoint(self, z: Array2D) -> Vector:
        return call_method(self.user, "adjoint", (z.reshape(-1),))
