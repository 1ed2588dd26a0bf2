"""The objective and its gradient in NumPy, for the solvers of other libraries."""

from typing import Any

import numpy as np

from benchmark_utils.adapter.needs import Need
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.peers.losses import LOSSES
from benchmark_utils.peers.penalties import NumpyPenalty
from benchmark_utils.problem import Problem
from benchmark_utils.spectrum import extreme_eigenvalues

NUMPY_FORM = Need(
    "a linear operator, and a NumPy form of the loss",
    lambda problem: problem.design.is_linear and problem.loss.name in LOSSES,
)
FIXED_STEP = Need("a loss that suits a fixed step, unlike poisson", lambda problem: problem.loss.name != "poisson")


class _Batch:
    def __init__(self, problem: Problem, dtype: Any) -> None:
        self._loss, self._targets = LOSSES[problem.loss.name], problem.loss.targets.astype(dtype, copy=False)
        self._forward, self.adjoint = problem.design.in_numpy(dtype)
        self._weights = problem.weights
        if problem.weights is not None:
            self._weights = np.tile(problem.weights.astype(dtype), self._targets.shape[1] // problem.weights.size)

    def evaluate(self, x: Array) -> tuple[float, Array]:
        return self._loss(self._forward(x), self._targets, self._weights)


class NumpyFunction:
    """It computes in `dtype`. The unknowns are flat and real, as they are for every solver."""

    def __init__(self, problem: Problem, dtype: Any = np.float64) -> None:
        self._problem, self.dtype, self.penalty = problem, dtype, NumpyPenalty(problem)
        count = problem.design.numpy_batches
        self._batches = [_Batch(problem.block(k, count) if count > 1 else problem, dtype) for k in range(count)]

    def data_value(self, x: Array) -> float:
        self._problem.ledger[0] += 1
        return self._problem.weight * sum(batch.evaluate(x)[0] for batch in self._batches)

    def data_term(self, x: Array) -> tuple[float, Array]:
        self._problem.ledger[0] += 2
        total, gradient = 0.0, np.zeros(x.size, self.dtype)
        for batch in self._batches:
            cost, slope = batch.evaluate(x)
            total, gradient = total + cost, np.add(gradient, batch.adjoint(slope), out=gradient)
        return self._problem.weight * total, self._problem.weight * gradient

    def value_and_gradient(self, x: Array) -> tuple[float, Array]:
        """For the smooth penalties, `l2` and `huber_tv`."""
        (cost, gradient), (penalty, pull) = self.data_term(x), self.penalty.value_and_gradient(x)
        gradient[: pull.size] += self._problem.reg * pull
        return cost + self._problem.reg * penalty, gradient

    def curvature(self, x: Array) -> float:
        """The data term's largest curvature at `x`, by Lanczos on differences of gradients."""
        at_x, h = self.data_term(x)[1], np.finfo(self.dtype).eps ** 0.25 * (np.linalg.norm(x) or 1.0)

        def curved(v: Array) -> Array:
            return (self.data_term((x + h * v).astype(self.dtype))[1] - at_x).astype(float) / h

        lowest, highest = extreme_eigenvalues(curved, x.size, 6)
        return max(-lowest, highest) or 1.0
