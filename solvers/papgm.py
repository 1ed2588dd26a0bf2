"""Accelerated proximal gradient for ptychography, with a step for each pixel that follows the light it gets."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from benchmark_utils.adapter.needs import SCAN, Need
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.methods.acceleration import look_ahead
from benchmark_utils.model import Model
from benchmark_utils.operators.scan import Ptychography, floored
from benchmark_utils.penalties.base import Accuracy
from benchmark_utils.penalties.grid import Grid
from benchmark_utils.penalties.total_variation import TV
from benchmark_utils.penalties.tv_prox import mobility_of, tv_prox

# The light bounds the curvature, and momentum is stable up to 4/3 of its inverse.
STEP = 1.3


@jit
def papgm(f: Model, grid: Grid, longest: float, mobility: Vector) -> Iterator[Vector]:
    """A pixel's step is `longest` times its mobility."""
    x, y, t = f.x0, f.x0, 1.0
    while f.running:
        v = f.data_term(y)[1]
        for i in range(v.size):
            v[i] = y[i] - longest * mobility[i // 2] * v[i]
        earlier, x = x, tv_prox(grid, v, longest * f.reg, -np.inf, mobility, Accuracy(y, 0.2, 400), f.dual)
        yield x
        y, t = look_ahead(x, earlier, y, t)


class Solver(IterativeSolver):
    """FISTA with restarts, preconditioned by the illumination."""

    name = "PAPGM"
    narrow = True
    needs = (SCAN, Need("total variation", lambda problem: isinstance(problem.penalty, TV)))
    test_config = {"dataset": {"name": "ptychography"}}

    def iterate(self, f: Model) -> Iterator[Vector]:
        design, weights = cast(Ptychography, self.problem.design), self.problem.weights
        light = design.illumination() * (f.weight if weights is None else f.weight * weights.max())
        # Where little light falls, the penalty decides, and a longer step would only make its prox harder.
        steps, grid = STEP / (floored(light).ravel() + 30 * f.reg), f.penalty.fields["grid"]
        return papgm(f, grid, steps.max(), mobility_of(grid, steps / steps.max()))
