"""The normal equations, as an expert would solve them with NumPy and SciPy."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

import numpy as np
import scipy.linalg

from benchmark_utils.adapter.needs import CONVOLUTION, LEAST_SQUARES, Need
from benchmark_utils.adapter.parameters import POSITIVE, one_of, optional
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.driver.clock import Clock
from benchmark_utils.peers.fista import fista
from benchmark_utils.peers.normal_equations import ROOM, normal_equations
from benchmark_utils.peers.penalties import NumpyPenalty
from benchmark_utils.peers.regression import ELASTIC_NET, as_unknowns
from benchmark_utils.peers.solver import PeerSolver
from benchmark_utils.spectrum import extreme_eigenvalues


class Solver(PeerSolver):
    """The normal equations in NumPy: one Cholesky solve for ridge, and FISTA on the Gram matrix for the lasso."""

    name = "numpy-normal"
    counts_passes = False
    needs = (CONVOLUTION, LEAST_SQUARES, ELASTIC_NET, Need("reg > 0", lambda problem: problem.reg > 0), ROOM)
    parameters = {"form": [None], "step": [1.0]}
    rules = {"form": optional(one_of("lags", "correlations")), "step": POSITIVE}
    test_config = {"dataset": {"name": "simulated", "loss": "squared"}}

    def threads(self) -> AbstractContextManager[None]:
        return best_threads(self.design.output_shape[1] * self.design.size, self.problem.loss.targets.size)

    def minimise(self, clock: Clock) -> Iterable[Array]:
        gram, sums, means, levels = normal_equations(self.problem, self.form)
        for kernel in self._ridge(gram, sums) if self.problem.is_smooth else self._sparse(gram, sums):
            yield as_unknowns(self.problem, kernel, levels - kernel.reshape(sums.shape) @ means)

    def _ridge(self, gram: Array, sums: Array) -> Iterable[Array]:
        gram.flat[:: len(gram) + 1] += self.problem.reg
        factor = scipy.linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
        return [scipy.linalg.cho_solve(factor, sums.T, check_finite=False).T]

    def _sparse(self, gram: Array, sums: Array) -> Iterable[Array]:
        step, penalty = self.step / (extreme_eigenvalues(gram.dot, len(gram), 8)[1] or 1.0), NumpyPenalty(self.problem)

        def proximal_step(y: Array) -> Array:
            return penalty.prox(y - step * (y.reshape(sums.shape) @ gram - sums).ravel(), step * self.problem.reg, 0)

        return fista(proximal_step, np.zeros(sums.size))
