"""Solving one problem with no reference: the run stops where it is shown to be at the minimum."""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array, Vector
from benchmark_utils.data.sizes import require_room_for_model
from benchmark_utils.driver.clock import Sample
from benchmark_utils.driver.run import Solver, flatten, run
from benchmark_utils.linalg.vectors import norm
from benchmark_utils.model import Model
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.optimality import Optimality

_KEPT_BYTES = 2**25
_PATIENCE = 12
_DIVERGED_ABOVE = 1e15


class Goal(NamedTuple):
    tol: float | None = None
    budget: float = math.inf
    limits: Mapping[str, float | None] = {}
    # Where the run starts elsewhere, the problem's usual start. Stationarity is relative to it.
    origin: Vector | None = None
    # It is told how far the run has come, from 0 to 1.
    report: Callable[[float], None] = lambda share: None


class Outcome(NamedTuple):
    x: Vector
    status: str
    samples: list[Sample]


class _Monitor:
    """It keeps the samples, and ends the run with a `status`."""

    def __init__(self, problem: Problem, tol: float, goal: Goal) -> None:
        self._problem, self._tol, self._goal = problem, tol, goal
        self.samples: list[Sample] = []
        self.status = ""

    def __call__(self, sample: Sample) -> bool:
        self._goal.report(sample.seconds / self._goal.budget)
        if sample.iteration:
            self.status = sample.ending or ("budget" if sample.seconds >= self._goal.budget else "")
            self._judge(sample)
        size = sample.result["x"].nbytes
        if len(self.samples) > 2 and len(self.samples) * size > _KEPT_BYTES:
            del self.samples[1::2]
        if size <= _KEPT_BYTES or self.status:
            self.samples.append(sample)
        return not self.status

    @property
    def x(self) -> Vector:
        return flatten(self.samples[-1].result["x"], self._problem)

    def _judge(self, sample: Sample) -> None:
        raise NotImplementedError


class _ByIterates(_Monitor):
    """A method that converges fast has about as far to go as it went in the last quarter of its iterations."""

    def __init__(self, solver: Solver, problem: Problem, tol: float, goal: Goal) -> None:
        super().__init__(problem, 0.0 if solver.ignores_penalty else tol, goal)
        self._earlier, self._then = problem.design.in_view(solver.problem.x0), 0

    def _judge(self, sample: Sample) -> None:
        if sample.iteration < max(4 * self._then / 3, 12) and not self.status:
            return
        now, origin = map(self._problem.design.in_view, (sample.result["x"], self._problem.x0))
        moved, way = (_distance(*self._problem.design.comparable(each, now)) for each in (self._earlier, origin))
        # Momentum takes a while to build, so early moves understate what is left.
        left = moved / min(sample.iteration / 100, 1) / (way + 1e-4 * _distance(now, np.zeros(1)) or 1.0)
        if not math.isfinite(moved):
            self.status = "diverged"
        elif not self.status and self._then and left**2 <= self._tol > 0:
            self.status = "converged"
        elif 0 < self._tol < left**2 < 1:
            self._goal.report(math.log(left**2, self._tol))
        self._earlier, self._then = now.copy("K"), sample.iteration


def _distance(a: Array, b: Array) -> float:
    """A slice at a time, since they may be gigabytes."""
    return math.hypot(
        *(
            norm(np.subtract(*pair, dtype=float).ravel())
            for pair in zip(*np.broadcast_arrays(*np.atleast_2d(a, b)), strict=True)
        )
    )


class _ByOptimality(_Monitor):
    """Stationarity costs as much as an iteration, so it is checked only where the steps suggest that it is reached."""

    def __init__(self, solver: Solver, problem: Problem, tol: float, goal: Goal) -> None:
        super().__init__(problem, tol, goal)
        self._solver, self._x = solver, solver.problem.x0
        self._iteration = self._rests = 0
        # The stationarity for each unit of speed, as last seen, and when to check whatever the speed.
        self._ratio, self._overdue = 0.01, 64
        # When the check may next take products with the Hessian.
        self._thorough = 0
        self._sweeps = 150

    @property
    def x(self) -> Vector:
        return self._x

    @functools.cached_property
    def optimality(self) -> Optimality:
        """It borrows the solver's set-up where it can, with work space of its own."""
        problem, f = self._problem, self._solver.exact_model
        if f is None:
            return Optimality(problem, problem.prepare())
        own = {name: np.zeros(f.fields[name].shape) for name in ("ledger", "z", "slope", "dual")}
        return Optimality(problem, Model(**f.fields | own | {"x0": problem.x0}))

    def _judge(self, sample: Sample) -> None:
        if self.optimality.stationarity.starts_optimal:
            self._x, self.status = self._problem.x0.copy(), "converged"
            return
        speed = self._move_to(flatten(sample.result["x"], self._problem), sample.iteration)
        self._rests = self._rests + 1 if speed < 1e-15 else 0
        if not math.isfinite(speed):
            self.status = "diverged"
        elif self._rests >= _PATIENCE and not sample.ending:
            self.status = "stalled"
        if self.status or self._ratio * speed <= self._tol or sample.iteration >= self._overdue:
            reached = self._check(sample.iteration)
            # Stationarity that lags behind the steps may be the error of its own prox.
            if reached > max(1.5 * self._ratio * speed, self._tol):
                self._sweeps = min(2 * self._sweeps, 150 + 10 * sample.iteration)
            self._ratio, self._overdue = reached / speed, max(self._overdue, 2 * sample.iteration)

    def _check(self, iteration: int) -> float:
        """The work of a check is held in proportion to the solver's own work, until that is over."""
        products = 2000 if self.status == "stalled" else 10 + iteration // 2 if iteration >= self._thorough else 0
        reached, is_optimal = self.optimality(self._problem.feasible(self.x), self._tol, products, self._sweeps)
        if reached <= self._tol and products:
            self._thorough = 2 * iteration
        if math.isnan(reached) and self._problem.loss.has_domain:
            # An iterate may stray outside it, and come back.
            return 1.0
        if 0 < self._tol < reached < 1:
            self._goal.report(math.log(reached, self._tol))
        if is_optimal or not reached < _DIVERGED_ABOVE:
            self.status = "converged" if is_optimal else "diverged"
        return reached

    def _move_to(self, x: Vector, iteration: int) -> float:
        """The length of a recent step, relative to the whole way."""
        speed = norm(x - self.x) / (norm(x - self._problem.x0) or 1.0) / (iteration - self._iteration)
        self._x, self._iteration = x, iteration
        return max(speed, 1e-300)


def default_tolerance(problem: Problem) -> float:
    """An iterative prox makes further digits far dearer, and the eye would not see them in an image."""
    if problem.loss.tolerance:
        return problem.loss.tolerance
    if problem.is_smooth or not problem.penalty.dual_size:
        return 1e-8
    return 1e-6 if problem.design.is_kernel else 1e-4


def run_to_optimum(solver: Solver, goal: Goal) -> Outcome:
    # The passes that the monitor makes are not the solver's.
    problem, start = solver.problem.private_ledger(), solver.problem.x0
    tol = default_tolerance(problem) if goal.tol is None else goal.tol
    problem = problem if goal.origin is None else dataclasses.replace(problem, x0=goal.origin)
    if not solver.is_judged_by_iterates:
        require_room_for_model(start.size, f"{solver}, in double precision,")
        # A splitting method would first move away from the answer, to find its multipliers.
        if goal.origin is not None and Optimality(problem, problem.prepare())(start, tol, 200, 2000)[1]:
            return Outcome(start, "converged", [Sample(0, 0.0, {"x": start, "passes": 0.0})])
    monitor = (_ByIterates if solver.is_judged_by_iterates else _ByOptimality)(solver, problem, tol, goal)
    run(solver, monitor, limits=goal.limits)
    return Outcome(problem.feasible(monitor.x), monitor.status, monitor.samples)
