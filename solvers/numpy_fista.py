"""FISTA with restarts, as an expert would write it with NumPy and SciPy."""

from collections.abc import Iterator

import numpy as np

from benchmark_utils.adapter.needs import SCAN
from benchmark_utils.adapter.parameters import COUNT, POSITIVE, one_of, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.fista import fista
from benchmark_utils.peers.function import FIXED_STEP, NUMPY_FORM, NumpyFunction
from benchmark_utils.peers.solver import PeerSolver


class Solver(PeerSolver):
    """FISTA in NumPy, with a warm-started TV prox. On a scan it is preconditioned, and in complex64."""

    name = "numpy-fista"
    needs = (NUMPY_FORM, FIXED_STEP)
    parameters = {"step": [1.0], "inner": [10], "precision": [None]}
    rules = {"step": POSITIVE, "inner": COUNT, "precision": optional(one_of(32, 64))}

    @property
    def dtype(self) -> str:
        return f"float{self.precision or (32 if SCAN.is_met(self.problem) else 64)}"

    def minimise(self, clock: Clock) -> Iterator[Array]:
        f, x0 = NumpyFunction(self.problem, self.dtype), self.problem.x0.astype(self.dtype)
        step = self.step / self._curvature(f, x0)
        each, weight = np.repeat(step, 2) if np.ndim(step) else step, step * self.problem.reg

        def proximal_step(y: Array) -> Array:
            # A fixed number of inner steps would leave the momentum to pile up their error.
            return f.penalty.prox(y - each * f.data_term(y)[1], weight, self.inner + clock.iteration // 8)

        return fista(proximal_step, x0)

    def _curvature(self, f: NumpyFunction, x: Array) -> float | Array:
        design, weights = self.design, self.problem.weights
        if not (SCAN.is_met(self.problem) and f.penalty.is_known):
            return f.curvature(x)
        light = design.curvatures(x)[::2].reshape(design.shape)
        return (light * (1.0 if weights is None else weights.max())).astype(self.dtype)
