"""One step of accelerated proximal gradient, with restarts and a step that follows the local curvature.

Every accelerated method of ours is built from it. A step costs one gradient and one prox.
"""

import math
from typing import NamedTuple

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import combination, dot, squared_distance
from benchmark_utils.model import Model

# The step grows by at most this factor, and stays below this share of the inverse curvature.
_GROWTH, _CAUTION = 1.2, 0.7
# A step this many times too long is taken again.
_OVERSHOOT = 3.0


class Iterate(NamedTuple):
    """`x` is the proximal gradient step from `y`, `earlier` the `x` before it, and `t` Nesterov's counter."""

    x: Vector
    earlier: Vector
    y: Vector
    gradient: Vector
    step: float
    t: float


@jit
def _step_from(f: Model, y: Vector, gradient: Vector, step: float, reg: float) -> Vector:
    return f.prox(combination(1.0, y, -step, gradient), step * reg, y)


@jit
def begin(f: Model, x: Vector, gradient: Vector, reg: float) -> Iterate:
    """The first iterate from `x`, where the data term has this gradient."""
    return begin_with(f, x, gradient, f.first_step(x, gradient), reg)


@jit
def begin_with(f: Model, x: Vector, gradient: Vector, step: float, reg: float) -> Iterate:
    return Iterate(_step_from(f, x, gradient, step, reg), x, x, gradient, step, 1.0)


@jit
def look_ahead(x: Vector, earlier: Vector, y: Vector, t: float) -> tuple[Vector, float]:
    """The next `y` and `t`. The momentum restarts if the step from `y` to `x` has turned against it."""
    uphill = 0.0
    for i in range(x.size):
        uphill += (y[i] - x[i]) * (x[i] - earlier[i])
    lag, t = (0.0, 1.0) if uphill > 0.0 else (t - 1.0, 0.5 + math.sqrt(0.25 + t * t))
    return combination(1.0 + lag / t, x, -lag / t, earlier), t


@jit
def next_iterate(f: Model, now: Iterate, reg: float) -> Iterate:
    """The next iterate for the penalty weight `reg`."""
    y, t = look_ahead(now.x, now.earlier, now.y, now.t)
    return step_with(f, now, y, t, f.data_term(y)[1], reg)


@jit
def step_with(f: Model, now: Iterate, y: Vector, t: float, gradient: Vector, reg: float) -> Iterate:
    """The same, given the gradient of any smooth function at `y`."""
    moved, changed = squared_distance(y, now.y), squared_distance(gradient, now.gradient)
    # A move within rounding of `y` says nothing about curvature.
    reach = math.sqrt(moved / changed) if moved > 1e-26 * dot(y, y) else now.step / _CAUTION
    if not now.step < _OVERSHOOT * reach:
        step = _CAUTION * reach if reach > 0.1 * now.step else 0.1 * now.step
        return Iterate(_step_from(f, now.y, now.gradient, step, reg), now.y, now.y, now.gradient, step, 1.0)
    step = min(_GROWTH * now.step, _CAUTION * reach)
    return Iterate(_step_from(f, y, gradient, step, reg), now.x, y, gradient, step, t)
