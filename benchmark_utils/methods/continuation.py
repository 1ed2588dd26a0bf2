"""A falling penalty weight, drawn from the data.

A heavy penalty leaves few local minima, and each minimum found is a good start for a lighter one.
"""

import math
from typing import NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import norm, squared_distance
from benchmark_utils.methods.acceleration import Iterate, begin, next_iterate
from benchmark_utils.model import Model

_FALL, _LONGEST_STAGE = 0.75, 60


class Schedule(NamedTuple):
    """A stage ends when the gradient mapping, per unknown, is below `tolerance * weight`."""

    weight: float
    tolerance: float
    # Below this weight the schedule goes straight to `reg`, which may be zero.
    floor: float
    age: int


@jit
def last_stage(f: Model) -> Schedule:
    return Schedule(f.reg, 0.0, 0.0, 0)


@jit
def _first_stage(f: Model, cost: float, gradient: Vector) -> Schedule:
    """Start where the penalty pulls as hard as the data term does at `x0`."""
    root = math.sqrt(gradient.size)
    weight = 0.6 * norm(gradient) / root
    # A penalty on size must not outweigh the data and shrink `x` to zero, where nothing would move it.
    on_size = f.penalty.value(np.full(gradient.size, norm(f.x0) / root))
    weight = min(weight, 0.05 * cost / on_size) if on_size else weight
    if weight <= f.reg:
        return last_stage(f)
    # The lighter the final penalty, the less it can mend, so the more care each stage takes.
    return Schedule(weight, min(max(1.5 * math.sqrt(f.reg / weight), 0.05), 0.3), max(1e-6 * weight, f.reg), 0)


@jit
def _next_stage(f: Model, s: Schedule, now: Iterate) -> Schedule:
    if s.weight == f.reg:
        return s
    mapping = math.sqrt(squared_distance(now.x, now.y) / now.x.size) / now.step
    if mapping > s.tolerance * s.weight and s.age < _LONGEST_STAGE:
        return Schedule(s.weight, s.tolerance, s.floor, s.age + 1)
    return Schedule(_FALL * s.weight if _FALL * s.weight > s.floor else f.reg, s.tolerance, s.floor, 0)


@jit
def begin_in_stages(f: Model, x: Vector, in_stages: bool) -> tuple[Schedule, Iterate]:
    cost, gradient = f.data_term(x)
    stage = _first_stage(f, cost, gradient) if in_stages else last_stage(f)
    return stage, begin(f, x, gradient, stage.weight)


@jit
def next_in_stages(f: Model, stage: Schedule, now: Iterate) -> tuple[Schedule, Iterate]:
    """One accelerated step, under a lighter weight if the stage is over."""
    stage = _next_stage(f, stage, now)
    return stage, next_iterate(f, now, stage.weight)
