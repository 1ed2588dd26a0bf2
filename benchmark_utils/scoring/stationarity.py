"""How far a point is from being stationary, by a test that needs no reference."""

import math

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg.vectors import combination, norm
from benchmark_utils.model import ROUNDING, Model
from benchmark_utils.penalties.base import Accuracy
from benchmark_utils.problem import Problem


def net_force(f: Model, is_smooth: bool, x: Vector, data_gradient: Vector, step: float, sweeps: int = 150) -> Vector:
    """The gradient of `f`, or for a penalty with kinks the gradient mapping with this `step`."""
    # Outside a loss's domain the gradient is NaN, which must not reach the prox's warm start.
    if math.isnan(norm(data_gradient)):
        return data_gradient
    if is_smooth:
        return combination(1.0, data_gradient, f.reg, f.penalty.gradient(x))
    v = combination(1.0, x, -step, data_gradient)
    return (x - f.penalty.prox(v, step * f.reg, Accuracy(x, 0.01, sweeps), f.dual)) / step


class Stationarity:
    """The norm of the gradient, or for a penalty with kinks the gradient mapping, relative to the start."""

    def __init__(self, problem: Problem, f: Model) -> None:
        self._f, self._is_smooth = f, problem.is_smooth
        self.first_cost, gradient = f.data_term(f.x0)
        # The inverse of the curvature along the first gradient.
        self._step = f.first_step(f.x0, gradient)
        at_start = norm(self.residual(f.x0, gradient))
        # A gradient that is only rounding would make every other look large.
        rounding = ROUNDING * ((2 * abs(self.first_cost) / self._step) ** 0.5 + norm(f.x0) / self._step)
        self.starts_optimal = at_start <= rounding
        self._at_start = (rounding / ROUNDING if self.starts_optimal else at_start) or 1.0

    def residual(self, x: Vector, data_gradient: Vector, sweeps: int = 150) -> Vector:
        return net_force(self._f, self._is_smooth, x, data_gradient, self._step, sweeps)

    def relative(self, residual: Vector) -> float:
        return norm(residual) / self._at_start

    def __call__(self, x: Vector) -> float:
        return self.relative(self.residual(x, self._f.data_term(x)[1]))
