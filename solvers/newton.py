"""Damped Newton, as compared by Vu and Raich (2018)."""

from collections.abc import Iterator

import numpy as np

from benchmark_utils.adapter.needs import LINEAR, SMOOTH_OR_SPARSE
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.cholesky import inverse_factor, solve_with
from benchmark_utils.linalg.vectors import assign, norm
from benchmark_utils.linalg.whitening import identity
from benchmark_utils.methods.newton_system import solve_hessian
from benchmark_utils.methods.proximal_newton import proximal_newton
from benchmark_utils.model import Model
from benchmark_utils.operators.predictions import Point

# The Hessian costs two passes a column, more than conjugate gradients need on all but small problems.
LARGEST_HESSIAN = 64


@jit
def newton_step(f: Model, w: Point, g: Vector, tolerance: float) -> Vector:
    if g.size <= LARGEST_HESSIAN:
        hessian = np.eye(g.size)
        for i in range(g.size):
            assign(hessian[i], f.hessian_times(w, hessian[i]))
        factor, is_definite = inverse_factor(hessian)
        if is_definite:
            return solve_with(factor, g)
    return solve_hessian(f, w, g, tolerance, identity())


@jit
def newton(f: Model) -> Iterator[Vector]:
    w, p, step = f.point(f.x0), f.direction(), f.direction()
    first = 0.0
    while f.running:
        g = f.gradient_at(w)
        first = first or norm(g)
        # A tolerance that falls with the gradient keeps the convergence quadratic.
        f.aim(p, newton_step(f, w, g, max(min(0.1, norm(g) / first), 1e-6)))
        w = f.move(w, step, f.backtrack(w, p, 1.0), p, 0.0)
        yield w.x


class Solver(IterativeSolver):
    """Damped Newton: Cholesky while the Hessian is small, conjugate gradients beyond."""

    name = "Newton"
    needs = (SMOOTH_OR_SPARSE, LINEAR)

    def iterate(self, f: Model) -> Iterator[Vector]:
        return newton(f) if self.problem.is_smooth else proximal_newton(f, LARGEST_HESSIAN)
