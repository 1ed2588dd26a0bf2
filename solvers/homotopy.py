"""APGM under a penalty weight that falls to `reg`."""

from collections.abc import Iterator

from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.methods.continuation import go_on, set_out
from benchmark_utils.methods.mean_scaling import with_mean_scaled
from benchmark_utils.model import Model


@jit
def homotopy(f: Model, has_local_minima: bool) -> Iterator[Vector]:
    stage, now = set_out(f, f.x0, has_local_minima)
    while f.running:
        yield now.x
        stage, now = go_on(f, stage, now)


class Solver(IterativeSolver):
    """APGM with the penalty weight lowered in stages, to escape local minima."""

    name = "Homotopy"
    narrow = True

    def iterate(self, f: Model) -> Iterator[Vector]:
        return with_mean_scaled(self.problem, f, lambda scaled: homotopy(scaled, not self.problem.is_convex))
