"""Newton's method and BFGS under a penalty with kinks: minimise the quadratic model plus the penalty, then damp."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Array2D, Vector
from benchmark_utils.compiler.jit import jit, jit_with
from benchmark_utils.linalg.products import add_rows, multiply
from benchmark_utils.linalg.vectors import assign, combination, dot, quotient, scaled, squared_distance
from benchmark_utils.methods.acceleration import begin_with, look_ahead, step_with
from benchmark_utils.model import NOISE, Model
from benchmark_utils.operators.predictions import Point

_MEMORY = 32


# Inlined, so that callers can be cached although they pass a function.
@jit_with(inline="always")
def _model_minimum(times: Any, system: Any, f: Model, x: Vector, g: Vector, step: float) -> tuple[Vector, float]:
    """Accelerated steps, until they are a thousandth of the first. Also return the step size that held."""
    now = begin_with(f, x, g, step, f.reg)
    first = squared_distance(now.x, x) / step**2
    for _ in range(500):
        y, t = look_ahead(now.x, now.earlier, now.y, now.t)
        now = step_with(f, now, y, t, combination(1.0, g, 1.0, times(system, combination(1.0, y, -1.0, x))), f.reg)
        if not squared_distance(now.x, now.y) > max(1e-6 * first * now.step**2, 1e-30 * dot(y, y)):
            break
    return now.x, now.step


@jit
def _damped(f: Model, x: Vector, value: float, z: Vector) -> tuple[Vector, float, Vector]:
    """Halve the way to `z` until `f` does not rise. Return that point, its value, and the data term's gradient."""
    for _ in range(60):
        cost, g = f.data_term(z)
        reached = cost + f.reg * f.penalty.value(z)
        if reached <= value + NOISE * (abs(value) + f.cancelling):
            break
        z = combination(0.5, x, 0.5, z)
    return z, reached, g


@jit
def _hessian_times(system: tuple[Model, Point, Array2D], v: Vector) -> Vector:
    f, w, hessian = system
    if not hessian.size:
        return f.data_hessian_times(w, v)
    result = np.empty(v.size)
    multiply(hessian, v, result)
    return result


@jit
def proximal_newton(f: Model, largest_hessian: int) -> Iterator[Vector]:
    x, value, g = _damped(f, f.x0, math.inf, f.x0)
    step = f.first_step(x, g)
    while f.running:
        w, hessian = f.point(x), np.eye(x.size if x.size <= largest_hessian else 0)
        for row in hessian:
            assign(row, f.data_hessian_times(w, row))
        z, step = _model_minimum(_hessian_times, (f, w, hessian), f, x, g, 2 * step)
        x, value, g = _damped(f, x, value, z)
        yield x


class Estimate(NamedTuple):
    """The Hessian `curvature * gram + Σ signs[k] * updates[k] updates[k]ᵀ`."""

    gram: Model
    curvature: float
    updates: Array2D
    signs: Vector


@jit
def _estimate_times(h: Estimate, v: Vector) -> Vector:
    result, overlaps = scaled(h.curvature, h.gram.gram_times(v)), np.empty(len(h.updates))
    multiply(h.updates, v, overlaps)
    for k in range(overlaps.size):
        overlaps[k] *= h.signs[k]
    add_rows(h.updates, overlaps, result)
    return result


@jit
def proximal_bfgs(f: Model, gram: Model, curvature: float) -> Iterator[Vector]:
    """The estimate starts as a multiple of the Gram matrix, and again whenever that multiple proves far off."""
    x, value, g = _damped(f, f.x0, math.inf, f.x0)
    updates, signs, count = np.empty((2 * _MEMORY, x.size)), np.empty(2 * _MEMORY), 0
    step = quotient(dot(g, g), curvature * dot(g, gram.gram_times(g)))
    while f.running:
        z, step = _model_minimum(_estimate_times, Estimate(gram, curvature, updates[:count], signs), f, x, g, 2 * step)
        earlier_x, earlier_g = x, g
        x, value, g = _damped(f, x, value, z)
        yield x
        s, y = combination(1.0, x, -1.0, earlier_x), combination(1.0, g, -1.0, earlier_g)
        if dot(s, y) > 0.0 and dot(s, s) > 1e-20 * dot(x, x):
            seen = dot(s, y) / dot(s, gram.gram_times(s))
            if count == signs.size or not (count and curvature / 4 < seen < 4 * curvature):
                step, curvature, count = step * curvature / seen, seen, 0
            assign(updates[count], _estimate_times(Estimate(gram, curvature, updates[:count], signs), s))
            assign(updates[count + 1], y)
            signs[count], signs[count + 1], count = -1 / dot(s, updates[count]), 1 / dot(s, y), count + 2
