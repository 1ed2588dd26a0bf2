"""The base class of libraries that fit a linear model to the lag matrix. They report no iterates."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.adapter.needs import CONVOLUTION, Need
from benchmark_utils.adapter.solver import ProblemSolver
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.data.sizes import available_memory
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.peers.operators import lag_matrix
from benchmark_utils.peers.penalties import NumpyPenalty
from benchmark_utils.problem import Problem


def _fits(problem: Problem) -> bool:
    """A fit holds the lag matrix and a weighted copy."""
    outputs, rows = problem.design.output_shape
    return 3 * 8 * rows * problem.design.unknowns / outputs < available_memory()


ROOM = Need("room in memory for the lag matrix", _fits)
ELASTIC_NET = Need("l2, l1 or elastic_net", lambda problem: problem.penalty.name in ("l2", "l1", "elastic_net"))


def offers(*losses: str) -> Need:
    return Need("a loss that it offers", lambda problem: problem.loss.name in losses)


class Table(NamedTuple):
    """The samples whose weight is not zero. `targets` has a column for each output."""

    matrix: Array
    targets: Array
    weights: Array | None
    has_intercept: bool
    l1_ratio: float


def tabulate(problem: Problem) -> Table:
    design, targets, weights = problem.design, problem.loss.targets, problem.weights
    assert isinstance(design, Convolution)
    rows = None if weights is None else weights > 0
    if weights is not None:
        targets, weights = np.compress(weights > 0, targets, axis=1), weights[rows]
        weights = None if weights.min() == weights.max() else weights / weights.mean()
    return Table(lag_matrix(design, rows), targets.T, weights, design.intercept, NumpyPenalty(problem).l1_ratio)


def as_unknowns(problem: Problem, kernel: Array, intercept: Array | float) -> Array:
    design = problem.design
    assert isinstance(design, Convolution)
    return np.append(kernel, np.divide(intercept, design.bias_scale)) if design.intercept else np.ravel(kernel)


class RegressionPeer(ProblemSolver):
    """Subclasses write `fit`. Every point of the curve is a fit of its own."""

    is_peer = True
    sampling_strategy = "iteration"
    needs: tuple[Need, ...] = (CONVOLUTION, ELASTIC_NET, ROOM)
    # Set by a fit that more iterations would not change.
    ending: str | None = None

    def fit(self, table: Table, iterations: int) -> tuple[Array, Array | float]:
        """The kernel, a row for each output, and the intercepts."""
        raise NotImplementedError

    def run(self, iterations: int) -> None:
        (outputs, rows), self.x = self.problem.design.output_shape, self.problem.x0
        if iterations:
            with best_threads(rows * self.x.size // outputs), warnings.catch_warnings():
                # Stopping a fit early is the point here.
                warnings.simplefilter("ignore")
                self.x = as_unknowns(self.problem, *self.fit(tabulate(self.problem), iterations))

    def get_result(self) -> dict[str, Any]:
        return {"x": self.x}
