"""Every fold's fit along a ladder of weights, and how well they predict what they left out."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.driver.run import Solver
from benchmark_utils.errors import BadInput
from benchmark_utils.linalg.vectors import dot, norm
from benchmark_utils.model import Model, finish
from benchmark_utils.posing.folds import Fold
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.agreement import Score
from benchmark_utils.scoring.optimality import imbalance, pull_on

# The places on the ladder from a weight to one whose effect on `x` is √10 as large, in amplitude.
STRIDE = 4
# A fit ends once its error is this share of what the penalty does to it, or after so much work.
_IMBALANCE, _MOST_ITERATIONS, _MOST_PASSES = 0.03, 400, 2000
# A fit that ends above this has hardly felt its weight.
_LOST = 0.3


class Ladder(NamedTuple):
    """Weights in the units of the data, for a penalty that grows as this power of `x`."""

    heavy: float
    degree: int

    def weight(self, place: int) -> float:
        return self.heavy * 10 ** (self.degree * place / (2 * STRIDE))


def ladder_for(f: Model) -> Ladder | None:
    """At place zero, the penalty on a gradient step is as large as what the step gains. None if no weight matters."""

    def best_step(x: Vector) -> tuple[Vector, float]:
        gradient = f.data_term(x)[1]
        length = f.first_step(x, gradient)
        return -length * gradient, 0.5 * length * dot(gradient, gradient)

    # The first step may be all along one direction, such as a mean, which says nothing of the rest.
    first = best_step(f.x0)
    second = best_step(f.x0 + first[0])
    step, gain = second if second[1] > 1e-12 * first[1] else first
    size, doubled = (f.penalty.value(factor * (f.x0 + step)) for factor in (1, 2))
    return Ladder(gain / size, 2 if doubled > 3.9 * size else 1) if gain > 0 and size > 0 else None


class Visit(NamedTuple):
    # The share of the deviance that is left on the held-out data, and on those that were fitted.
    unexplained: float
    unfitted: float
    # How hard the data pull against the penalty. NaN if the solver got lost.
    pull: float


class WeightPath:
    """Each fit starts from the nearest that is known, or from `start`. Once a solver gets lost, the next takes over."""

    def __init__(
        self, problem: Problem, folds: list[Fold], ladder: Ladder, solvers: list[Solver], start: Vector
    ) -> None:
        self.problem, self.points = problem, dict[int, Visit]()
        self._folds, self._ladder, self._start, self._score = folds, ladder, start, Score(problem)
        self._solvers, self._is_first_solver = list(solvers), True
        self._fits: dict[int, Sequence[Vector]] = {}
        # The share of a fold's training data that its unknowns cannot take up.
        counted = problem.design.output_shape[1] if problem.weights is None else np.count_nonzero(problem.weights)
        self._spare = 1 - problem.x0.size / len(problem.loss.targets) / (counted * (1 - folds[0].share))
        # Measurements with none to spare leave no residual by which to tell their noise. Far fewer never fix `x`.
        self.may_be_exact = problem.is_convex and not problem.design.is_kernel and -0.4 < self._spare < 0.15
        self._at_start = self._unexplained([fold.held_out.value(problem.x0) for fold in folds])

    @property
    def close(self) -> dict[int, Visit]:
        """The points that the held-out data hardly tell from the best. Those that nothing predicts tell little."""
        least = min(point.unexplained for point in self.points.values())
        margin = 1.0 if self.may_be_exact and least > 0.7 * self._at_start else 0.1
        return {
            place: point for place, point in self.points.items() if point.unexplained <= least + margin * abs(least)
        }

    @property
    def best(self) -> int:
        """The best on held-out data, unless one that is about as good there shows that it leaves signal unfitted.

        That happens where no fold can be foretold from the others: in a sweep of frequencies, or orthogonal rows.
        """
        close = self.close
        fullest = min(close.values(), key=lambda point: point.unfitted)
        unfitted = max(fullest.unfitted, 0.0)
        if self.may_be_exact and unfitted < 1e-4 * fullest.unexplained:
            noise = unfitted
        else:
            # The bound of generalised cross-validation.
            noise = unfitted / self._spare**2 if self._spare > 0 else math.inf
        return min(close, key=lambda place: (close[place].unfitted > 3 * noise, close[place].unexplained, -place))

    def visit(self, place: int) -> Visit:
        if place in self.points:
            return self.points[place]
        nearest = min(self._fits, key=lambda known: (abs(known - place), -known), default=None)
        starts = [self._start] * len(self._folds) if nearest is None else self._fits[nearest]
        pairs, reg = zip(self._folds, starts, strict=True), self._ladder.weight(place)
        fits, fitted, pulls = zip(*(self._fit(fold.training, reg, x) for fold, x in pairs), strict=True)
        held_out = [fold.held_out.value(x) for fold, x in zip(self._folds, fits, strict=True)]
        unexplained, unfitted = self._unexplained(held_out), self._unexplained(fitted)
        if unfitted < -1e-3:
            raise BadInput("the loss falls below its least_costs, so fits cannot be scored. Define those, or give reg.")
        self.points[place], self._fits[place] = Visit(unexplained, unfitted, sum(pulls)), fits
        self._fits = {known: self._fits[known] for known in self._fits.keys() & {self.best, place}}
        return self.points[place]

    def _unexplained(self, costs: Sequence[float]) -> float:
        cost = float(np.average(costs, weights=[fold.share for fold in self._folds]))
        return 1 - self._score(cost) if math.isfinite(cost) else math.inf

    def _fit(self, training: Model, reg: float, start: Vector) -> tuple[Vector, float, float]:
        """The fit, the data term there, and its pull."""
        # A last resort gains nothing from a warm start, and its few steps are worth any passes.
        start, passes = (start, _MOST_PASSES) if self._is_first_solver else (self.problem.x0, math.inf)
        x, cost, pull = balanced(self.problem, self._solvers[0], training.replace(reg=reg, x0=start), passes)
        if math.isnan(pull) and len(self._solvers) > 1:
            self._solvers, self._is_first_solver = self._solvers[1:], False
            return self._fit(training, reg, start)
        return x, cost, pull


def balanced(problem: Problem, solver: Solver, f: Model, passes: float = _MOST_PASSES) -> tuple[Vector, float, float]:
    """Iterate until the penalty nearly balances the data, checking ever more rarely."""
    x, due, judge, most_passes = f.x0, 1, f.replace(dual=f.dual.copy()), problem.passes + passes
    iterates = iter(solver.iterate(f))
    for count in itertools.count(1):
        iterate = next(iterates, None)
        is_last = iterate is None or count >= _MOST_ITERATIONS or problem.passes > most_passes
        if is_last or count == due:
            earlier, x = x, x if iterate is None else problem.feasible(np.array(iterate))
            (cost, gradient), due = judge.data_term(x), math.ceil(1.4 * count)
            is_still = count > 1 and norm(x - earlier) <= 1e-13 * norm(x)
            error = 0.0 if is_still else imbalance(problem, judge, x, gradient)
            if is_last or error <= _IMBALANCE:
                break
    finish(f, iterates)
    return x, cost, pull_on(problem, x, gradient) if error <= _LOST else math.nan
