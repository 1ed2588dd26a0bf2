"""APGM under a penalty weight that falls to `reg`."""

from collections.abc import Iterator

from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.methods.continuation import begin_in_stages, next_in_stages
from benchmark_utils.model import Model
from benchmark_utils.operators.matrix.mean_scaling import with_mean_scaled


@jit
def homotopy(f: Model, has_local_minima: bool) -> Iterator[Vector]:
    stage, now = begin_in_stages(f, f.x0, has_local_minima)
    while f.running:
        yield now.x
        stage, now = next_in_stages(f, stage, now)


class Solver(IterativeSolver):
    """APGM with the penalty weight lowered in stages, to escape local minima."""

    name = "Homotopy"
    narrow = True

    def iterate(self, f: Model) -> Iterator[Vector]:
        return with_mean_scaled(self.problem, f, lambda scaled: homotopy(scaled, not self.problem.is_convex))
