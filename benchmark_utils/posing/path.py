"""Every fold's fit along a grid of weights, and how well they predict what they left out."""

import copy
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.driver.run import Solver, finish
from benchmark_utils.linalg.vectors import dot, norm
from benchmark_utils.model import Model
from benchmark_utils.posing.folds import Fold
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.agreement import Score
from benchmark_utils.scoring.optimality import imbalance, pull_on

# The places on the grid from a weight to one whose effect on `x` is √10 as large, in amplitude.
STRIDE = 4
# A fit ends once its error is this share of what the penalty does to it, or after so much work.
_IMBALANCE, _MOST_ITERATIONS, _MOST_PASSES = 0.03, 400, 2000
# A fit that ends above this has hardly felt its weight.
_LOST = 0.3


class Point(NamedTuple):
    # The share of the deviance that is left on the held-out data, and on those that were fitted.
    unexplained: float
    unfitted: float
    # How hard the data pull against the penalty. NaN if the solver did not get there.
    pull: float


class Path:
    """Each fit starts from the nearest that is known. If `solver` gets lost, any `last_resort` takes over."""

    def __init__(
        self, problem: Problem, folds: list[Fold], solver: Solver, last_resort: Callable[[], Solver] | None
    ) -> None:
        self._problem, self._folds, self._score = problem, folds, Score(problem)
        self._solver, self._last_resort, self._is_warm = solver, last_resort, True
        self._fits: dict[int, Sequence[Vector]] = {}
        self._start = problem.x0
        self.points: dict[int, Point] = {}
        # The share of a fold's training data that its unknowns cannot take up.
        counted = problem.design.output_shape[1] if problem.weights is None else np.count_nonzero(problem.weights)
        self._spare = 1 - problem.x0.size / len(problem.loss.targets) / (counted * (1 - folds[0].share if folds else 1))

        f = folds[0].training if folds else problem.prepare()
        cost, step, fall = _gradient_step(f, f.x0)
        self.can_choose = bool(folds) and fall > 0 and math.isfinite(self._score(cost))
        # The first step may be all along one direction, such as a mean, which says nothing of the rest.
        _, next_step, next_fall = _gradient_step(f, f.x0 + step)
        step, fall = (next_step, next_fall) if next_fall > 1e-12 * fall else (step, fall)
        # At place zero, the penalty on that step is as large as the fall of the data term.
        size = f.penalty.value(f.x0 + step)
        self.can_choose &= size > 0
        self._heavy = fall / size if fall > 0 and size > 0 else 1.0
        self._degree = 2 if size > 0 and f.penalty.value(2 * (f.x0 + step)) > 3.9 * size else 1

    def weight(self, place: int) -> float:
        return self._heavy * 10 ** (self._degree * place / (2 * STRIDE))

    @property
    def best(self) -> int:
        """The best on held-out data, unless one that is about as good there shows that it leaves signal unfitted.

        That happens where no stretch can be foretold from the others, as in a sweep through the frequencies.
        """
        least = min(point.unexplained for point in self.points.values())
        close = {
            place: point for place, point in self.points.items() if not point.unexplained > least + 0.1 * abs(least)
        }
        # By generalised cross-validation, the noise is at most the least that is unfitted, over `_spare²`.
        noise = (
            max(min(point.unfitted for point in close.values()), 0.0) / self._spare**2 if self._spare > 0 else math.inf
        )
        return min(close, key=lambda place: (close[place].unfitted > 3 * noise, close[place].unexplained, -place))

    def restarted(self, x: Vector) -> "Path":
        """The same grid and folds with nothing known, but for a guess `x`."""
        path = copy.copy(self)
        path.points, path._fits, path._start = {}, {}, x
        return path

    def visit(self, place: int) -> Point:
        if place not in self.points:
            nearest = min(self._fits, key=lambda known: (abs(known - place), -known), default=None)
            starts = [self._start] * len(self._folds) if nearest is None else self._fits[nearest]
            pairs, reg = zip(self._folds, starts, strict=True), self.weight(place)
            fits, fitted, pulls = zip(*(self._fit(fold.training, reg, x) for fold, x in pairs), strict=True)
            costs = [fold.held_out.value(x) for fold, x in zip(self._folds, fits, strict=True)]
            means = np.average([costs, fitted], axis=1, weights=[fold.share for fold in self._folds])
            unexplained, unfitted = (np.nan_to_num(1 - self._score(cost), nan=math.inf) for cost in means)
            self.points[place] = Point(float(unexplained), float(unfitted), sum(pulls))
            self._fits = {
                known: xs for known, xs in (self._fits | {place: fits}).items() if known in (self.best, place)
            }
        return self.points[place]

    def _fit(self, training: Model, reg: float, start: Vector) -> tuple[Vector, float, float]:
        """The fit, the data term there, and its pull."""
        problem, f = self._problem, training.replace(reg=reg, x0=start if self._is_warm else self._problem.x0)
        x, due, judge = f.x0, 1, f.replace(dual=f.dual.copy())
        most_passes = problem.passes + (_MOST_PASSES if self._is_warm else math.inf)
        iterates = iter(self._solver.iterate(f))
        # A solver may end by itself, even before its first iterate.
        for count, iterate in enumerate(itertools.chain(iterates, itertools.repeat(None)), 1):
            is_last = iterate is None or count >= _MOST_ITERATIONS or problem.passes > most_passes
            if is_last or count == due:
                earlier, x = x, x if iterate is None else problem.feasible(np.array(iterate))
                (cost, gradient), due = judge.data_term(x), math.ceil(1.4 * count)
                is_still = count > 1 and norm(x - earlier) <= 1e-13 * norm(x)
                error = 0.0 if is_still else imbalance(problem, judge, x, gradient)
                if is_last or error <= _IMBALANCE:
                    break
        finish(f, iterates)
        if error > _LOST and self._last_resort and self._is_warm:
            self._solver, self._is_warm = self._last_resort(), False
            return self._fit(training, reg, start)
        return x, cost, pull_on(problem, x, gradient) if error <= _LOST else math.nan


def _gradient_step(f: Model, x: Vector) -> tuple[float, Vector, float]:
    """The data term at `x`, its best step along the gradient, and about how far that lowers it."""
    cost, gradient = f.data_term(x)
    length = f.first_step(x, gradient)
    return cost, -length * gradient, 0.5 * length * dot(gradient, gradient)
