"""Choosing the penalty's weight by cross-validation. No step looks at a clock, so the choice is always the same."""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.choice import fastest_solver, last_resort
from benchmark_utils.driver.monitor import run_to_optimum
from benchmark_utils.driver.run import Solver
from benchmark_utils.model import Model
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.gram import LARGEST_DENSE
from benchmark_utils.posing.folds import kernel_folds, row_folds
from benchmark_utils.posing.path import STRIDE, Path, Point
from benchmark_utils.problem import Problem

# The strides that may pass without a gain, and that may be taken in one direction.
_PATIENCE, _MOST_STRIDES = 2, 40
# In nanoseconds, the most that a last resort may take over each of some sixty fits.
_AFFORDABLE = 5e8


class Choice(NamedTuple):
    reg: float
    # Each `reg` that was tried, heaviest first, and its `test_score`.
    path: dict[str, list[float]] | None


def cross_validate(
    problem: Problem, make_solver: Callable[[str, Problem], Solver], count: int = 5, trial_starts: Array | None = None
) -> Choice:
    """A kernel's samples go into `count` folds."""
    # One solver serves the whole path, so it must cope with the lightest weight.
    lightest = dataclasses.replace(problem, reg=math.ulp(0.0))
    solver = make_solver(name := fastest_solver(lightest, LARGEST_DENSE), lightest)
    problem, resort = solver.problem, None

    def prepare(training: Problem) -> Model:
        return make_solver(name, training).prepare_model().replace(ledger=problem.ledger)

    if isinstance(problem.design, Convolution):
        folds = list(kernel_folds(problem, count, trial_starts, 10 * solver.horizon))
        resort = last_resort(problem, name)
        resort = resort if resort and resort.passes * problem.design.nanoseconds < _AFFORDABLE else None
    else:
        folds = list(row_folds(problem, prepare))
    path = Path(problem, folds, solver, resort and (lambda: make_solver(resort.solver, problem)))
    if not path.can_choose:
        return Choice(path.weight(-12 * STRIDE), None)
    with np.errstate(all="ignore"):
        _search(path, problem, 0)
        # Measurements that are only just enough lead past local minima together, but not with a fold left out.
        if not problem.is_convex and (left := path.points[path.best].unexplained) > 1e-6:
            whole = make_solver(name, dataclasses.replace(problem, reg=path.weight(-7 * STRIDE)))
            guided = path.restarted(run_to_optimum(whole, None, math.inf, {"passes": 4000}).x)
            _search(guided, problem, -2 * STRIDE)
            path = guided if guided.points[guided.best].unexplained < left / 2 else path
    places = sorted(path.points, reverse=True)
    scores = [1 - path.points[place].unexplained for place in places]
    return Choice(path.weight(path.best), {"reg": list(map(path.weight, places)), "test_score": scores})


def _search(path: Path, problem: Problem, first: int) -> None:
    """Walk down until the score has turned, or else up; then halve the stride around the best."""
    scales = problem.design.column_scales()[: problem.design.size]
    # A faint channel comes in only under a lighter weight, however long the score has been level.
    _walk(path, problem, first, -STRIDE, STRIDE * (2 * math.log10(scales.min() / scales.max()) - 1))
    if path.best == first:
        _walk(path, problem, first, STRIDE, math.inf)
    for stride in (STRIDE // 2, STRIDE // 4):
        for place in (path.best + stride, path.best - stride):
            if min(path.points) < place < max(path.points) and not _is_clean(path.points[path.best], problem):
                path.visit(place)


def _walk(path: Path, problem: Problem, first: int, stride: int, at_least_to: float) -> None:
    # Fitting one more unknown to noise would change a kernel's score a hundred times as much.
    trifle, idle = 0.01 / problem.design.output_shape[1] if problem.is_mean else 0.01, 0
    point = path.visit(first)
    for place in range(first + stride, first + stride * _MOST_STRIDES, stride):
        best, earlier, point = path.points[path.best], point, path.visit(place)
        is_gain = point.unexplained < (1 - trifle) * best.unexplained or point.unfitted < best.unfitted / 3
        # While the penalty holds `x` in its place, a lighter one pulls as hard, and the walk has not begun.
        is_held = stride < 0 and point.pull > 0.7 * earlier.pull
        idle = 0 if is_gain and path.best == place else idle + (not is_held)
        is_ruined = idle and point.unexplained > 2 * best.unexplained
        if _is_clean(point, problem) or is_ruined or (idle >= _PATIENCE and place <= at_least_to):
            return


def _is_clean(point: Point, problem: Problem) -> bool:
    """Whether nothing is left that a lighter weight could fit, or none that the solver would fit in good time."""
    return point.unfitted < (1e-6 if math.isnan(point.pull) else 1e-13 if problem.is_mean else 1e-9)
