"""The normal equations, as an expert would solve them with NumPy and SciPy."""

from collections.abc import Iterable

import numpy as np
import scipy.linalg

from benchmark_utils.adapter.needs import CONVOLUTION, LEAST_SQUARES, Need
from benchmark_utils.adapter.parameters import POSITIVE, one_of, optional
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.fista import fista
from benchmark_utils.peers.normal_equations import ROOM, normal_equations
from benchmark_utils.peers.penalties import NumpyPenalty
from benchmark_utils.peers.regression import ELASTIC_NET, as_unknowns
from benchmark_utils.spectrum import extreme_eigenvalues


class Solver(IterativeSolver):
    """The normal equations in NumPy: one Cholesky solve for ridge, and FISTA on the Gram matrix for the lasso."""

    name = "numpy-normal"
    is_peer = True
    needs = (CONVOLUTION, LEAST_SQUARES, ELASTIC_NET, Need("reg > 0", lambda problem: problem.reg > 0), ROOM)
    parameters = {"form": [None], "step": [1.0]}
    rules = {"form": optional(one_of("lags", "correlations")), "step": POSITIVE}
    test_config = {"dataset": {"name": "simulated", "loss": "squared"}}

    def solve(self, clock: Clock) -> None:
        problem = self.problem
        with best_threads(problem.design.output_shape[1] * problem.design.size, problem.loss.targets.size):
            gram, sums, means, levels = normal_equations(problem, self.form)
            for kernel in self._ridge(gram, sums) if problem.is_smooth else self._sparse(gram, sums):
                if not clock.tick(as_unknowns(problem, kernel, levels - kernel.reshape(sums.shape) @ means)):
                    return

    def _ridge(self, gram: Array, sums: Array) -> Iterable[Array]:
        gram.flat[:: len(gram) + 1] += self.problem.reg
        factor = scipy.linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
        return [scipy.linalg.cho_solve(factor, sums.T, check_finite=False).T]

    def _sparse(self, gram: Array, sums: Array) -> Iterable[Array]:
        step, penalty = self.step / (extreme_eigenvalues(gram.dot, len(gram), 8)[1] or 1.0), NumpyPenalty(self.problem)

        def proximal_step(y: Array) -> Array:
            return penalty.prox(y - step * (y.reshape(sums.shape) @ gram - sums).ravel(), step * self.problem.reg, 0)

        return fista(proximal_step, np.zeros(sums.size))

    def counters(self) -> dict[str, float]:
        return {}
