"""What the libraries share that fit a linear model to the lag matrix. They report no iterates."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from benchmark_utils.adapter.needs import CONVOLUTION, Need
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.pools import best_threads
from benchmark_utils.data.sizes import available_memory
from benchmark_utils.driver.clock import Clock
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.convolution.numpy_form import lag_matrix
from benchmark_utils.peers.penalties import NumpyPenalty
from benchmark_utils.problem import Problem


def _fits(problem: Problem) -> bool:
    """A fit holds the lag matrix and a weighted copy."""
    outputs, rows = problem.design.output_shape
    return 3 * 8 * rows * problem.design.unknowns / outputs < available_memory()


ROOM = Need("room in memory for the lag matrix", _fits)
ELASTIC_NET = Need("l2, l1 or elastic_net", lambda problem: problem.penalty.name in ("l2", "l1", "elastic_net"))
REGRESSION = (CONVOLUTION, ELASTIC_NET, ROOM)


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
    design, targets, weights = cast(Convolution, problem.design), problem.loss.targets, problem.weights
    rows = None if weights is None else weights > 0
    if weights is not None:
        targets, weights = np.compress(weights > 0, targets, axis=1), weights[rows]
        weights = None if weights.min() == weights.max() else weights / weights.mean()
    return Table(lag_matrix(design, rows), targets.T, weights, design.intercept, NumpyPenalty(problem).l1_ratio)


def as_unknowns(problem: Problem, kernel: Array, intercept: Array | float) -> Array:
    design = cast(Convolution, problem.design)
    return np.append(kernel, np.divide(intercept, design.bias_scale)) if design.intercept else np.ravel(kernel)


# The kernel, a row for each output; the intercepts; and whether more iterations would change nothing.
Fitted = tuple[Array, Array | float, bool]


def refits(solver: Any, clock: Clock) -> Iterator[Array]:
    """A `minimise` for solvers with `fit(table, iterations)`. Every point of the curve is a fit of its own."""
    problem, (outputs, rows), is_final = solver.problem, solver.design.output_shape, False
    while not is_final and clock.restart():
        with best_threads(rows * problem.x0.size // outputs), warnings.catch_warnings():
            # Stopping a fit early is the point here.
            warnings.simplefilter("ignore")
            kernel, intercept, is_final = solver.fit(tabulate(problem), clock.next_sample)
        yield as_unknowns(problem, kernel, intercept)


def fit_each(make_model: Callable[[], Any], table: Table, iterations: int) -> Fitted:
    """For estimators that take one output at a time."""
    fits = [make_model().fit(table.matrix, y, table.weights) for y in table.targets.T]
    is_final = max(model.n_iter_ for model in fits) < iterations
    return np.array([model.coef_ for model in fits]), np.array([model.intercept_ for model in fits]), is_final
