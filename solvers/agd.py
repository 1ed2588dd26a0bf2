"""Gradient descent with an adaptive step (Vu and Raich, 2018)."""

from collections.abc import Iterator

from benchmark_utils.adapter.needs import LINEAR, SMOOTH
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import dot, quotient
from benchmark_utils.model import Model


@jit
def agd(f: Model) -> Iterator[Vector]:
    w, g, step = f.point(f.x0), f.direction(), f.direction()
    while f.running:
        f.aim(g, f.gradient_at(w))
        a = quotient(dot(g.x, g.x), f.curvatures(w, g, g)[0])  # gᵀg / gᵀHg
        w = f.descend(w, step, a, g, 0.0)  # w ← w - a g
        yield w.x


class Solver(IterativeSolver):
    """Gradient descent with the step that minimises the local quadratic model."""

    name = "AGD"
    needs = (SMOOTH, LINEAR)

    def iterate(self, f: Model) -> Iterator[Vector]:
        return agd(f)
