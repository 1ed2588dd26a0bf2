"""A change of variables that keeps a matrix's large mean from setting a gradient method's step.

Such a matrix is a centred one plus one of rank one, which acts on the image's mean. Total variation does not see that
mean, so it can be scaled with no change to the prox.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from benchmark_utils.compiler.arrays import Array2D, Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import total
from benchmark_utils.losses import Loss
from benchmark_utils.model import Model, finish
from benchmark_utils.operators.base import Design, Operator
from benchmark_utils.operators.matrix import Matrix
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.problem import Problem


def with_mean_scaled(problem: Problem, f: Model, method: Callable[[Model], Iterator[Vector]]) -> Iterator[Vector]:
    """The iterates of `method`, which works in the scaled variables where that helps."""
    design = problem.design
    factor = _factor(design, f) if design.may_have_large_mean and isinstance(problem.penalty, TV) else 1.0
    return _through(f, factor, method) if 0 < factor < 0.3 else method(f)


def _factor(design: Design, f: Model) -> float:
    """What brings the mean's singular value down to about the largest of the rest, judged on a few rows."""
    planes, count = design.output_shape
    if isinstance(design, Matrix) and design.is_dense:
        rows = design.planes[:, :: math.ceil(count / 16)].reshape(-1, design.size)
    else:
        rows = np.array([f.adjoint(np.eye(1, planes * count, i)) for i in range(0, count, math.ceil(count / 8))])
    along_mean = np.square(rows.sum(axis=1)).sum() / design.size
    across = max(np.einsum("ij,ij", rows, rows) - along_mean, 0.0) / design.size
    return math.sqrt(across / along_mean) * (1 + math.sqrt(design.size / count)) if along_mean else 1.0


def _through(f: Model, factor: float, method: Callable[[Model], Iterator[Vector]]) -> Iterator[Vector]:
    scaled = f.replace(operator=_MeanScaled(inner=f.operator, factor=factor), x0=_scale_mean(f.x0, 1 / factor))
    iterates = method(scaled)
    try:
        yield from (_scale_mean(u, factor) for u in iterates)
    finally:
        finish(scaled, iterates)


@jit
def _scale_mean(x: Vector, factor: float) -> Vector:
    return x + (factor - 1) * total(x) / x.size


class _MeanScaled(Operator):
    inner: Operator
    factor: float

    def forward(self, x: Vector, z: Array2D) -> None:
        self.inner.forward(_scale_mean(x, self.factor), z)

    def adjoint(self, z: Array2D) -> Vector:
        return _scale_mean(self.inner.adjoint(z), self.factor)

    def pull_back(self, loss: Loss, x: Vector, z: Array2D, slope: Array2D) -> tuple[float, Vector]:
        cost, gradient = self.inner.pull_back(loss, _scale_mean(x, self.factor), z, slope)
        return cost, _scale_mean(gradient, self.factor)
