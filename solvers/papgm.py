"""Accelerated proximal gradient for ptychography, with a step for each pixel that follows the light it gets."""

from collections.abc import Iterator

from benchmark_utils.adapter.needs import ANY_SCAN, TOTAL_VARIATION
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.methods.preconditioning import preconditioned
from benchmark_utils.model import Model


class Solver(IterativeSolver):
    """FISTA with restarts, preconditioned by the illumination. On a blind scan, every block has its own steps."""

    name = "PAPGM"
    narrow = True
    needs = (ANY_SCAN, TOTAL_VARIATION)
    test_config = {"dataset": {"name": "ptychography"}}

    def iterate(self, f: Model) -> Iterator[Vector]:
        return preconditioned(self.problem, f, f.x0)
