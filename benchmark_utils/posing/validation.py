"""Choosing the penalty's weight by cross-validation. No step looks at a clock, so the choice is always the same."""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array
from benchmark_utils.driver.monitor import Goal, run_to_optimum
from benchmark_utils.driver.run import Solver
from benchmark_utils.model import Model
from benchmark_utils.operators.base import positive_roots
from benchmark_utils.posing.denoising import estimated_costs, is_denoising
from benchmark_utils.posing.folds import row_folds
from benchmark_utils.posing.path import STRIDE, Visit, WeightPath, ladder_for
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.agreement import Score

# The strides that may pass without a gain, and that may be taken in one direction.
_PATIENCE, _MOST_STRIDES = 2, 40


class Choice(NamedTuple):
    reg: float
    # Each `reg` that was tried, heaviest first, and its `test_score`.
    path: dict[str, list[float]] | None


@np.errstate(all="ignore")
def cross_validate(
    problem: Problem, make_solver: Callable[[str, Problem], Solver], count: int = 5, trial_starts: Array | None = None
) -> Choice:
    """A kernel's samples go into `count` folds."""
    # One solver serves the whole path, so it must cope with the lightest weight.
    lightest = dataclasses.replace(_with_even_outputs(problem), reg=math.ulp(0.0))
    name = problem.design.default_solver(lightest, is_repeated=True)
    solvers = [make_solver(name, lightest)]
    # The folds count their passes with the solver's.
    problem = solvers[0].problem
    if is_denoising(problem) and (choice := _without_folds(problem, solvers[0])):
        return choice

    def prepare(training: Problem) -> Model:
        return make_solver(name, training).prepare_model().replace(ledger=problem.ledger)

    if (folds := problem.design.folds(problem, count, trial_starts, 10 * solvers[0].horizon)) is None:
        folds = list(row_folds(problem, prepare))
    if resort := problem.design.last_resort(problem, name, is_repeated=True):
        solvers.append(make_solver(resort[0], problem))
    ladder = ladder_for(folds[0].training if folds else problem.prepare())
    if not ladder:
        return Choice(1e-12, None)
    if not (folds and math.isfinite(Score(problem)(0.0))):
        # One sample, or targets that never change, show no noise. Events too few to share out show no kernel.
        has_events = problem.design.is_kernel and not problem.loss.is_quadratic
        return Choice(ladder.weight((4 if has_events else -12) * STRIDE), None)

    path = _searched(WeightPath(problem, folds, ladder, solvers, problem.x0), 0)
    # Measurements that are only just enough lead past local minima together, but not with a fold left out.
    if not problem.is_convex and (left := path.points[path.best].unexplained) > 1e-6:
        whole = make_solver(name, dataclasses.replace(problem, reg=ladder.weight(-7 * STRIDE)))
        guide = run_to_optimum(whole, Goal(limits={"passes": 4000})).x
        guided = _searched(WeightPath(problem, folds, ladder, solvers, guide), -2 * STRIDE)
        path = guided if guided.points[guided.best].unexplained < left / 2 else path
    places = sorted(path.points, reverse=True)
    scores = [1 - path.points[place].unexplained for place in places]
    return Choice(ladder.weight(path.best), {"reg": list(map(ladder.weight, places)), "test_score": scores})


def _without_folds(problem: Problem, solver: Solver) -> Choice | None:
    """None if it takes most of the data for noise, since they may only be of a kind that the penalty does not suit."""
    ladder, score = ladder_for(f := solver.prepare_model()), Score(problem)
    if not ladder or not (costs := estimated_costs(problem, solver, f, ladder)):
        return None
    if not score(costs[best := min(costs, key=costs.__getitem__)]) > 0.3:
        return None
    # Noise would make the costs level off.
    if sum(cost < 1.1 * costs[best] for cost in costs.values()) < 2:
        return Choice(ladder.weight(-12 * STRIDE), None)
    path = {"reg": list(map(ladder.weight, costs)), "test_score": list(map(score, costs.values()))}
    return Choice(ladder.weight(best), path)


def _with_even_outputs(problem: Problem) -> Problem:
    """A ridge's weight means the same at any scale of an output, so a loud one need not decide for all."""
    if not (problem.design.is_kernel and problem.loss.is_quadratic and problem.penalty.name == "l2"):
        return problem
    targets = problem.loss.targets
    sizes = positive_roots(np.einsum("ij,ij->i", targets, targets))
    if sizes.max() < 2 * sizes.min():
        return problem
    return dataclasses.replace(problem, loss=problem.loss.replace(targets=targets / sizes[:, None]))


def _searched(path: WeightPath, first: int) -> WeightPath:
    """Walk down until the score has turned, or else up; then halve the stride around the best."""
    scales = path.problem.design.column_scales()[: path.problem.design.size]
    # A faint channel comes in only under a lighter weight, however long the score has been level.
    _walk(path, first, -STRIDE, STRIDE * (2 * math.log10(scales.min() / scales.max()) - 1))
    if path.best == first:
        _walk(path, first, STRIDE, math.inf)
    for stride in (STRIDE // 2, STRIDE // 4):
        for place in (path.best + stride, path.best - stride):
            if min(path.points) < place < max(path.points) and not _is_clean(path.points[path.best], path.problem):
                path.visit(place)
    return path


def _walk(path: WeightPath, first: int, stride: int, at_least_to: float) -> None:
    problem = path.problem
    # Fitting one more unknown to noise would change a kernel's score a hundred times as much.
    trifle, idle = 0.01 / problem.design.output_shape[1] if problem.design.is_kernel else 0.01, 0
    point = path.visit(first)
    for place in range(first + stride, first + stride * _MOST_STRIDES, stride):
        best, earlier, point = path.points[path.best], point, path.visit(place)
        is_gain = point.unexplained < (1 - trifle) * best.unexplained or point.unfitted < best.unfitted / 3
        # While the penalty holds `x` in its place, a lighter one pulls as hard, and the walk has not begun.
        is_held = point.pull > 0.7 * earlier.pull
        goes_on = stride < 0 and (is_held or (path.may_be_exact and place in path.close))
        idle = 0 if is_gain and path.best == place else idle + (not goes_on)
        is_ruined = idle and point.unexplained > 2 * best.unexplained
        if _is_clean(point, problem) or is_ruined or (idle >= _PATIENCE and place <= at_least_to):
            return


def _is_clean(point: Visit, problem: Problem) -> bool:
    """Whether nothing is left that a lighter weight could fit, or none that the solver would fit in good time."""
    return point.unfitted < (
        1e-6 if math.isnan(point.pull) else 1e-13 if problem.design.is_kernel or problem.is_smooth else 1e-9
    )
