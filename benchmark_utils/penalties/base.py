"""What a penalty offers."""

import math
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.component import Component
from benchmark_utils.linalg.vectors import at_least, combination, dot, squared_distance


class Accuracy(NamedTuple):
    """An iterative prox stops once its duality gap is below `slack * ‖result - near‖²`, or after `sweeps`."""

    near: Vector
    slack: float
    sweeps: int


class Penalty(Component):
    """A convex function of the unknowns: the mean of `components` simpler ones.

    `gradient` and `curve` are needed only if `curvature_bound` is finite. To splitting methods it is `g(K x)`,
    where `K` is the identity unless the methods from `K` on are replaced.
    """

    name = ""
    strong_convexity = 0.0
    curvature_bound = math.inf
    # Whether `KᵀK` is a periodic convolution along an image's axes or a kernel's taps. Operators rely on that.
    is_stencil = True
    components: int = 1
    # The length of the vector in which `prox` keeps its warm start.
    dual_size: int = 0

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "K" in vars(cls) and "is_stencil" not in vars(cls):
            cls.is_stencil = False

    @property
    def bare(self) -> "Penalty":
        """The penalty without the intercepts and the constraint that a problem adds to it."""
        return self

    def value(self, x: Vector) -> float:
        raise NotImplementedError("A penalty needs value and prox.")

    def feasible(self, x: Vector) -> Vector:
        """The nearest point that keeps any constraint."""
        return x

    def prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        """Minimise `0.5 * ‖x - v‖² + weight * penalty(x)`."""
        raise NotImplementedError("A penalty needs value and prox.")

    def positive_prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        """The same over `x ≥ 0`, by Dykstra's method. `push` is the constraint's."""
        x, push = v, np.zeros(v.size)
        for _ in range(max(accuracy.sweeps, 1)):
            free = self.prox(combination(1.0, v, 1.0, push), weight, accuracy, dual)
            x = at_least(combination(1.0, free, -1.0, push), 0.0)
            push += x - free
            allowed = max(1e-3 * accuracy.slack * squared_distance(x, accuracy.near), 1e-30 * dot(v, v))
            if not squared_distance(x, free) > allowed:
                break
        return x

    def component_prox(self, v: Vector, weight: float, component: int) -> Vector:
        """The prox of one component, in closed form."""
        return self.prox(v, weight, Accuracy(v, 0.0, 400), np.zeros(self.dual_size))

    def gradient(self, x: Vector) -> Vector:
        raise NotImplementedError("A penalty with a curvature_bound needs gradient and curve.")

    def curve(self, x: Vector, v: Vector) -> Vector:
        """The Hessian at `x` times `v`."""
        raise NotImplementedError("A penalty with a curvature_bound needs gradient and curve.")

    def K(self, x: Vector) -> Vector:
        return x.copy()

    def K_adjoint(self, u: Vector) -> Vector:
        return u.copy()

    def K_norm(self) -> float:
        """An upper bound on the norm of `K`."""
        return 1.0

    def outer_value(self, u: Vector) -> float:
        """`g(u)`."""
        return self.value(u)

    def outer_prox(self, u: Vector, weight: float) -> Vector:
        """The prox of `weight * g` at `u`."""
        return self.prox(u, weight, Accuracy(u, 0.0, 400), np.zeros(self.dual_size))
