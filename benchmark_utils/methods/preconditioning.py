"""FISTA with restarts under total variation, with a step for each unknown that follows its own curvature."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from benchmark_utils.compiler.arrays import Vector
from benchmark_utils.compiler.jit import jit
from benchmark_utils.linalg.vectors import assign
from benchmark_utils.methods.acceleration import look_ahead
from benchmark_utils.model import Model
from benchmark_utils.penalties.base import Accuracy
from benchmark_utils.penalties.grid import Grid
from benchmark_utils.penalties.tv_prox import mobility_of, tv_prox
from benchmark_utils.problem import Problem

# Momentum is stable up to 4/3 of the inverse curvature.
_STEP = 1.3


class Steps(NamedTuple):
    """The image comes first among the unknowns. A pixel's `mobility` is its step over the `longest`."""

    each: Vector
    longest: float
    mobility: Vector
    grid: Grid


def steps_at(problem: Problem, x: Vector, subsets: int = 1, caution: float = 1.0) -> Steps:
    """For a design that has `curvatures`."""
    design: Any = problem.design
    curvatures, grid = design.curvatures(x, subsets), problem.penalty.bare.fields["grid"]
    curvatures *= caution * problem.weight * (1 if problem.weights is None else problem.weights.max())
    # Where little light falls, the penalty decides, and a longer step would only make its prox harder.
    curvatures[: design.size] += 30 * problem.reg
    least = (pixels := curvatures[: design.size : len(grid.channels)]).min()
    return Steps(_STEP / curvatures, _STEP / least, mobility_of(grid, least / pixels), grid)


@jit
def advance(
    f: Model, part: Model, steps: Steps, x: Vector, y: Vector, t: float, sweeps: int
) -> tuple[float, Vector, Vector, float]:
    """One step from `y` on a `part` of the data term. Return its cost there, and the next `x`, `y` and `t`."""
    (cost, new), size = part.data_term(y), steps.grid.pixels * len(steps.grid.channels)
    for i in range(new.size):
        new[i] = y[i] - steps.each[i] * new[i]
    accuracy = Accuracy(y[:size], 0.2, sweeps)
    assign(
        new[:size], tv_prox(steps.grid, new[:size], steps.longest * f.reg, -np.inf, steps.mobility, accuracy, f.dual)
    )
    y, t = look_ahead(new, x, y, t)
    return cost, new, y, t


def preconditioned(problem: Problem, f: Model, x: Vector) -> Iterator[Vector]:
    """Unless the design is linear its curvatures change, fastest at first. If they outgrow the steps, it goes back."""
    y, t, count, due, caution, least, safe = x, 1.0, 0, 0, 1.0, math.inf, x
    while f.running:
        if count == due:
            steps = steps_at(problem, x, caution=caution)
            due = -1 if problem.design.is_linear else count + min(1 + count // 2, 25)
        # The prox must grow more exact, or the momentum would pile up its errors.
        cost, new, y, t = advance(f, f, steps, x, y, t, min(10 + count // 8, 400))
        if not count:
            ripple = 1e-6 * cost
        count += 1
        if cost < least:
            least, safe = cost, x
        elif not (cost <= 2 * least + ripple or cost <= 2 * least + f.reg * f.penalty.value(safe)):
            new, y, t, due, caution = safe, safe, 1.0, count, 1.5 * caution
        yield (x := new)
