"""Choosing the penalty's weight by cross-validation. No step looks at a clock, so the choice is always the same."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.driver.choice import fastest_solver
from benchmark_utils.driver.run import finish
from benchmark_utils.linalg.vectors import dot, norm
from benchmark_utils.model import Model
from benchmark_utils.operators.convolution import Convolution
from benchmark_utils.operators.gram import LARGEST_DENSE
from benchmark_utils.posing.folds import Fold, kernel_folds, row_folds
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.agreement import Score
from benchmark_utils.scoring.optimality import imbalance, pull_on

# Weights lie on a grid with this many places to a stride, which changes the penalty's pull on `x` by √10 in amplitude.
_STRIDE = 4
# The strides that may pass without a gain, and that may be taken up or down in all.
_PATIENCE, _MOST_STRIDES = 2, 40
# A fit ends once its error is this share of what the penalty does to it, or after so much work.
_IMBALANCE, _MOST_ITERATIONS, _MOST_PASSES = 0.03, 400, 2000


class Choice(NamedTuple):
    reg: float
    # Each `reg` that was tried, and its `test_score`.
    path: dict[str, list[float]] | None


class Solver(Protocol):
    problem: Problem
    horizon: float

    def prepare_model(self) -> Model: ...
    def iterate(self, f: Model) -> Iterator[Vector]: ...


def cross_validate(
    problem: Problem, make_solver: Callable[[str, Problem], Solver], count: int = 5, trial_starts: Array | None = None
) -> Choice:
    """A kernel's samples go into `count` folds."""
    # The solver must cope with the lightest weight.
    lightest = dataclasses.replace(problem, reg=math.ulp(0.0))
    name = fastest_solver(lightest, LARGEST_DENSE)
    solver = make_solver(name, lightest)
    # The folds count their passes with the solver's.
    problem, design = solver.problem, problem.design
    if isinstance(design, Convolution):
        folds = list(kernel_folds(problem, count, trial_starts, 10 * solver.horizon))
    else:
        folds = list(
            row_folds(
                problem, lambda training: make_solver(name, training).prepare_model().replace(ledger=problem.ledger)
            )
        )
    path = _Path(problem, solver, folds)
    if not (folds and path.is_informative):
        return Choice(path.weight(-6 * _STRIDE), None)
    best = path.search()
    places = sorted(path.unexplained, reverse=True)
    scores = [1 - path.unexplained[place] for place in places]
    return Choice(path.weight(best), {"reg": list(map(path.weight, places)), "test_score": scores})


def _gradient_step(f: Model, x: Vector) -> tuple[float, Vector, float]:
    """The data term at `x`, its best step along the gradient, and about how far that lowers it."""
    cost, gradient = f.data_term(x)
    length = f.first_step(x, gradient)
    return cost, -length * gradient, 0.5 * length * dot(gradient, gradient)


class _Path:
    """The fits of every fold along the grid of weights. Each starts from the nearest that is known."""

    def __init__(self, problem: Problem, solver: Solver, folds: list[Fold]) -> None:
        self._problem, self._solver, self._folds, self._score = problem, solver, folds, Score(problem)
        self._fits: dict[int, Sequence[Vector]] = {}
        self._pulls: dict[int, float] = {}
        # For each place on the grid, the share of the held-out deviance that is left.
        self.unexplained: dict[int, float] = {}

        f = folds[0].training if folds else problem.prepare()
        cost, step, fall = _gradient_step(f, f.x0)
        self.is_informative = fall > 0 and math.isfinite(self._score(cost)) and f.penalty.value(f.x0 + step) > 0
        # The first step may be all along one direction, such as a mean, which says nothing of the rest.
        _, next_step, next_fall = _gradient_step(f, f.x0 + step)
        step, fall = (next_step, next_fall) if next_fall > 1e-12 * fall else (step, fall)
        # At place zero, the penalty on that step is as large as the fall of the data term.
        size = f.penalty.value(f.x0 + step)
        self._heavy = fall / size if fall > 0 and size > 0 else 1.0
        self._degree = 2 if size > 0 and f.penalty.value(2 * (f.x0 + step)) > 3.9 * size else 1

    def weight(self, place: int) -> float:
        return self._heavy * 10 ** (self._degree * place / (2 * _STRIDE))

    def search(self) -> int:
        """Walk down until the score has turned, or else up; then halve the stride around the best."""
        scales = self._problem.design.column_scales()[: self._problem.design.size]
        # A faint channel comes in only under a lighter weight, however long the score has been level.
        faintest = 2 * _STRIDE * math.log10(scales.min() / scales.max())
        self._walk(-_STRIDE, faintest - _STRIDE)
        if self._best == 0:
            self._walk(_STRIDE, math.inf)
        for stride in (_STRIDE // 2, _STRIDE // 4):
            for place in (self._best + stride, self._best - stride):
                if min(self.unexplained) < place < max(self.unexplained) and not self._is_exact:
                    self._visit(place)
        return self._best

    @property
    def _best(self) -> int:
        return min(self.unexplained, key=lambda place: (self.unexplained[place], -place))

    @property
    def _is_exact(self) -> bool:
        """An image's solvers would take long over the last digits."""
        return self.unexplained[self._best] < (1e-13 if self._problem.is_mean else 1e-9)

    def _walk(self, stride: int, at_least_to: float) -> None:
        least, idle = math.inf, 0
        # Fitting one more unknown to noise would change a kernel's score a hundred times as much.
        trifle = 0.01 / self._problem.design.output_shape[1] if self._problem.is_mean else 0.01
        for place in range(0, stride * _MOST_STRIDES, stride):
            left = self._visit(place)
            # While the penalty holds `x` in its place, a lighter one pulls as hard, and the walk has not begun.
            is_held = self._pulls[place] > 0.7 * self._pulls.get(place + _STRIDE, math.inf) and stride < 0
            idle, least = 0 if left < (1 - trifle) * least else idle + (not is_held), min(left, least)
            if self._is_exact or (idle and not left < 2 * least) or (idle >= _PATIENCE and place <= at_least_to):
                return

    def _visit(self, place: int) -> float:
        if place not in self.unexplained:
            nearest = min(self._fits, key=lambda known: (abs(known - place), -known), default=None)
            starts = [self._problem.x0] * len(self._folds) if nearest is None else self._fits[nearest]
            pairs, reg = zip(self._folds, starts, strict=True), self.weight(place)
            fits, pulls = zip(*(self._fit(fold.training.replace(reg=reg, x0=x)) for fold, x in pairs), strict=True)
            costs = [fold.held_out.value(x) for fold, x in zip(self._folds, fits, strict=True)]
            cost = np.average(costs, weights=[fold.share for fold in self._folds])
            self.unexplained[place] = float(np.nan_to_num(1 - self._score(cost), nan=math.inf))
            self._pulls[place], kept = sum(pulls), (self._best, place)
            self._fits = {known: xs for known, xs in (self._fits | {place: fits}).items() if known in kept}
        return self.unexplained[place]

    def _fit(self, f: Model) -> tuple[Vector, float]:
        """Also return how hard the data pull on it."""
        problem, x, due, gradient = self._problem, f.x0, 1, np.zeros(f.x0.size)
        iterates, judge = iter(self._solver.iterate(f)), f.replace(dual=f.dual.copy())
        most_passes = problem.passes + _MOST_PASSES
        for count, iterate in enumerate(iterates, 1):
            if (is_last := count >= _MOST_ITERATIONS or problem.passes > most_passes) or count == due:
                earlier, x, due = x, problem.feasible(np.array(iterate)), math.ceil(1.4 * count)
                gradient, is_still = judge.data_term(x)[1], count > 1 and norm(x - earlier) <= 1e-13 * norm(x)
                if is_last or is_still or imbalance(problem, judge, x, gradient) <= _IMBALANCE:
                    break
        finish(f, iterates)
        return x, pull_on(problem, x, gradient)
