"""Reference solutions: the optimum of a convex problem, or the best local minimum that can be found."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.linalg import whitening
from benchmark_utils.linalg.vectors import norm
from benchmark_utils.methods.continuation import begin_in_stages, last_stage, next_in_stages
from benchmark_utils.methods.newton_system import solve_hessian
from benchmark_utils.model import ROUNDING, Model
from benchmark_utils.problem import Problem
from benchmark_utils.scoring.optimality import Optimality
from benchmark_utils.scoring.stationarity import Stationarity
from benchmark_utils.spectrum import extreme_eigenvalues, hessian_bounds

LEAST_SECONDS = 60.0
# A reference is trusted up to this stationarity; suboptimality goes roughly as its square.
TRUSTED_STATIONARITY = 1e-4


class Reference(NamedTuple):
    x: Vector
    stationarity: float
    # The prox's warm start at `x`.
    dual: Vector
    # On a strongly convex problem, the bounds `l` and `L`, and the Hessian's condition number at `x`.
    conditioning: tuple[float, float, float] | None
    is_trusted: bool


def find_reference(problem: Problem, truth: Vector | None, seconds: float, guess: Vector | None = None) -> Reference:
    """Solve the problem as well as float64 allows, from a `guess` if it is convex. Give up after about `seconds`."""
    f = problem.prepare()
    optimality, deadline = Optimality(problem, f), time.monotonic() + seconds
    x = f.x0 if guess is None or optimality.stationarity.starts_optimal else guess
    # Far from its minimum, a Huber penalty is as flat as total variation, and Newton's method would crawl.
    if not (problem.is_smooth and problem.is_convex) or problem.penalty.dual_size:
        fast = problem.prepare(narrow=True, horizon=2000)
        if not problem.is_convex:
            runs = [_accelerate(fast, x, deadline - seconds / 2), _accelerate(fast, x)]
            runs += [] if truth is None else [_accelerate(fast, truth)]
            ends = [_settle(f, run, 1e-5, 400, time.monotonic() + seconds / 6) for run in runs]
            x = min(ends, key=f.value)
        iterates, most = _accelerate(fast, x), 1000 if problem.is_smooth else 50_000
        if problem.loss.tolerance:
            # The last digits are dear, so they get only a little time.
            x = min(_settle(f, iterates, problem.loss.tolerance**3, most, deadline), x, key=f.value)
            deadline = min(deadline, time.monotonic() + seconds / 30)
        x = min(_settle(f, iterates, 1e-12, most, deadline), x, key=f.value)
        f.dual[:] = fast.dual
    if problem.is_smooth and not optimality.stationarity.starts_optimal:
        x = _newton(problem, f, x, deadline)
    has_bounds = problem.strong_convexity and math.isfinite(problem.loss.curvature_bound)
    stationarity, is_optimal = optimality(x, TRUSTED_STATIONARITY, 1000, 1000)
    is_trusted = is_optimal or optimality.stationarity.starts_optimal
    return Reference(x, stationarity, f.dual, _conditioning(problem, f, x) if has_bounds else None, is_trusted)


def blind_reference(problem: Problem, guess: Vector, seconds: float) -> Reference:
    """The `guess`, unless APGM finds a lower minimum. Less is asked of it, since such a scan creeps on for ever."""
    f, deadline = problem.prepare(), time.monotonic() + seconds
    x = min(guess, _settle(f, _accelerate(problem.prepare(narrow=True), f.x0), 1e-9, 50_000, deadline), key=f.value)
    stationarity = Stationarity(problem, f)(x)
    return Reference(x, stationarity, f.dual, None, stationarity**2 <= TRUSTED_STATIONARITY)


def _accelerate(f: Model, x: Vector, continue_until: float = 0.0) -> Iterator[Vector]:
    """Yield the iterates at the final penalty weight, after a continuation that ends by `continue_until`."""
    stage, now = begin_in_stages(f, x, continue_until > 0)
    while True:
        stage, now = next_in_stages(f, last_stage(f) if time.monotonic() > continue_until else stage, now)
        if stage.weight == f.reg:
            yield now.x


def _settle(f: Model, iterates: Iterator[Vector], tolerance: float, most: int, deadline: float) -> Vector:
    """Run until the last fifth of the iterations has gained less than `tolerance` of the whole decrease."""
    start = best = f.value(f.x0)
    solution, check, earlier = f.x0, 20, math.inf
    for count, x in enumerate(iterates):
        is_last = count >= most or time.monotonic() > deadline
        if count >= check or is_last:
            value, check = f.value(x), count + max(count // 4, 15)
            if value <= best + 1e-15 * abs(best):
                solution, best = x, value
            if is_last or not abs(earlier - value) > tolerance * (start - best) + 1e-15 * abs(best):
                break
            earlier = value
    return solution


def _newton(problem: Problem, f: Model, x: Vector, deadline: float) -> Vector:
    # Gradients are exact. The Hessian of least squares is the same everywhere, and may come from the Gram matrix.
    fast = problem.prepare(horizon=2000) if problem.loss.is_quadratic else f
    inverse = problem.design.preconditioner(problem, fast) or whitening.identity()
    w, direction, earlier = f.point(x), f.direction(), math.inf
    floor = ROUNDING / 10 * norm(f.gradient(f.x0))
    for _ in range(500):
        gradient = f.gradient_at(w)
        if norm(gradient) <= floor:
            break
        here = w if fast is f else fast.point(w.x)
        f.aim(direction, solve_hessian(fast, here, gradient, max(1e-3, floor / norm(gradient)), inverse))
        length = norm(direction.x)
        # Steps this short stop shrinking only when they are made of rounding errors.
        if not length > 1e-15 * norm(w.x) or earlier / 2 < length < 1e-8 * norm(w.x) or time.monotonic() > deadline:
            break
        w, earlier = f.point(w.x - f.backtrack(w, direction, 1.0) * direction.x), length
    return w.x


def _conditioning(problem: Problem, f: Model, x: Vector) -> tuple[float, float, float]:
    w = f.point(x)
    lowest, highest = extreme_eigenvalues(lambda v: f.hessian_times(w, v), x.size, 30 if f.z.size > 1e6 else 150)
    return *hessian_bounds(problem, f), highest / max(lowest, problem.strong_convexity)
