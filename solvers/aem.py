"""Accelerated expectation maximisation, for photon counts: FISTA in the metric that makes its step Richardson-Lucy's."""

import itertools
from collections.abc import Iterator

from numpy import float32

from benchmark_utils.adapter.needs import COUNTS, TV_OR_NONE
from benchmark_utils.adapter.solver import IterativeSolver
from benchmark_utils.compiler.arrays import Array
from benchmark_utils.compiler.jit import kernel
from benchmark_utils.compiler.threads import in_parts
from benchmark_utils.driver.clock import Clock
from benchmark_utils.operators.blur.photons import Photons
from benchmark_utils.penalties.tv_prox import denoise, state_for
from benchmark_utils.problem import Problem


@kernel
def descend(y: Array, v: Array, sensitivity: Array, mobility: Array, offset: float, floor: float, reg: float) -> None:
    """`v` comes as the back-projection at `y`, and leaves as the gradient step. Momentum is stable up to 4/3 of it."""
    for i in range(y.size):
        step = float32(1.3) * (y[i] + offset) / max(sensitivity[i], v[i], floor)
        v[i] = y[i] + step * (v[i] - sensitivity[i])
        if reg:
            mobility[i] = reg * step


@kernel
def extrapolate(u: Array, x: Array, y: Array, momentum: float) -> None:
    """Move `x` to `u`. Momentum takes `y` beyond it, but never to zero, where the counts could not be explained."""
    for i in range(x.size):
        new = max(u[i], float32(0))
        x[i], y[i] = new, max(new + momentum * (new - x[i]), float32(0.3) * new)


def aem(problem: Problem) -> Iterator[Array]:
    photons, reg, prox = Photons(problem), float32(problem.reg), state_for(problem.design, problem.penalty, float32)
    x, (y, v, u) = photons.filled(problem.x0), (row[0, : problem.x0.size] for row in (prox.ahead, prox.v, prox.u))
    y[:] = x
    # The offset lets an empty voxel fill again. Where the detector sees little, a long step would make the prox hard.
    offset, floor = float32(0.03 * photons.level), float32(1e-3 * photons.weight + 50 * reg)
    for k in itertools.count(1):
        photons.back_project(y, v)
        in_parts(descend, (y, v, photons.sensitivity, prox.mobility), offset, floor, reg)
        if reg:
            # Momentum piles up the errors of the prox, so they must shrink.
            denoise(prox, 2 + k // 24)
        in_parts(extrapolate, (u if reg else v, x, y), float32(k / (k + 3)))
        yield x


class Solver(IterativeSolver):
    """Richardson-Lucy with momentum and a longer step, followed by the prox of total variation in the same metric."""

    name = "AEM"
    needs = (COUNTS, TV_OR_NONE)
    is_judged_by_iterates = True
    test_config = {"dataset": {"name": "microscopy"}}

    def solve(self, clock: Clock) -> None:
        all(map(clock.tick, aem(self.problem)))
