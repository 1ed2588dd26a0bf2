"""What a penalty offers."""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.component import Component


class Accuracy(NamedTuple):
    """An iterative prox stops once its duality gap is below `slack * ‖result - near‖²`, or after `sweeps`."""

    near: Vector
    slack: float
    sweeps: int


class Penalty(Component):
    """A convex function of the unknowns: the mean of `components` simpler ones.

    `gradient` and `curve` are needed only if `curvature_bound` is finite.
    """

    name: ClassVar[str]
    strong_convexity: ClassVar[float] = 0.0
    curvature_bound: ClassVar[float] = math.inf
    components: int
    # The length of the vector in which `prox` keeps its warm start.
    dual_size: int

    def value(self, x: Vector) -> float:
        raise NotImplementedError

    def prox(self, v: Vector, weight: float, accuracy: Accuracy, dual: Vector) -> Vector:
        """Minimise `0.5 * ‖x - v‖² + weight * penalty(x)`."""
        raise NotImplementedError

    def component_prox(self, v: Vector, weight: float, component: int) -> Vector:
        """The same for one component, in closed form."""
        return self.prox(v, weight, Accuracy(v, 0.0, 0), np.empty(0))

    def gradient(self, x: Vector) -> Vector:
        raise NotImplementedError

    def curve(self, x: Vector, v: Vector) -> Vector:
        """The Hessian at `x` times `v`."""
        raise NotImplementedError
