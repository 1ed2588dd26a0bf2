"""Whether a stationary point is also near the minimum.

A gradient that has fallen far proves nothing if one direction filled the first one. It must also be small beside
what holds `x` in every other direction: the pull of the penalty, or else the curvature of the data term.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg.vectors import norm
from benchmark_utils.model import ROUNDING, Model
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.stationarity import Stationarity, net_force
from benchmark_utils.spectrum import data_hessian


def pull_on(problem: Problem, x: Vector, gradient: Vector) -> float:
    """How hard the data pull against the penalty. Their pull against a constraint is left out."""
    return norm(gradient[x > 1e-3 * x.max()] if problem.is_positive else gradient)


def imbalance(problem: Problem, f: Model, x: Vector, gradient: Vector, force: Vector | None = None) -> float:
    """The share of the data term's `gradient` that the penalty fails to cancel, leaving this `force`.

    Under `l2` it bounds the relative distance to the minimum, and under a norm the duality gap over the penalty.
    """
    if force is None:
        # Under a short step, a ripple too small to matter would count as a whole kink.
        way = norm(x - problem.x0) / (norm(gradient) or math.inf)
        force = net_force(f, problem.is_smooth, x, gradient, 0.1 * way) if way else gradient
    return norm(force) / pull if (pull := pull_on(problem, x, gradient)) else math.inf


class Optimality:
    def __init__(self, problem: Problem, f: Model) -> None:
        self._problem, self._f = problem, f
        self.stationarity = Stationarity(problem, f)

    def __call__(self, x: Vector, tol: float, products: int, sweeps: int) -> tuple[float, bool]:
        """The stationarity, and whether it is within `tol` with `x` within about `√tol` of the minimum, relatively.

        To tell, it may take this many `products` with the Hessian, and `sweeps` of an iterative prox.
        """
        problem, f, error = self._problem, self._f, math.sqrt(tol)
        gradient = f.data_term(x)[1]
        force = self.stationarity.residual(x, gradient, sweeps)
        if not (reached := self.stationarity.relative(force)) <= tol:
            return reached, False
        is_held = f.reg > 0 and (
            imbalance(problem, f, x, gradient, force) <= error or imbalance(problem, f, x, gradient) <= error
        )
        if not is_held:
            return reached, self._is_near(x, force, error, products, lambda v: v)
        return reached, not self._has_levels or self._is_near(x, force, error, 200, self._levels)

    def _is_near(
        self, x: Vector, force: Vector, error: float, products: int, project: Callable[[Vector], Vector]
    ) -> bool:
        """Whether Newton's step within a subspace is short. It is solved for down to rounding, in units of the data."""
        scales, curvature = self._units
        right = project(force) / scales
        floor = ROUNDING * (curvature * norm(scales * x) + math.sqrt(2 * curvature * abs(self.stationarity.first_cost)))
        if norm(right) <= floor or not products:
            return norm(right) <= floor
        from scipy.sparse.linalg import LinearOperator, cg

        f, hessian = self._f, data_hessian(self._f, x)

        def times(v: Vector) -> Vector:
            v = project(v / scales)
            return project(hessian(v) + (f.reg * f.penalty.curve(x, v) if self._problem.is_smooth else 0)) / scales

        system = LinearOperator((x.size, x.size), times, dtype=float)
        step, failure = cg(system, right, rtol=0, atol=floor, maxiter=products)
        way = x - self._problem.x0
        if not self._problem.is_convex:
            # Nothing bounds the way to a minimum here, so it is enough that no quick step changes the predictions.
            return norm(step) <= error * norm(scales * way)
        return not failure and norm(step / scales) <= error * norm(way)

    @functools.cached_property
    def _units(self) -> tuple[Vector, float]:
        """The scale of each unknown's column, and about the largest curvature once those are taken out."""
        scales, f = self._problem.design.column_scales(), self._f
        direction = f.data_term(f.x0)[1] / scales
        return scales, norm(data_hessian(f, f.x0)(direction / scales) / scales) / (norm(direction) or 1.0)

    @functools.cached_property
    def _has_levels(self) -> bool:
        """Whether the penalty leaves each channel's level to the data alone. With one level, the start shows it."""
        problem = self._problem
        return problem.design.is_kernel and not problem.penalty.value(np.ones(problem.x0.size))

    def _levels(self, v: Vector) -> Vector:
        design = self._problem.design
        means = v[: design.size].reshape(-1, design.shape[-1]).mean(axis=1)
        return np.append(np.repeat(means, design.shape[-1]), v[design.size :])
