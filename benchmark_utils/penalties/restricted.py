"""A penalty on the first unknowns only, which may also hold them at or above zero."""

import math

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg.vectors import add_to, at_least, joined
from benchmark_utils.penalties.base import Accuracy, Penalty


class Restricted(Penalty):
    """`inner` sees `size` unknowns; the `free` ones after them are intercepts, or a scan's probe and positions.

    With `positive`, every prox keeps the constraint, and `K` gains a copy of the unknowns for `g` to hold to it.
    Values leave it out: an iterate is judged by its nearest feasible point.
    """

    is_stencil = True
    inner: Penalty
    size: int
    free: int
    positive: bool

    def __init__(self, inner: Penalty, size: int, free: int, positive: bool) -> None:
        counts = {"components": inner.components, "dual_size": inner.dual_size}
        super().__init__(**counts, inner=inner, size=size, free=free, positive=positive)
        self.name, self.is_stencil, self.strong_convexity = inner.name, inner.is_stencil, inner.strong_convexity
        self.curvature_bound = math.inf if positive else inner.curvature_bound

    @property
    def bare(self) -> Penalty:
        return self.inner

    def value(self, x: Vector) -> float:
        return self.inner.value(x[: self.size])

    def feasible(self, x: Vector) -> Vector:
        floor = 0.0 if self.positive else -math.inf
        return joined(at_least(self.inner.feasible(x[: self.size]), floor), x[self.size :])

    def prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        start, accuracy = v[: self.size], Accuracy(accuracy.near[: self.size], accuracy.slack, accuracy.sweeps)
        if self.positive:
            return joined(self.inner.positive_prox(start, weight, accuracy, dual), v[self.size :])
        return joined(self.inner.prox(start, weight, accuracy, dual), v[self.size :])

    def component_prox(self, v: Vector, weight: float, component: int) -> Vector:
        if self.components == 1:
            return self.prox(v, weight, Accuracy(v, 0.0, 400), np.zeros(self.dual_size))
        result = self.inner.component_prox(v[: self.size], weight, component)
        return joined(at_least(result, 0.0) if self.positive else result, v[self.size :])

    def gradient(self, x: Vector) -> Vector:
        return joined(self.inner.gradient(x[: self.size]), np.zeros(self.free))

    def curve(self, x: Vector, v: Vector) -> Vector:
        return joined(self.inner.curve(x[: self.size], v[: self.size]), np.zeros(self.free))

    def K(self, x: Vector) -> Vector:
        return joined(self.inner.K(x[: self.size]), x[: self.positive * self.size])

    def K_adjoint(self, u: Vector) -> Vector:
        end = u.size - self.positive * self.size
        result = joined(self.inner.K_adjoint(u[:end]), np.zeros(self.free))
        add_to(result[: u.size - end], 1.0, u[end:])
        return result

    def K_norm(self) -> float:
        return math.sqrt(self.inner.K_norm() ** 2 + self.positive)

    def outer_value(self, u: Vector) -> float:
        return self.inner.outer_value(u[: u.size - self.positive * self.size])

    def outer_prox(self, u: Vector, weight: float) -> Vector:
        end = u.size - self.positive * self.size
        return joined(self.inner.outer_prox(u[:end], weight), at_least(u[end:], 0.0))
