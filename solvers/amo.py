"""Adaptive step size momentum (Vu and Raich, 2018, Algorithm 1)."""

from collections.abc import Iterator

from benchmark_utils.adapter.needs import LINEAR, SMOOTH
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import dot
from benchmark_utils.methods.plane_search import best_in_plane
from benchmark_utils.model import Model


@jit
def amo(f: Model) -> Iterator[Vector]:
    w, g, dw = f.point(f.x0), f.direction(), f.direction()
    while f.running:
        f.aim(g, f.gradient_at(w))  # the iteration's one adjoint and one forward pass
        u, v = dot(g.x, g.x), dot(dw.x, g.x)
        A, B, D = f.curvatures(w, g, dw)  # gᵀHg, gᵀHΔw, ΔwᵀHΔw
        a, b = best_in_plane(u, v, A, B, D)  # solve [A -B; B -D] [a; b] = [u; v]
        w = f.descend(w, dw, a, g, b)  # Δw ← -a g + b Δw, then w ← w + Δw
        yield w.x


class Solver(IterativeSolver):
    """Momentum with both steps chosen to minimise the local quadratic model."""

    name = "AMO"
    needs = (SMOOTH, LINEAR)

    def iterate(self, f: Model) -> Iterator[Vector]:
        return amo(f)
