"""Gradient descent, as compared by Vu and Raich (2018)."""

from collections.abc import Iterator

from benchmark_utils.adapter.needs import BOUNDED_CURVATURE, CONVEX, LINEAR, SMOOTH, Need
from benchmark_utils.adapter.parameters import SWITCH
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import combination, dot, quotient
from benchmark_utils.model import Model
from benchmark_utils.spectrum import hessian_bounds


@jit
def fixed_step(f: Model, l: float, L: float) -> Iterator[Vector]:
    w = f.x0
    while f.running:
        w = combination(1.0, w, -2 / (L + l), f.gradient(w))
        yield w


@jit
def backtracking(f: Model) -> Iterator[Vector]:
    w, g, step = f.point(f.x0), f.direction(), f.direction()
    a = 0.0
    while f.running:
        f.aim(g, f.gradient_at(w))
        # Searches start at twice the last step, not at 1, so they suit any scale of data.
        a = f.backtrack(w, g, 2 * a if a else quotient(dot(g.x, g.x), f.curvatures(w, g, g)[0]))
        w = f.move(w, step, a, g, 0.0)
        yield w.x


class Solver(IterativeSolver):
    """Gradient descent, with the step 2 / (L + l) or with backtracking."""

    name = "GD"
    parameters = {"backtracking": [False, True]}
    rules = {"backtracking": SWITCH}

    @property
    def needs(self) -> tuple[Need, ...]:  # type: ignore[override]
        return (SMOOTH, LINEAR) if self.backtracking else (SMOOTH, CONVEX, BOUNDED_CURVATURE)

    def iterate(self, f: Model) -> Iterator[Vector]:
        return backtracking(f) if self.backtracking else fixed_step(f, *hessian_bounds(self.problem, f))
